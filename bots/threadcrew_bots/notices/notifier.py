"""Sends each notice once, after the thread shows what it is about.

It follows the log with a record of its own, so a thread never waits for a notice.
"""

import asyncio
import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from threadcrew.conversation.events import RunFinished
from threadcrew.engine.sweep import Sweep
from threadcrew.errors import NotFound
from threadcrew.inbound.followers import channel_kind
from threadcrew.store.codec import decode, encode
from threadcrew.store.interface import Store
from threadcrew.store.records import Record, Records, keep
from threadcrew.values import Value
from threadcrew.waiting import sleep_unless
from threadcrew_bots.failures import NotDone, Refused, Unreachable, keep_trying
from threadcrew_bots.notices.occasions import Occasion, TurningPoint, occasions
from threadcrew_bots.outgoing import Place, Post
from threadcrew_bots.platform import Platform, Rate
from threadcrew_bots.presenter.ledger import Intent, Ledger
from threadcrew_bots.presenter.markdown import code_span, literal, one_line
from threadcrew_bots.presenter.pacing import Pacer

log = logging.getLogger(__name__)

MAX_TOLD = 20
MAX_TRIED = 100
"""Approvers of one card: that many are told, of the first so many who are named."""
PEOPLE_TRIED = Rate("notices", 45, 60)
"""Each is looked up by the calls that also admit a message's sender, which must find room."""
_LOOK_SECONDS = 10.0
_WARNING = "A notice will be sent later."


class Notified(Value):
    """Who has been told about a conversation. This is the stored format."""

    since: int
    """The `seq` that the thread already showed when this record was made."""
    finished: int
    """The `seq` that ends the last run about which nobody is left to tell."""
    tried: dict[int, dict[str, bool]] = {}
    """By an event's `seq`, the users who were tried, and whether they were told."""
    intent: Intent | None = None


async def was_told(records: Records, platform: str, conversation: str, seq: int, user: str) -> bool:
    record = await records.get(_kind(platform), conversation)
    return bool(record and decode(Notified, record.value).tried.get(seq, {}).get(user))


class Notifier:
    def __init__(self, store: Store, platform: Platform, pacer: Pacer) -> None:
        self._store, self._platform, self._pacer = store, platform, pacer
        self._shown: dict[str, asyncio.Event] = {}
        self.sweep = Sweep(store.records, _kind(platform.name), self._work)

    async def follow(self, follower: Record) -> None:
        """Before its thread is brought up to date. What stands there already is no news."""
        finished, id = decode(Ledger, follower.value).finished, follower.name
        value = encode(Notified(since=follower.cursor or 0, finished=finished))
        kind = _kind(self._platform.name)
        record = Record(kind=kind, name=id, value=value, conversation=id, cursor=follower.cursor)
        with suppress(NotFound):
            await keep(self._store.records, record)

    def nudge(self, conversation: str) -> None:
        """Its thread has been brought up to date."""
        if shown := self._shown.get(conversation):
            shown.set()

    async def _work(self, record: Record) -> None:
        errand = _Errand(self._store, self._platform, self._pacer, record)
        shown = self._shown[record.name] = asyncio.Event()
        try:
            with suppress(NotFound):
                while (seconds := await keep_trying(errand.do_what_is_due, _WARNING)) is not None:
                    await sleep_unless(shown, seconds)
                    shown.clear()
        finally:
            del self._shown[record.name]


class _Errand:
    """The notices of one conversation."""

    def __init__(self, store: Store, platform: Platform, pacer: Pacer, record: Record) -> None:
        self._store, self._platform, self._pacer, self._record = store, platform, pacer, record
        self._id, self._state = record.name, decode(Notified, record.value)

    async def do_what_is_due(self) -> float | None:
        """Returns the seconds until it should look again, or None for at the next event."""
        follower = await self._store.records.get(channel_kind(self._platform.name), self._id)
        if follower is None:
            raise NotFound("The conversation has been deleted.")
        if follower.due_at:
            return _LOOK_SECONDS
        events = await self._store.read(self._id, self._state.finished)
        if events and events[-1].seq != follower.cursor:
            return _LOOK_SECONDS
        await self._settle_doubt()
        now, thread = datetime.now(UTC), decode(Ledger, follower.value).place
        current = [each for each in occasions(events, now) if each.event.seq > self._state.since]
        for occasion in current:
            if thread and occasion.at <= now:
                await self._announce(occasion, thread)
        if later := [each.at for each in current if each.at > now]:
            return (min(later) - now).total_seconds()
        ends = (event.seq for event in events if isinstance(event, RunFinished))
        finished = max(ends, default=self._state.finished)
        waiting = {each.event.seq for each in current if each.event.seq > finished}
        tried = {seq: users for seq, users in self._state.tried.items() if seq in waiting}
        await self._save(
            {"finished": finished, "tried": tried}, cursor=follower.cursor, due_at=None
        )
        return None

    async def _announce(self, occasion: Occasion, thread: Place) -> None:
        seq = occasion.event.seq
        for user in await self._audience(occasion):
            tried = self._state.tried.get(seq, {})
            if user in tried or (occasion.is_for_approvers and sum(tried.values()) >= MAX_TOLD):
                continue
            await self._pacer.turn([PEOPLE_TRIED], urgent=True)
            if await self._is_settled(occasion):
                return
            is_told = False
            with _unless_refused(user):
                is_told = await self._tell(user, occasion, thread)
            await self._note(seq, user, is_told=is_told)

    async def _audience(self, occasion: Occasion) -> list[str]:
        """The person who asked has an occasion of their own, even if they are an approver."""
        approvers, asker = occasion.run.team.approvers, self._ours(occasion.run.requester.id)
        if not occasion.is_for_approvers:
            return asker
        users = self._ours(*approvers.people)
        for group in self._ours(*approvers.groups):
            if len(users) < MAX_TRIED:
                with _unless_refused(group):
                    users += await self._platform.members(group)
        return [user for user in dict.fromkeys(users) if user not in asker][:MAX_TRIED]

    async def _tell(self, user: str, occasion: Occasion, thread: Place) -> bool:
        platform = self._platform
        if occasion.is_for_approvers and not await platform.can_read(user, thread):
            return False
        place = await platform.direct(user)
        if place is None or place.channel == thread.channel:  # They are told by the post itself.
            return False
        post = Post(key=f"{occasion.event.seq}:{user}", text=self._words(occasion, thread))
        send = partial(self._send_in_turn, occasion, post, place)
        return await keep_trying(send, _WARNING, on=NotDone)

    async def _send_in_turn(self, occasion: Occasion, post: Post, place: Place) -> bool:
        await self._pacer.turn(self._platform.rates("send", place), urgent=False)
        if await self._is_settled(occasion):
            return False
        await self._save({"intent": Intent(post=post, place=place, at=datetime.now(UTC))})
        try:
            await self._platform.send(place, post, self._tag(post), {})
        except NotDone:
            await self._save({"intent": None})
            raise
        return True

    async def _settle_doubt(self) -> None:
        """Where there is no way to look, it counts as sent: the thread still has it all."""
        if not (intent := self._state.intent):
            return
        post, is_sent = intent.post, True
        with suppress(Refused, Unreachable):
            found = await self._platform.find(intent.place, post, self._tag(post), intent.at)
            is_sent = found is not None
        seq, _, user = post.key.partition(":")
        await (
            self._note(int(seq), user, is_told=True) if is_sent else self._save({"intent": None})
        )

    async def _is_settled(self, occasion: Occasion) -> bool:
        if isinstance(occasion.event, RunFinished):
            return False
        later = await self._store.read(self._id, occasion.event.seq)
        return any(isinstance(event, TurningPoint) for event in later)

    def _words(self, occasion: Occasion, thread: Place) -> str:
        requester, whose = occasion.run.requester, "Your"
        if occasion.is_for_approvers:  # A site's visitor could call themselves anything.
            is_a_colleague = self._ours(requester.id)
            whose = f"{literal(one_line(requester.name, 80))}'s" if is_a_colleague else "A"
        sentence = f"{whose} request to {code_span(occasion.run.team.name)} {occasion.news}"
        link = self._platform.link(thread)
        return f"{sentence}: <{link}>" if link else f"{sentence}."

    def _ours(self, *ids: str) -> list[str]:
        prefix = f"{self._platform.name}:"
        return [id.removeprefix(prefix) for id in ids if id.startswith(prefix)]

    def _tag(self, post: Post) -> str:
        return hashlib.sha256(f"{self._id}/notice/{post.key}".encode()).hexdigest()[:24]

    async def _note(self, seq: int, user: str, *, is_told: bool) -> None:
        tried = self._state.tried
        users = tried.get(seq, {}) | {user: is_told}
        await self._save({"tried": tried | {seq: users}, "intent": None})

    async def _save(self, changes: dict[str, Any], **marks: Any) -> None:
        state = self._state.model_copy(update=changes)
        record = self._record.model_copy(update={"value": encode(state), **marks})
        self._record, self._state = await self._store.records.put(record), state


@contextmanager
def _unless_refused(whom: str) -> Iterator[None]:
    try:
        yield
    except (Refused, Unreachable) as error:
        log.warning("No notice could be sent to %s. %s", whom, error)


def _kind(platform: str) -> str:
    return f"{platform}.notified"
