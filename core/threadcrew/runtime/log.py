"""A conversation's log with its fold: read the state, or append to it and get the new one."""

from collections import OrderedDict, defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from datetime import UTC, datetime

from threadcrew.conversation.events import Delta, Event, RunStarted, TurnFinished
from threadcrew.conversation.fold import fold
from threadcrew.conversation.state import State
from threadcrew.store.interface import Batch, Conflict, Store
from threadcrew.store.signals import Draft

CACHED_STATES = 256
_PAGE = 200


class Log:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._states: OrderedDict[str, State] = OrderedDict()

    async def state(self, id: str) -> State:
        state = self._states.get(id) or State()
        while events := await self._store.read(id, state.seq, _PAGE):
            state = fold(events, state)
            if len(events) < _PAGE:
                break
        return self._remember(id, state)

    async def append(
        self, id: str, state: State, events: Sequence[Event], key: str | None = None
    ) -> State:
        """Raises Conflict unless the log still ends where `state` does."""
        now, run, stamped = datetime.now(UTC), state.runs, []
        for seq, event in enumerate(events, start=state.seq + 1):
            run += isinstance(event, RunStarted)
            stamped.append(event.model_copy(update={"seq": seq, "run": run, "at": now}))
        after = fold(stamped, state)
        batch = Batch(stamped, state.seq, _due_at(after, now), key, _usage(stamped))
        await self._store.append(id, batch)
        return self._remember(id, after)

    async def update(
        self,
        id: str,
        decide: Callable[[State], Awaitable[Sequence[Event]]],
        key: str | None = None,
    ) -> bool:
        """Appends what `decide` makes of the latest state, asking it again after a conflict."""
        while True:
            state = await self.state(id)
            if not (events := await decide(state)):
                return False
            try:
                await self.append(id, state, events, key)
            except Conflict:
                continue
            return True

    async def follow(self, id: str, after: int) -> AsyncGenerator[Event | Delta]:
        """Stored events after that `seq`, then new ones and drafts as they come, for ever."""
        shown: Draft | None = None
        closed_before = 0  # A draft is stale once anything but a person's message follows it.
        with self._store.watch(id) as watch:
            worth_reading = True
            while True:
                while worth_reading and (events := await self._store.read(id, after, _PAGE)):
                    for event in events:
                        after = event.seq
                        if not _is_from_a_person(event):
                            closed_before = event.seq
                        yield event
                    worth_reading = len(events) == _PAGE
                draft = watch.draft
                if draft and draft != shown and closed_before <= draft.turn <= after:
                    yield _delta(shown, draft)
                    shown = draft
                worth_reading = await watch.wait()

    def _remember(self, id: str, state: State) -> State:
        if (known := self._states.get(id)) and known.seq > state.seq:
            state = known
        self._states[id] = state
        self._states.move_to_end(id)
        if len(self._states) > CACHED_STATES:
            self._states.popitem(last=False)
        return state


def _is_from_a_person(event: Event) -> bool:
    return event.type == "message" and event.role == "user"


def _delta(shown: Draft | None, draft: Draft) -> Delta:
    known = shown.text if shown and shown.turn == draft.turn else ""
    offset = len(known) if draft.text.startswith(known) else 0
    return Delta(turn=draft.turn, author=draft.author, offset=offset, text=draft.text[offset:])


def _due_at(state: State, now: datetime) -> datetime | None:
    if state.run is None:
        return None
    return state.run.awaiting.expires_at if state.run.awaiting else now


def _usage(events: Sequence[Event]) -> dict[str, float]:
    counts: dict[str, float] = defaultdict(float)
    for event in events:
        if isinstance(event, TurnFinished):
            counts[f"tokens:{event.at.date()}"] += event.usage.tokens
            counts[f"usd:{event.at.date()}"] += event.usage.usd or 0
    return counts
