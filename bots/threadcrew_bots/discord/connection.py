"""Holds the gateway, and says what is wrong when it cannot."""

import asyncio
import logging
from contextlib import suppress
from itertools import repeat

import discord

from threadcrew.crew.crew import Crew, internals
from threadcrew.errors import SetupError
from threadcrew.store.interface import StoreError
from threadcrew.waiting import first_of, retried
from threadcrew_bots.bot import Bot
from threadcrew_bots.discord import client as library
from threadcrew_bots.discord.access import Access
from threadcrew_bots.discord.errors import translated
from threadcrew_bots.discord.interactions import Interactions
from threadcrew_bots.discord.listening import Listener
from threadcrew_bots.discord.permissions import invite_link
from threadcrew_bots.discord.platform import DiscordPlatform
from threadcrew_bots.discord.session import Session
from threadcrew_bots.failures import Unavailable, pause_after

log = logging.getLogger(__name__)

SPARE_LOGINS = 500
"""Discord resets the token after 1,000 logins in a day. With fewer than this left, we slow down."""

_FINAL_CLOSES = {
    4004: library.BAD_TOKEN,
    4011: "The bot is in over 2,500 servers, which needs sharding. Threadcrew does not shard.",
}


class Connection:
    def __init__(self, crew: Crew) -> None:
        self._settings, self._records = crew.settings, internals(crew).records
        self._platform = DiscordPlatform(crew.settings)
        self.bot = Bot(crew, self._platform)
        self.state = "standing by"
        self._has_content = crew.settings.discord_message_content
        self._failures = 0

    async def serve(self) -> None:
        """Returns only if the operator must act. The rest of the server goes on."""
        try:
            await self.bot.run(beside=self._hold)
        except SetupError as error:
            log.error("The Discord bot has stopped. %s", error)
            self.state = "misconfigured"

    def wire(self, client: discord.Client) -> Listener:
        """Readies a client that has yet to log in. Its messages wait until the listener runs."""
        interactions = Interactions(self._settings, self.bot, self._platform, client)
        access: Access

        @client.event
        async def setup_hook() -> None:
            nonlocal access
            assert client.application is not None
            access = Access(self._settings, self._records, client.application.id)
            if client.application.interactions_endpoint_url:
                log.error("%s", library.ENDPOINT_IS_SET)
            await interactions.sync()

        @client.event
        async def on_ready() -> None:
            await library.servers_arrived(client)
            await _settle(access, client)
            if not client.is_closed():
                self._platform.use(Session(client, self._settings, access))
                await on_resumed()
                _report_servers(access, client)

        @client.event
        async def before_identify_hook(shard_id: int | None, *, initial: bool = False) -> None:
            await discord.Client.before_identify_hook(client, shard_id, initial=initial)
            if not initial and await _pause_before_login(client):
                raise Unavailable("Its sessions keep ending.")  # The next try waits its turn.

        @client.event
        async def on_guild_join(_: discord.Guild) -> None:
            await _settle(access, client)
            _report_servers(access, client)

        @client.event
        async def on_resumed() -> None:
            self._failures = 0
            self.state = "connected" if self._has_content else "connected, without message content"

        @client.event
        async def on_disconnect() -> None:
            if self.state.startswith("connected"):
                self.state = "reconnecting"

        return Listener(self._settings, self._records, self.bot, self._platform, client)

    async def _hold(self) -> None:
        self.state = "connecting"
        try:
            while True:
                await self._try_once()
        finally:
            self.state = "standing by"

    async def _try_once(self) -> None:
        client = library.new_client(self._settings, message_content=self._has_content)
        try:
            async with client:
                await first_of(self.wire(client).run(), self._connect(client))
        except discord.PrivilegedIntentsRequired:
            if not self._has_content:
                raise SetupError(_closed_with(4014)) from None
            log.warning("%s", library.NO_MESSAGE_CONTENT)
            self._has_content = False
        except discord.ConnectionClosed as closed:
            raise SetupError(_FINAL_CLOSES.get(closed.code) or _closed_with(closed.code)) from None
        except SetupError:
            raise
        except Exception as error:  # If its first try fails, the library raises AttributeError.
            self._failures += 1
            if self._failures == 1:
                log.warning("Discord cannot be reached, and will be tried again. %r", error)
            self.state = "reconnecting"
            self._platform.use(None)
            await asyncio.sleep(pause_after(error, self._failures))
        finally:
            self._platform.use(None)

    async def _connect(self, client: discord.Client) -> None:
        async with translated():
            await library.log_in(client, self._settings)
        if seconds := await _pause_before_login(client):
            log.warning(
                "Few of the day's logins to Discord are left, so this one waits for %.0f s. Is "
                "Threadcrew restarting over and over?",
                seconds,
            )
            self.state = "waiting, to spare the day's logins"
            await asyncio.sleep(seconds)
        await client.connect()


async def _pause_before_login(client: discord.Client) -> float:
    """Discord keeps the count, so this holds for a server that crashes over and over too."""
    with suppress(discord.GatewayNotFound):
        _, _, logins = await client.http.get_bot_gateway()
        if logins["remaining"] < SPARE_LOGINS:
            return logins["reset_after"] / 1000 / max(logins["remaining"] - 10, 1)
    return 0


async def _settle(access: Access, client: discord.Client) -> None:
    await retried(lambda: access.settle([it.id for it in client.guilds]), StoreError, repeat(1))


def _report_servers(access: Access, client: discord.Client) -> None:
    if served := [str(guild) for guild in client.guilds if access.works_in(guild.id)]:
        log.info("The Discord bot %s works in %s.", client.user, ", ".join(served[:10]))
    elif client.guilds:
        log.warning("The Discord bot may work in none of its servers. Run `threadcrew doctor`.")
    elif id := client.application_id:
        log.warning("The Discord bot is in no server. Add it to one: %s", invite_link(id))


def _closed_with(code: int) -> str:
    return f"Discord closed the gateway for good, with code {code}. Update Threadcrew and restart."
