"""Follows one run to its end, with a program or a terminal answering its cards."""

import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import TypeVar

from threadcrew.conversation import events as ev
from threadcrew.engine.log import Log
from threadcrew.errors import AlreadySettled, NotFound
from threadcrew.inbound.reception import Reception
from threadcrew.inbound.user_proxy import Verdict
from threadcrew.store.interface import Store
from threadcrew.teams.people import Person

T = TypeVar("T")

Card = ev.ApprovalRequested | ev.InputRequested
Approve = bool | Callable[[ev.ApprovalRequested], bool | str | Awaitable[bool | str]]
"""True approves everything. A function returns True, False, or a reason to deny."""
Respond = Callable[[ev.InputRequested], str | Awaitable[str | None] | None]
"""Returns one of the request's choices, or a message, or None to stop the run."""

# A standing "yes" can accept and wave on. It cannot answer a question or make a choice.
ASSENT: dict[ev.InputKind, str] = {"sign_off": "accept", "feedback": "continue"}


@dataclass(frozen=True)
class Result:
    conversation: str
    outcome: ev.Outcome
    reason: str
    answer: str
    output: str
    """From the last program that printed anything."""
    files: dict[str, bytes]
    diff: str
    receipt: ev.Receipt
    events: tuple[ev.Event, ...]


@dataclass(frozen=True)
class Responder:
    """Answers for a person, by `approve` and `respond`. What neither answers stops the run."""

    reception: Reception
    log: Log
    store: Store
    conversation: str
    person: Person
    approve: Approve = False
    respond: Respond | None = None

    async def events(self, after: int = 0) -> AsyncGenerator[ev.Event | ev.Delta]:
        async with aclosing(self.log.follow(self.conversation, after)) as events:
            async for event in events:
                if not isinstance(event, ev.RunRated | ev.HandoffEvent):
                    yield event
                if isinstance(event, ev.RunFinished):
                    return
                if isinstance(event, Card) and await self._still_waits(event):
                    with suppress(AlreadySettled):
                        if isinstance(event, ev.ApprovalRequested):
                            await self.decide(event)
                        else:
                            await self.answer(event)
        raise NotFound("The conversation was deleted before its run ended.")

    async def result(self) -> Result:
        events = [event async for event in self.events() if not isinstance(event, ev.Delta)]
        end, id = events[-1], self.conversation
        assert isinstance(end, ev.RunFinished)
        printed = [event.stdout for event in events if isinstance(event, ev.ExecutionFinished)]
        return Result(
            conversation=id,
            outcome=end.outcome,
            reason=end.reason,
            answer=end.answer,
            output=next(filter(None, reversed(printed)), ""),
            files={file.path: await self.store.get_file(id, file.sha256) for file in end.files},
            diff=end.diff,
            receipt=end.receipt,
            events=tuple(events),
        )

    async def decide(self, card: ev.ApprovalRequested) -> None:
        if self.approve is False:
            return await self.give_up("nobody was there to approve")
        said = await _resolved(self.approve(card)) if callable(self.approve) else True
        reason = said if isinstance(said, str) else None
        return await self.settle(
            card, Verdict("approve" if said is True else "deny", reason=reason)
        )

    async def settle(self, card: ev.ApprovalRequested, verdict: Verdict) -> None:
        await self.reception.decide(self.conversation, card.approval_id, verdict, self.person)

    async def answer(self, request: ev.InputRequested) -> None:
        if self.respond:
            reply = await _resolved(self.respond(request))
        else:
            reply = ASSENT.get(request.kind) if self.approve is True else None
        if reply is None:
            return await self.give_up("nobody was there to answer")
        choice, text = "continue" if request.kind == "feedback" else None, reply
        if reply in request.choices or request.kind in ("speaker", "interrupted"):
            choice, text = reply, ""
        id = self.conversation
        return await self.reception.answer(id, request.request_id, choice, text, self.person)

    async def give_up(self, because: str = "") -> None:
        await self.reception.stop(self.conversation, because, self.person)

    async def _still_waits(self, card: Card) -> bool:
        """A policy, or someone who sees the conversation elsewhere, may have settled it."""
        later = await self.store.read(self.conversation, card.seq)
        return all(isinstance(event, ev.Message | ev.RunRated) for event in later)


async def _resolved(value: T | Awaitable[T]) -> T:
    return await value if inspect.isawaitable(value) else value
