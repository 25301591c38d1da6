"""Keeps what has arrived until it is dealt with, and then remembers that it was."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from threadcrew.engine.sweep import Sweep
from threadcrew.errors import ThreadcrewError
from threadcrew.settings import Settings
from threadcrew.store.codec import decode, encode
from threadcrew.store.interface import StoreError
from threadcrew.store.records import Conflict, Record, Records, overwrite
from threadcrew_bots import threads
from threadcrew_bots.failures import MAX_TRIES, Unavailable, keep_trying
from threadcrew_bots.handlers.channels import chats_in_place, home_of
from threadcrew_bots.incoming import Arrival
from threadcrew_bots.platform import Platform

log = logging.getLogger(__name__)

REMEMBERED = timedelta(days=3)
"""Slack delivers an event again for up to a day."""
HELD = timedelta(hours=1)


class Inbox:
    def __init__(
        self,
        settings: Settings,
        records: Records,
        platform: Platform,
        handle: Callable[[Arrival], Awaitable[None]],
    ) -> None:
        self._settings, self._platform, self._handle = settings, platform, handle
        self._records = records
        self._threads = threads.Threads(self._records, platform.name)
        self.sweep = Sweep(self._records, self._kind("inbox"), self._deal_with, self._lane_of)

    async def receive(self, arrival: Arrival) -> None:
        if not await self._is_for_us(arrival):
            return
        now = datetime.now(UTC)
        if arrival.addressed:  # A reply may come before this has become a conversation.
            expected = Record(kind=self._kind("expected"), name=self._lane(arrival))
            await overwrite(self._records, expected.model_copy(update={"expires_at": now + HELD}))
        name = f"{arrival.origin.place.channel}/{arrival.id}"
        letter = Record(kind=self._kind("inbox"), name=name, value=encode(arrival))
        with suppress(Conflict):  # It is a second delivery.
            await self._records.put(letter.model_copy(update={"due_at": min(arrival.at, now)}))
        self.sweep.nudge()

    async def hold(self, arrival: Arrival) -> None:
        value, until = encode(arrival), datetime.now(UTC) + HELD
        record = Record(kind=self._kind("held"), name=arrival.id, value=value, expires_at=until)
        await overwrite(self._records, record)

    async def held(self, id: str) -> Arrival | None:
        record = await self._records.get(self._kind("held"), id)
        return decode(Arrival, record.value) if record else None

    async def _is_for_us(self, arrival: Arrival) -> bool:
        """The bot hears everything in its channels, and most of that must never be stored."""
        place = arrival.origin.place
        if arrival.addressed or chats_in_place(self._settings, self._platform, arrival):
            return True
        return place.thread is not None and bool(
            await self._records.get(self._kind("expected"), threads.name(place))
            or await self._threads.find(place)
        )

    async def _deal_with(self, letter: Record) -> None:
        arrival = decode(Arrival, letter.value)
        if apology := await self._keep_trying(arrival):
            with suppress(ThreadcrewError):
                await self._platform.whisper(arrival.origin, f"{apology} Please send it again.")
        forgotten = {"value": "", "due_at": None, "expires_at": datetime.now(UTC) + REMEMBERED}
        await self._records.put(letter.model_copy(update=forgotten))

    async def _keep_trying(self, arrival: Arrival) -> str | None:
        """It waits in its lane, so that a later message in the thread cannot overtake it."""
        warning = f"A message waits for {self._platform.name}."
        try:
            await keep_trying(lambda: self._handle(arrival), warning, tries=MAX_TRIES)
        except Unavailable:
            return "I could not fetch what your message needs."
        except (StoreError, Conflict):
            raise
        except Exception:
            log.exception("A message from %s could not be dealt with.", self._platform.name)
            return "I hit an internal error with your message. The server's log has it."
        return None

    def _lane_of(self, letter: Record) -> str:
        return self._lane(decode(Arrival, letter.value))

    def _lane(self, arrival: Arrival) -> str:
        home = home_of(self._settings, self._platform, arrival)
        return threads.name(home) if home else arrival.id

    def _kind(self, what: str) -> str:
        return f"{self._platform.name}.{what}"
