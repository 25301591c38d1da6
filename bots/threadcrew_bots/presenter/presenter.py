"""Brings one thread up to date with its log, and keeps it so while the team is at work.

It compares what should stand in the thread with what does, and makes one change at a time. After
an outage that posts what is missing in its final form, with no replay of the progress.
"""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from threadcrew.byte_limit import ByteLimit
from threadcrew.conversation.events import Event, RunFinished
from threadcrew.crew.crew import Crew
from threadcrew.errors import ThreadcrewError
from threadcrew.store.interface import NoConversation, Store
from threadcrew.store.records import Record
from threadcrew.teams.people import Person
from threadcrew.waiting import first_of
from threadcrew_bots.failures import Unavailable, Unreachable, pause_after
from threadcrew_bots.outgoing import Place, Post
from threadcrew_bots.platform import Platform, Rate
from threadcrew_bots.presenter.courier import Courier
from threadcrew_bots.presenter.feed import Feed
from threadcrew_bots.presenter.layout import Layout
from threadcrew_bots.presenter.ledger import Change, next_change
from threadcrew_bots.presenter.markdown import literal, one_line
from threadcrew_bots.presenter.pacing import Pacer
from threadcrew_bots.presenter.run import Run
from threadcrew_bots.presenter.script import ROOT, Script
from threadcrew_bots.threads import Threads, typed_in

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 0.7
"""A turn that ends sooner gets no message to say that it is under way."""
MAX_TITLE_CHARACTERS = 80
_THE_BOT = Person(id="threadcrew", name="Threadcrew", admin=True)


class Presenter:
    def __init__(
        self,
        crew: Crew,
        store: Store,
        platform: Platform,
        pacer: Pacer,
        sending: ByteLimit,
        follower: Record,
    ) -> None:
        self._crew, self._platform, self._pacer = crew, platform, pacer
        self._courier = Courier(store, platform, sending, follower)
        self._threads = Threads(store.records, platform.name)
        self._id = follower.name
        self._channel = self._courier.ledger.destination.channel.partition(":")[2]

    async def catch_up(self) -> None:
        finished = self._courier.ledger.finished
        with suppress(NoConversation):
            feed = Feed(await self._crew.events(self._id, finished), finished)
            try:
                await first_of(self._show(feed), feed.follow(self._crew, self._id))
            except Unavailable as error:
                await self._try_later(error)
            except Unreachable as error:
                await self._give_up(error)

    async def _show(self, feed: Feed) -> None:
        courier = self._courier
        await courier.settle_doubt()
        while run := feed.run_after(courier.ledger.finished):
            script, seen = self._script(run, feed), feed.seq
            posts = await asyncio.to_thread(script.posts)  # A long text takes a while to lay out.
            if posts and not courier.ledger.place:
                await self._open_thread(script, feed)
            elif change := next_change(posts, courier.ledger.posted):
                await self._make_in_turn(change, run, feed)
            elif isinstance(run[-1], RunFinished):
                await courier.finish_run(run[-1].seq)
            elif script.run.is_at_work and script.shows != "approvals":
                await feed.wait()
            else:
                break
        await courier.rest(cursor=seen if run else feed.seq, failures=0)

    def _script(self, run: list[Event], feed: Feed) -> Script:
        ledger = self._courier.ledger
        refused = {key: was.refusal for key, was in ledger.posted.items() if was.refusal}
        return Script(
            Layout(self._platform, self._id, run[0].run, refused),
            Run(run),
            ledger.destination.shows,
            typed_here=typed_in(self._platform.name, self._channel),
            posted=ledger.posted,
            draft=feed.draft(run),
        )

    async def _open_thread(self, script: Script, feed: Feed) -> None:
        ledger = self._courier.ledger
        if ledger.destination.thread:
            place = Place(channel=self._channel, thread=ledger.destination.thread)
        elif not (ledger.root or ROOT in ledger.posted):
            await self._make_in_turn(Change("send", script.root()), script.run.events, feed)
            return
        elif root := ledger.root or ledger.posted[ROOT].message:
            title = one_line(script.run.task.text, MAX_TITLE_CHARACTERS)
            place = await self._platform.open_thread(self._channel, root, title)
        else:
            raise Unreachable(ledger.posted[ROOT].refusal)
        if place.thread and ledger.destination.shows != "approvals":
            await self._threads.tie(place, self._id)
        await self._courier.note(place=place)

    async def _make_in_turn(self, change: Change, run: Sequence[Event], feed: Feed) -> None:
        """Or returns without, if the log moves on first."""
        place = self._courier.ledger.place or Place(channel=self._channel)
        rates = self._platform.rates(change.act, place)
        is_new = change.act in ("send", "upload")
        if is_new and change.is_urgent:
            await self._pacer.turn(rates, urgent=True)
        elif is_new and not change.post.plan and (early := PATIENCE_SECONDS - _age(run[-1])) > 0:
            await feed.wait(min(early, PATIENCE_SECONDS))
            return
        else:
            # Progress that is posted must be edited later, so it waits until edits have room.
            needed = [*self._platform.rates("edit", place), *rates] if is_new else rates
            granted = await first_of(self._turn(needed, change), feed.stored.wait())
            if not granted or not (post := await self._freshest(change, feed)):
                return
            change = Change(change.act, post, change.message)
        with self._pacer.pausing_if_limited(rates):
            await self._courier.make(change, place)

    async def _turn(self, rates: Sequence[Rate], change: Change) -> bool:
        await self._pacer.turn(rates, urgent=change.is_urgent)
        return True

    async def _freshest(self, change: Change, feed: Feed) -> Post | None:
        """More will have been written during the wait."""
        if change.is_urgent:
            return change.post
        script = self._script(feed.run_after(self._courier.ledger.finished), feed)
        posts = await asyncio.to_thread(script.posts)
        return next(
            (post for post in posts if post.key == change.post.key and post.transient), None
        )

    async def _try_later(self, error: Unavailable) -> None:
        ledger = self._courier.ledger
        failures = ledger.failures + 1
        if failures == 1:
            log.warning("Conversation %s will be shown later. %s", self._id, error)
        until = datetime.now(UTC) + timedelta(seconds=pause_after(error, failures))
        await self._courier.rest(ledger.finished, until, failures=failures)

    async def _give_up(self, error: Unreachable) -> None:
        """On this run, which nobody could follow or approve. A later one is tried afresh."""
        ledger = self._courier.ledger
        log.warning("Conversation %s cannot be shown in %s. %s", self._id, self._channel, error)
        await self._crew.stop(self._id, by=_THE_BOT, reason="nothing can be posted in its channel")
        events = await self._crew.events(self._id, ledger.finished)
        ends = [event.seq for event in events if isinstance(event, RunFinished)]
        end = max(ends, default=ledger.finished)
        await self._courier.finish_run(end)
        await self._courier.rest(end)
        if ledger.asker:
            with suppress(ThreadcrewError):
                text = f"I cannot post there, so I have stopped. {literal(str(error))}"
                await self._platform.whisper(ledger.asker, text)


def _age(event: Event) -> float:
    return (datetime.now(UTC) - event.at).total_seconds()
