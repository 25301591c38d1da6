"""Brings the staff's channel up to date with a conversation's hand-offs, a thread for each."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from threadcrew.byte_limit import ByteLimit
from threadcrew.conversation import events as ev
from threadcrew.errors import NotFound
from threadcrew.store.interface import Store
from threadcrew.store.records import Record
from threadcrew_bots.failures import Refused, Unavailable, Unreachable, pause_after
from threadcrew_bots.outgoing import Place
from threadcrew_bots.platform import Platform
from threadcrew_bots.presenter.courier import Courier
from threadcrew_bots.presenter.layout import Layout
from threadcrew_bots.presenter.ledger import Change, next_change
from threadcrew_bots.presenter.pacing import Pacer
from threadcrew_bots.presenter.staff_script import Said, StaffScript
from threadcrew_bots.threads import Threads

log = logging.getLogger(__name__)

_THREAD_TITLE = "A visitor needs a person"


class StaffPresenter:
    def __init__(
        self, store: Store, platform: Platform, pacer: Pacer, sending: ByteLimit, follower: Record
    ) -> None:
        self._store, self._platform, self._pacer = store, platform, pacer
        self._courier = Courier(store, platform, sending, follower)
        self._threads = Threads(store.records, platform.name, of_staff=True)
        self._id, self._cursor = follower.name, follower.cursor or 0

    async def catch_up(self) -> None:
        with suppress(NotFound):
            news = await self._store.read(self._id, self._cursor)
            seen = news[-1].seq if news else self._cursor
            try:
                if any(isinstance(event, ev.HandoffEvent) for event in news):
                    await self._show(await self._store.read(self._id, limit=seen))
            except Unavailable as error:
                failures = self._courier.ledger.failures + 1
                if failures == 1:
                    log.warning("The hand-off in %s will be shown later. %s", self._id, error)
                until = datetime.now(UTC) + timedelta(seconds=pause_after(error, failures))
                await self._courier.rest(self._cursor, until, failures=failures)
                return
            except (Unreachable, Refused) as error:  # Its next event brings another try.
                log.warning("The hand-off in %s waits in the console only. %s", self._id, error)
            await self._courier.rest(seen, failures=0)

    async def _show(self, events: Sequence[ev.Event]) -> None:
        courier = self._courier
        await courier.settle_doubt()
        for request, later in _handoffs(events):
            platform, _, channel = (request.channel or "").partition(":")
            if request.seq < courier.ledger.finished or platform != self._platform.name:
                continue
            earlier = [it for it in events[: request.seq] if isinstance(it, Said)]
            while await self._one_change(self._script(request, earlier, later), channel):
                pass
            if later and isinstance(end := later[-1], ev.HandoffEnded):
                await courier.note(finished=end.seq, posted={}, place=None)

    def _script(
        self, request: ev.HandoffRequested, earlier: list[Said], later: list[ev.HandoffEvent]
    ) -> StaffScript:
        ledger = self._courier.ledger
        refused = {key: was.refusal for key, was in ledger.posted.items() if was.refusal}
        layout = Layout(self._platform, self._id, request.run, refused, "They are in the console.")
        has_thread = bool(ledger.place and ledger.place.thread)
        return StaffScript(layout, request, earlier, later, has_thread)

    async def _one_change(self, script: StaffScript, channel: str) -> bool:
        """False once there is none to make."""
        ledger, root = self._courier.ledger, script.root()
        if change := next_change([root], ledger.posted):
            await self._make(change, Place(channel=channel))
        elif ledger.place is None:
            place = Place(channel=channel)
            if message := ledger.posted[root.key].message:
                place = await self._platform.open_thread(channel, message, _THREAD_TITLE)
            if place.thread:
                await self._threads.tie(place, self._id, script.request.seq)
            await self._courier.note(place=place)
        elif change := next_change(await asyncio.to_thread(script.posts), ledger.posted):
            await self._make(change, ledger.place)
        else:
            return False
        return True

    async def _make(self, change: Change, place: Place) -> None:
        rates = self._platform.rates(change.act, place)
        await self._pacer.turn(rates, urgent=True)
        with self._pacer.pausing_if_limited(rates):
            await self._courier.make(change, place)


def _handoffs(
    events: Sequence[ev.Event],
) -> list[tuple[ev.HandoffRequested, list[ev.HandoffEvent]]]:
    """Each request, with the events that followed from it."""
    found: list[tuple[ev.HandoffRequested, list[ev.HandoffEvent]]] = []
    for event in events:
        if isinstance(event, ev.HandoffRequested):
            found.append((event, []))
        elif isinstance(event, ev.HandoffEvent):
            found[-1][1].append(event)
    return found
