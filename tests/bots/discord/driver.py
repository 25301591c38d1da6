"""The local Discord, in the contract suite's terms."""

import asyncio
import re
import threading

import aiohttp
from discord.gateway import KeepAliveHandler

from tests.bots.driver import Seen
from tests.support.discord import LocalDiscord, rules
from tests.support.discord.server import SEND
from tests.support.discord.world import May
from threadcrew.adapters import ServeOptions
from threadcrew_bots.discord import platform

SECOND = 0.1
DEADLINE = 20.0
"""Discord's is 3 s, which a busy test machine can miss through no fault of the bot's."""

_AUTHOR = re.compile(r"\*\*([\w -]+)\*\*\n(?!\n|-# )")
_MARKUP = re.compile(r"(```.*?```|`[^`\n]+`)|\\(\W|_)|\*\*|^-# |<(https?://\S+)>", re.S | re.M)


def as_read(content):
    return _MARKUP.sub(lambda found: found[1] or found[2] or found[3] or "", content)


class User:
    def __init__(self, driver, name):
        self._driver, self._discord = driver, driver.discord
        self.person = driver.discord.add_person(name)
        self.id, self.mention = f"discord:{self.person.id}", self.person.mention
        self._opened = None

    @property
    def told(self):
        user, world = self.person.user, self._discord.world
        mine = [each for each in self._discord.interactions.all.values() if each.user is user]
        private = [reply for each in mine if not each.is_thinking for reply in each.replies]
        replies = [
            message
            for channel in world.channels.values()
            for message in channel.messages
            if message.author is world.bot
            and (channel.owner if channel.guild is None else _replied_to(message)) is user
        ]
        return [as_read(message.content) for message in private + replies]

    @property
    def given(self):
        mine = [it for it in self._discord.interactions.all.values() if it.user is self.person.user]
        replies = [reply for each in mine for reply in each.replies if reply.only_for]
        return {name: data for reply in replies for name, data in reply.files.items()}

    async def command(self, text, *, team=None, channel=None):
        options = {"task": text, **({"team": team} if team else {})}
        await self._answered(self.person.command(self._driver.room(channel), "crew", **options))

    async def ask(self, text, **where):
        return self._write(f"{self._discord.bot.mention} {text}", **where)

    async def say(self, text, *, to=None, **where):
        return self._write(f"{to.mention if to else ''} {text}".strip(), **where)

    def _write(self, text, *, files=None, thread=None, channel=None):
        """A thread goes by its id, which is that of the message at its top."""
        where = self._thread(thread) if thread else self._driver.room(channel)
        self._driver.latest = message = self.person.say(where, text, files=files)
        return thread or message.id

    def _thread(self, id):
        channels = self._discord.world.channels
        if id not in channels:
            [root] = [m for each in channels.values() for m in each.messages if m.id == id]
            self.person.start_thread(root)
        return channels[id]

    async def click(self, message, label):
        shown, controls = message.raw
        click = await self._answered(self.person.click(shown, label, controls))
        if not click.modal:
            return None
        self._opened = click
        return [box.get("value") or "" for _, box in rules.inputs_of(click.modal)]

    async def submit(self, *typed):
        await self._answered(self.person.submit(self._opened, *typed))

    async def _answered(self, interaction):
        await self._discord.until(lambda: interaction.is_answered)
        return interaction


class Driver:
    name = "discord"
    limit = 2001
    needs_web = False

    async def __aenter__(self):
        self.discord = await LocalDiscord().__aenter__()
        self.discord.limits.route_seconds *= SECOND
        self.discord.limits.second *= SECOND
        self.discord.interactions.first_response_seconds = DEADLINE
        self.settings = self.discord.settings
        self.channel = f"discord:{self.discord.general.id}"
        self.ada, self.bob = User(self, "Ada"), User(self, "Bob")
        return self

    async def __aexit__(self, *_):
        await self.discord.__aexit__()
        for thread in threading.enumerate():  # A handshake that is cut short leaves one behind.
            if isinstance(thread, KeepAliveHandler):
                thread.stop()

    @property
    def throttled(self):
        return len(self.discord.limits.exceeded)

    @property
    def calls(self):
        return len(self.discord.calls)

    @property
    def mischief(self):
        return self.discord.pings + self.discord.previews + self.discord.mistakes

    def hurry(self, monkeypatch):
        monkeypatch.setattr(platform, "SECOND", SECOND)

    async def connected(self, replicas):
        """One of them holds the gateway, and the others stand by."""
        expected = ["connected", *["standing by"] * len(replicas)][: len(replicas)]
        async with asyncio.timeout(60):
            while sorted([(await self.state(each)).split(",")[0] for each in replicas]) != expected:
                await asyncio.sleep(0.02)
        await self.discord.until(lambda: len(self.discord.gateway.connected) == bool(replicas))

    async def state(self, replica):
        if isinstance(replica, ServeOptions):
            return replica.states.get("discord", str)()
        async with aiohttp.request("GET", f"{replica}/healthz") as answer:
            return (await answer.json()).get("discord", "")

    def add_channel(self):
        return f"discord:{self.discord.add_channel('another').id}"

    def room(self, channel=None):
        return self.discord.world.channels[int((channel or self.channel).removeprefix("discord:"))]

    def threads(self):
        channels = self.discord.world.channels.values()
        return sorted(each.id for each in channels if each.parent and self.seen(each.id))

    def seen(self, thread=None):
        channel = self.discord.world.channels.get(thread) if thread else self.room()
        ours = (m for m in (channel.messages if channel else ()) if m.author is self.discord.bot)
        return [_as_seen(message) for message in ours if not message.reply_to]

    async def deliver_again(self):
        self.discord.gateway.dispatch_message(self.latest)

    def fault(self, how, containing):
        inject = {
            "fail": self.discord.fail,
            "throttle": lambda route, **when: self.discord.throttle(route, 0.2, **when),
            "refuse": lambda route, **when: self.discord.refuse(route, 200000, **when),
            "lose": self.discord.lose_reply,
            "hold": self.discord.hold_reply,
        }[how]
        return inject(SEND, containing=containing).met.is_set

    def set_outage(self, is_down):
        self.discord.is_down = is_down

    def refuse_uploads(self):
        self.discord.deny(self.room(), May.ATTACH_FILES)

    def close_channel(self):
        self.discord.deny(self.room(), May.VIEW_CHANNEL)

    def delete(self, message):
        shown, _ = message.raw
        shown.channel.messages.remove(shown)


def _replied_to(message):
    return message.reply_to and message.reply_to.author


def _as_seen(message):
    author = _AUTHOR.match(message.content)
    text = as_read(message.content[author.end() if author else 0 :])
    raw = message, message.controls
    return Seen(text, author and author[1], tuple(message.buttons), message.files, raw)
