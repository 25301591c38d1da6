"""The local Slack and Discord, to which the bots post every conversation of a fault run."""

import re
from collections import defaultdict
from contextlib import asynccontextmanager

from tests.bots.discord import driver as discord
from tests.bots.slack import driver as slack

CHANNELS = 3
"""On each platform."""


class Chats:
    def __init__(self, *drivers):
        self._drivers = drivers
        self.channels = [each.add_channel() for _ in range(CHANNELS) for each in drivers]
        self.environment = {
            f"THREADCREW_{name.upper()}": value
            for each in drivers
            for name, value in each.settings.items()
        } | {"SLACK_MINUTE": str(slack.MINUTE), "DISCORD_SECOND": str(discord.SECOND)}

    @property
    def mischief(self):
        return [str(each) for driver in self._drivers for each in driver.mischief]

    def threads(self):
        """For each order, what stands in every thread that has its card for the charge."""
        found = defaultdict(list)
        for driver in self._drivers:
            for thread in driver.threads():
                seen = driver.seen(thread)
                text = "".join(each.text for each in seen)
                for order in set(re.findall(r"order: `?(\d+)", text)):
                    found[int(order)].append([(each.text, each.buttons) for each in seen])
        return found


@asynccontextmanager
async def chats():
    async with slack.Driver("socket") as one, discord.Driver() as other:
        yield Chats(one, other)
