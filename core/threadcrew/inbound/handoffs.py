"""A site's visitor asks for a person, and its staff answer while the agents stay silent."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from threadcrew.access.quotas import Quotas
from threadcrew.agent.actions import CallStaff
from threadcrew.conversation import events as ev
from threadcrew.conversation.state import Handoff, State
from threadcrew.effects.closing import run_finished, withdrawal
from threadcrew.effects.context import Context, Services
from threadcrew.engine.log import Log
from threadcrew.errors import (
    AlreadySettled,
    InvalidInput,
    NotAllowed,
    NotFound,
    OverLimit,
    TooLarge,
)
from threadcrew.files.workspace import check_room
from threadcrew.inbound import intake
from threadcrew.inbound.followers import add_staff_follower
from threadcrew.settings.hours import next_opening, read_hours
from threadcrew.store.audit import Audit
from threadcrew.store.interface import Duplicate
from threadcrew.teams.people import Person, name_for_visitors

MAX_MESSAGES = 200
"""From the visitor, in one hand-off."""
MAX_ADDRESSES = 3
MAX_ADDRESS_CHARACTERS = 254
CALLED = "Staff were called."

_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^{|}~-]{1,64}@(?:[^\W_][\w-]{0,62}\.)+[^\W\d_][\w-]{1,62}")

Decide = Callable[[Context, Handoff], Awaitable[Sequence[ev.Event]]]


@dataclass(frozen=True)
class Handoffs:
    """Staff name a hand-off by its request's `seq`, so an old button never acts on a later one."""

    _log: Log
    _services: Services

    # The visitor. Their messages come through Reception, like any other.

    async def request(self, id: str, by: Person) -> None:
        """Ends any run, and needs no model. Asking twice is asking once."""
        async with AsyncExitStack() as charge:
            is_charged = False

            async def decide(state: State) -> Sequence[ev.Event]:
                nonlocal is_charged
                if state.handoff:
                    return ()
                if not is_charged:
                    await charge.enter_async_context(_quotas(self._services).handoff_from(by))
                    is_charged = True
                context = Context(id, state, self._services)
                return [*await _end_of_run(context, by), *await _requested(context, by)]

            await self._log.update(id, decide)

    async def leave_address(self, id: str, address: str, by: Person) -> None:
        address = address.strip()
        if len(address) > MAX_ADDRESS_CHARACTERS or not _ADDRESS.fullmatch(address):
            raise InvalidInput("That is no email address. Write one such as ann@example.com.")

        async def decide(state: State) -> Sequence[ev.Event]:
            left = _open(state).addresses
            if left[-1:] == (address,):
                return ()
            if len(left) >= MAX_ADDRESSES:
                raise TooLarge(f"You have left {MAX_ADDRESSES} addresses, so your last one stands.")
            return [ev.HandoffAddress(address=address, person_id=by.id)]

        await self._log.update(id, decide)

    async def cancel(self, id: str, by: Person) -> None:
        """Also once it is taken, since whoever took it may have gone."""

        async def decide(state: State) -> Sequence[ev.Event]:
            _open(state)
            return [ev.HandoffEnded(how="cancelled", by="the visitor", person_id=by.id)]

        await self._log.update(id, decide)

    # Staff

    async def check_may_answer(self, id: str, number: int, by: Person) -> None:
        """Refuses as a reply would, so that nobody fills in a form for nothing."""

        async def nothing(context: Context, handoff: Handoff) -> Sequence[ev.Event]:
            return ()

        await self._as_staff(id, number, by, nothing)

    async def take(self, id: str, number: int, by: Person) -> None:
        async def decide(context: Context, handoff: Handoff) -> Sequence[ev.Event]:
            if not handoff.taken:
                return [_taken(by)]
            if handoff.taken.person_id in by.ids:
                return ()
            raise AlreadySettled(f"{handoff.taken.by} has already taken this.", "closed")

        await self._as_staff(id, number, by, decide)

    async def reply(
        self,
        id: str,
        number: int,
        text: str,
        files: Mapping[str, bytes],
        by: Person,
        key: str | None = None,
    ) -> None:
        """It takes the hand-off too, if nobody has."""
        if not (text.strip() or files):
            raise InvalidInput("The reply is empty. Write what the visitor should read.")
        intake.checked_text(text, "The reply")

        async def decide(context: Context, handoff: Handoff) -> Sequence[ev.Event]:
            if files and not handoff.request.takes_files:
                raise InvalidInput(
                    "This site allows no uploads, so nothing was sent. Reply without the files."
                )
            message = ev.HandoffMessage(
                role="staff",
                author=name_for_visitors(by.name, by.id),
                person_id=by.id,
                text=text.strip(),
                files=await _kept(context, files),
            )
            return [message] if handoff.taken else [_taken(by), message]

        if key is None or not await self._log.has_key(id, key):
            with suppress(Duplicate):
                await self._as_staff(id, number, by, decide, key)

    async def end(
        self, id: str, number: int, how: Literal["handed_back", "closed"], by: Person
    ) -> None:
        async def decide(context: Context, handoff: Handoff) -> Sequence[ev.Event]:
            name = name_for_visitors(by.name, by.id)
            return [ev.HandoffEnded(how=how, by=name, person_id=by.id)]

        await self._as_staff(id, number, by, decide)

    async def _as_staff(
        self, id: str, number: int, by: Person, decide: Decide, key: str | None = None
    ) -> None:
        files: dict[str, bytes] = {}

        async def if_entitled(state: State) -> Sequence[ev.Event]:
            if how := state.settled.get(str(number)):
                raise AlreadySettled(f"This was already {how}, so nothing was sent.", "closed")
            if not (state.handoff and state.handoff.request.seq == number):
                raise NotFound("This conversation has no such hand-off.")
            if not is_staff(by, state.handoff.request):
                raise NotAllowed(
                    "Only the site's staff can answer, in their channel or the console."
                )
            return await decide(Context(id, state, self._services, files), state.handoff)

        async with Audit(self._services.store.records).attempt(by, "Answer a visitor", id):
            await self._log.update(id, if_entitled, key, files)


def is_staff(person: Person, request: ev.HandoffRequested) -> bool:
    is_there = person.channel is not None and person.channel == request.channel
    return not person.unattended and (person.admin or person.is_approver or is_there)


async def call_staff(context: Context, action: CallStaff) -> Sequence[ev.Event]:
    """The action. One write ends the run and opens the hand-off."""
    run, agent = context.run, context.run.speaker.name
    assert run.action
    try:
        async with _quotas(context.services).handoff_from(run.requester):
            requested = await _requested(context, run.requester, agent, action.reason)
    except OverLimit:
        raise InvalidInput("Staff have been called too often. Say to try again later.") from None
    done = ev.ActionFinished(
        author=agent, name=run.action.name, call_id=run.action.id, summary="Called staff"
    )
    return [done, *await _end_of_run(context), *requested]


async def straight_to_staff(context: Context, by: Person) -> Sequence[ev.Event]:
    """Follows a first message that no agent is to answer. Every log begins with a run."""
    nothing = ev.Receipt(checks=(), attempts=0, turns=0, tokens=0, usd=None, seconds=0)
    end = ev.RunFinished(outcome="stopped", reason=CALLED, receipt=nothing, called_staff=True)
    return [end, *await _requested(context, by)]


async def said_to_staff(
    context: Context, by: Person, text: str, files: Mapping[str, bytes]
) -> Sequence[ev.Event]:
    """What a message comes to while a hand-off is open."""
    handoff = _open(context.state)
    if by.id != handoff.request.person_id:
        raise NotAllowed("Staff have this conversation. Reply to the visitor, or hand it back.")
    if sum(each.role == "visitor" for each in handoff.messages) >= MAX_MESSAGES:
        raise TooLarge(f"You have sent staff {MAX_MESSAGES} messages. Start a new conversation.")
    kept = await _kept(context, files)
    return [
        ev.HandoffMessage(role="visitor", author=by.name, person_id=by.id, text=text, files=kept)
    ]


async def _requested(
    context: Context, visitor: Person, agent: str | None = None, reason: str = ""
) -> Sequence[ev.Event]:
    site = context.services.settings.sites.get(visitor.site or "")
    if not (site and (terms := site.handoff)):
        raise InvalidInput("This site has no staff to call.")
    now, opens_at = datetime.now(UTC), None
    if terms.hours and terms.timezone:
        opens_at = next_opening(read_hours(terms.hours), terms.timezone, now)
    if site.staff_channel:
        records = context.services.store.records
        await add_staff_follower(records, context.conversation, context.state, site.staff_channel)
    request = ev.HandoffRequested(
        site=visitor.site,
        visitor=visitor.name,
        person_id=visitor.id,
        agent=agent,
        reason=reason,
        expires_at=now if opens_at else now + timedelta(minutes=terms.wait_minutes),
        channel=site.staff_channel,
        takes_files=site.uploads != "nobody",
    )
    return [request, ev.HandoffMissed(opens_at=opens_at)] if opens_at else [request]


async def _end_of_run(context: Context, by: Person | None = None) -> Sequence[ev.Event]:
    if context.state.run is None:
        return ()
    end = await run_finished(context, "stopped", CALLED)
    end = end.model_copy(update={"answer": "", "called_staff": True})
    return [*withdrawal(context, "cancelled", by), end]


async def _kept(context: Context, files: Mapping[str, bytes]) -> tuple[ev.File, ...]:
    """They are for people, and stay out of the workspace that code runs in."""
    contents = intake.message_files("", files)
    check_room({}, contents, context.capacity)
    return await context.save(contents)


def _open(state: State) -> Handoff:
    if state.handoff is None:
        raise AlreadySettled("Staff no longer have this conversation.", "closed")
    return state.handoff


def _taken(by: Person) -> ev.HandoffTaken:
    return ev.HandoffTaken(by=name_for_visitors(by.name, by.id), person_id=by.id)


def _quotas(services: Services) -> Quotas:
    return Quotas(services.store, services.settings.limits)
