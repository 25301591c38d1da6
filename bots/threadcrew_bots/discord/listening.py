"""Hears messages one at a time and in order, beginning with those written while it was away."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

import discord
from discord.utils import snowflake_time, time_snowflake

from threadcrew.errors import ThreadcrewError
from threadcrew.settings import Settings
from threadcrew.store.interface import StoreError
from threadcrew.store.records import Conflict, Record, Records, keep, overwrite
from threadcrew_bots.bot import Bot
from threadcrew_bots.discord import reading
from threadcrew_bots.discord.client import servers_arrived
from threadcrew_bots.discord.errors import translated
from threadcrew_bots.discord.permissions import lacking
from threadcrew_bots.discord.platform import DiscordPlatform
from threadcrew_bots.discord.session import Session, id_of
from threadcrew_bots.failures import MAX_TRIES, Unavailable, keep_trying
from threadcrew_bots.incoming import Arrival, Origin
from threadcrew_bots.threads import Threads

log = logging.getLogger(__name__)

MAX_ABSENCE = timedelta(days=2)
"""Less than the inbox remembers, so that nothing is dealt with twice."""
MAX_MISSED = 200
"""In one channel or thread: the latest."""
MAX_UNLISTED = 50
"""Archived threads and direct conversations to look into: those last heard from."""
MARK_SECONDS = 2.0
"""How far the stored mark may lag, so that chatter costs few writes."""
_A_MOMENT = timedelta(minutes=1)

_CANNOT_READ = (
    "Discord does not let me read that. Pick my name from the list after typing @, or reply to "
    "one of my messages with the ping on. My operator can lift this by switching on the Message "
    "Content intent."
)


class Listener:
    """The mark is the id of a message up to which all have been heard. Ids grow with time."""

    def __init__(
        self,
        settings: Settings,
        records: Records,
        bot: Bot,
        platform: DiscordPlatform,
        client: discord.Client,
    ) -> None:
        self._settings, self._records, self._bot, self._platform = settings, records, bot, platform
        self._threads = Threads(self._records, platform.name)
        self._work = asyncio.Queue[Callable[[], Awaitable[None]]]()
        self._first_mark = time_snowflake(datetime.now(UTC))  # For the first start of all.
        self._mark = self._stored_mark = 0
        self._caught_up_to: dict[int, int] = {}
        self._client = client
        client.event(self.on_connect)
        client.event(self.on_message)

    async def on_connect(self) -> None:
        """A new session. One that is resumed gets what it missed from Discord."""
        self._work.put_nowait(self._catch_up)

    async def on_message(self, message: discord.Message) -> None:
        if reading.is_from_a_person(message):
            self._work.put_nowait(partial(self._hear_live, message))

    async def run(self) -> None:
        while True:
            patience = MARK_SECONDS if self._mark > self._stored_mark else None
            try:
                async with asyncio.timeout(patience):
                    work = await self._work.get()
            except TimeoutError:
                work = self._store_mark
            await _persistently(work)

    async def _hear_live(self, message: discord.Message) -> None:
        was_heard = message.id <= self._caught_up_to.get(message.channel.id, 0)
        may_be_a_mention = was_heard or await self._hear(message)
        self._mark = max(self._mark, message.id)
        lag = snowflake_time(self._mark) - snowflake_time(self._stored_mark)
        # What was said before a mention must not be heard again once the thread is ours.
        if may_be_a_mention or lag.total_seconds() > MARK_SECONDS:
            await self._store_mark()

    async def _hear(self, message: discord.Message) -> bool:
        """Returns whether it was addressed to the bot."""
        session = await self._platform.session()
        if isinstance(message.channel, discord.PartialMessageable):
            message.channel = await session.channel(message.channel.id)
        arrival = self._read(message, session)
        origin, sees_content = arrival.origin, self._client.intents.message_content
        if refusal := await session.refusal_of_place(origin):
            if arrival.addressed:
                await self._tell_once(origin, refusal, _A_MOMENT)
        elif not reading.is_blank(message, sees_content=sees_content or not message.guild):
            await self._bot.receive(arrival)
        elif not sees_content and await self._seems_for_us(arrival):
            pause = _A_MOMENT if arrival.addressed else timedelta(days=1)
            await self._tell_once(origin, _CANNOT_READ, pause)
        return arrival.addressed

    def _read(self, message: discord.Message, session: Session) -> Arrival:
        assert self._client.user is not None
        channel = message.channel
        origin = session.origin(message.author, channel, message=str(message.id))
        is_a_post = isinstance(channel, discord.Thread) and message.id == channel.id
        arrival = reading.arrival(message, origin, self._client.user.id, is_a_post=is_a_post)
        if is_a_post and not arrival.mentions and self._is_a_crew_channel(origin):
            return arrival.model_copy(update={"addressed": True})
        return arrival

    def _is_a_crew_channel(self, origin: Origin) -> bool:
        return self._settings.channel(f"discord:{origin.place.channel}").crew_channel

    async def _seems_for_us(self, arrival: Arrival) -> bool:
        place = arrival.origin.place
        if arrival.addressed or arrival.mentions:
            return arrival.addressed and "server" in arrival.origin.details
        if place.thread:
            return await self._threads.find(place) is not None
        return self._is_a_crew_channel(arrival.origin)

    async def _tell_once(self, origin: Origin, text: str, within: timedelta) -> None:
        """A stranger's whole server counts as one place."""
        server, access = origin.details.get("server"), (await self._platform.session()).access
        where = server if server and not access.works_in(int(server)) else id_of(origin.place)
        name, until = f"{where}/{within.total_seconds():g}", datetime.now(UTC) + within
        with suppress(Conflict):
            await self._records.put(Record(kind="discord.told", name=name, expires_at=until))
            with suppress(ThreadcrewError):
                await self._platform.whisper(origin, text)

    async def _catch_up(self) -> None:
        await servers_arrived(self._client)
        session, now = await self._platform.session(), datetime.now(UTC)
        kept = await keep(self._records, self._record(self._first_mark))
        self._stored_mark = int(kept.value)
        after = max(self._mark, self._stored_mark, time_snowflake(now - MAX_ABSENCE))
        self._caught_up_to.clear()
        for id in await self._may_have_news(session, after):
            await _persistently(partial(self._read_after, session, id, after))
        # Not beyond `now`: later messages from other channels still wait their turn.
        self._mark = max(
            after, min(max(self._caught_up_to.values(), default=0), time_snowflake(now))
        )
        await self._store_mark()

    async def _may_have_news(self, session: Session, after: int) -> list[int]:
        known: list[discord.TextChannel | discord.VoiceChannel | discord.Thread] = []
        for guild in self._client.guilds:
            if session.access.works_in(guild.id):
                known += [*guild.text_channels, *guild.voice_channels, *guild.threads]
        listed = [
            each.id
            for each in known
            if (each.last_message_id or 0) > after
            and not lacking(getattr(each, "parent", each), "read_message_history")
        ]
        ours = map(id_of, await self._bot.places())
        unlisted = [id for id in ours if not self._client.get_channel(id)]
        return listed + unlisted[:MAX_UNLISTED]

    async def _read_after(self, session: Session, id: int, after: int) -> None:
        channel = await session.channel(id)
        if channel.guild and (channel.last_message_id or 0) <= after:
            return
        async with translated():
            latest = channel.history(
                limit=MAX_MISSED, after=discord.Object(after), oldest_first=False
            )
            missed = [message async for message in latest]
        if len(missed) == MAX_MISSED:
            log.warning("Of what was missed in %s, only the last %d are read.", channel, MAX_MISSED)
        for message in reversed(missed):
            if reading.is_from_a_person(message) and message.id > self._caught_up_to.get(id, 0):
                await self._hear(message)
                self._caught_up_to[id] = message.id

    async def _store_mark(self) -> None:
        await overwrite(self._records, self._record(self._mark))
        self._stored_mark = self._mark

    def _record(self, mark: int) -> Record:
        return Record(kind="discord.heard", name=str(self._client.application_id), value=str(mark))


async def _persistently(work: Callable[[], Awaitable[None]]) -> None:
    away = (Unavailable, StoreError)
    try:
        await keep_trying(work, "Messages from Discord wait.", on=away, tries=MAX_TRIES)
    except away as error:
        log.error("Messages from Discord may have been missed. %s", error)
    except ThreadcrewError as error:
        log.debug("A channel could not be read. %s", error)
    except Exception:
        log.exception("A message from Discord could not be read.")
