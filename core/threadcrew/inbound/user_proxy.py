"""The UserProxy: turns what a person does into events, if they are entitled to do it."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from threadcrew.agent.replies.signals import addressee
from threadcrew.conversation import events as ev
from threadcrew.effects import database_rules, repositories
from threadcrew.effects.cards import code_card
from threadcrew.effects.closing import run_finished, withdrawal
from threadcrew.effects.context import Context
from threadcrew.errors import AlreadySettled, InvalidInput, NotAllowed, NotFound, TooLarge
from threadcrew.inbound.sign_offs import read_sign_off
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person, name_for_visitors
from threadcrew.teams.team import Team
from threadcrew.text import suggestion
from threadcrew.zones import known_zone

MAX_UNHEARD_MESSAGES = 100

_ASKS_FOR_A_CRITIQUE = re.compile(r"\s*(please )?critique\b[^:\n]{0,80}[:\n]\s*", re.I)
_NOT_OPEN = "The team {} is not open to you here. Ask its operator."
_SETTLED = {
    "approve": "This was already approved.",
    "deny": "This was already denied.",
    "expired": "This has expired. Send a message to go on.",
    "cancelled": "This was cancelled when the run stopped.",
    "superseded": "This was superseded by newer code.",
}


@dataclass(frozen=True)
class Verdict:
    decision: Literal["approve", "deny"]
    code: str | Mapping[str, str] | None = None
    reason: str | None = None
    rest_of_run: bool = False

    @property
    def edits(self) -> Mapping[str | None, str]:
        """Edited files by path, where None stands for the first."""
        code = self.code
        return dict([(None, code)] if isinstance(code, str) else (code or {}).items())


@dataclass(frozen=True)
class Words:
    text: str
    files: tuple[ev.File, ...] = ()
    quoted: str = ""
    key: str | None = None
    unparsed: tuple[str, ...] = ()
    privacy: ev.Privacy | None = None


def is_admitted(team: Team, person: Person) -> bool:
    return _closed_part(team, person) is None


async def teams_open_to(library: TeamLibrary, person: Person) -> list[Team]:
    await library.refresh()
    listing = await asyncio.to_thread(library.listing)
    return [team for team in listing.teams if is_admitted(team, person)]


def admit(team: Team, person: Person) -> None:
    if closed := _closed_part(team, person):
        raise NotAllowed(_NOT_OPEN.format(closed.name))


def refusal_to_decide(team: Team, requester: Person, person: Person) -> str | None:
    """An approver whom the team names need not be among those who may use it."""
    is_anyone_named = team.approvers.people or team.approvers.groups
    if not is_anyone_named and (closed := _closed_part(team, person)):
        return _NOT_OPEN.format(closed.name)
    return team.approvers.refusal(person, requester)


def _closed_part(team: Team, person: Person) -> Team | None:
    parts = team.with_subteams()
    return next((it for it in parts if it.allowed and not it.allowed.includes(person)), None)


@dataclass(frozen=True)
class UserProxy:
    context: Context
    person: Person

    def begin(self, started: ev.RunStarted, words: Words) -> list[ev.Event]:
        settings = self.context.services.settings
        timezone = known_zone(self.person.timezone) or settings.timezone
        granted = database_rules.granted(settings, started.team, self.person)
        offered = {} if started.recipe else repositories.open_to(settings, self.person)
        changes = {"timezone": timezone, "granted_tools": granted, "repositories": offered}
        site = settings.sites.get(self.person.site or "")
        started = started.model_copy(
            update=changes | {"may_call_staff": bool(site and site.handoff)}
        )
        return [started, self._message(started.team, words)]

    def say(self, words: Words) -> list[ev.Event]:
        """A message in a run. It answers a waiting request, but leaves an approval standing."""
        run = self.context.run
        if len(self.context.state.inbox) >= MAX_UNHEARD_MESSAGES:
            raise TooLarge(
                f"{MAX_UNHEARD_MESSAGES} messages are waiting. Answer the card, or stop."
            )
        message = self._message(run.frame.team, words)
        match run.awaiting:
            case ev.InputRequested(kind="question" | "feedback") as request:
                return [self._given(request, None), message]
            case ev.InputRequested(kind="speaker") as request if message.to:
                return [self._given(request, message.to), message]
            case ev.InputRequested(kind="sign_off") as request if not self._refusal():
                return self._typed_at_sign_off(request, message)
            case _:
                return [message]

    async def decide(self, approval_id: str, verdict: Verdict) -> list[ev.Event]:
        card = self._waiting(approval_id)
        if not isinstance(card, ev.ApprovalRequested):
            raise NotFound(f"There is no approval {approval_id!r} in this conversation.")
        if verdict.decision == "deny":
            return await self._deny(card, verdict)
        self.must_be_entitled()
        if verdict.rest_of_run and not card.offers_rest_of_run:
            raise InvalidInput("This card cannot approve the rest of the run. Approve it alone.")
        events: list[ev.Event] = []
        if verdict.edits and (edited := self._edited(card, verdict.edits)):
            events += [self._settled(card, "superseded"), edited]
            card = edited
        return [*events, self._settled(card, "approve", rest_of_run=verdict.rest_of_run)]

    async def answer(self, request_id: str, choice: str | None, text: str | None) -> list[ev.Event]:
        request = self._waiting(request_id)
        if not isinstance(request, ev.InputRequested):
            raise NotFound(f"There is no request {request_id!r} in this conversation.")
        self._must_be_able_to_answer(request)
        if request.kind == "sign_off" and choice is None and text:
            return self.say(Words(text))
        takes_text = request.kind == "question" and choice is None
        if choice not in request.choices and not takes_text:
            raise InvalidInput(f"That is not a choice. {suggestion(choice or '', request.choices)}")
        if not text and (takes_text or (request.kind, choice) == ("sign_off", "changes")):
            raise InvalidInput("Write what you want, so that the team can act on it.")

        events: list[ev.Event] = [self._given(request, choice)]
        if text and (request.kind, choice) != ("sign_off", "accept"):
            events.append(self._message(self.context.run.frame.team, Words(text)))
        if (request.kind, choice) == ("sign_off", "reject"):
            events.append(await self._stopped("rejected the result"))
        if (request.kind, choice) == ("interrupted", "skip"):
            events.append(self._no_result("The call was interrupted and was not made again."))
        return events

    def waiting(self, id: str, *, deny: bool) -> ev.ApprovalRequested | ev.InputRequested:
        """Refuses as deciding or answering would, so that nobody fills in a form for nothing."""
        match waiting := self._waiting(id):
            case ev.InputRequested():
                self._must_be_able_to_answer(waiting)
            case ev.ApprovalRequested() if deny:
                self._must_be_involved()
            case ev.ApprovalRequested():
                self.must_be_entitled()
            case None:
                raise NotFound(f"Nothing waits under {id!r} in this conversation.")
        return waiting

    async def stop(self, because: str) -> list[ev.Event]:
        if self.context.state.run is None:
            return []
        self._must_be_involved()
        return [
            *withdrawal(self.context, "cancelled", self.person),
            await self._stopped(f"stopped it: {because}" if because else "stopped it"),
        ]

    def _typed_at_sign_off(self, request: ev.InputRequested, message: ev.Message) -> list[ev.Event]:
        """What is unclear goes to the team as no choice at all, and the sign-off comes again."""
        choice = read_sign_off(message.text)
        if choice != "accept":
            return [self._given(request, choice), message]
        if message.files:  # They would be lost, and may be meant to change something.
            return [self._given(request, None), message]
        return [self._given(request, choice)]

    async def _deny(self, card: ev.ApprovalRequested, verdict: Verdict) -> list[ev.Event]:
        self._must_be_involved()
        if verdict.edits:
            raise InvalidInput("Edited code goes with `approve`. To deny, leave the code out.")
        denied = self._settled(card, "deny", reason=verdict.reason)
        if not verdict.reason:
            return [denied, await self._stopped("denied it")]
        if card.tool_call:
            return [denied, self._no_result(f"{self._name} denied it: {verdict.reason}")]
        return [denied]

    def _edited(
        self, card: ev.ApprovalRequested, edits: Mapping[str | None, str]
    ) -> ev.ApprovalRequested | None:
        if card.proposal is None:
            raise InvalidInput("A tool call cannot be edited. Deny it and say what to change.")
        paths = [file.path for file in card.proposal.files]
        code = {path or paths[0]: text for path, text in edits.items()}
        for path in code.keys() - paths:
            raise InvalidInput(f"The card has no file {path!r}. {suggestion(path, paths)}")
        files = tuple(
            file.model_copy(update={"code": code.get(file.path, file.code)})
            for file in card.proposal.files
        )
        if card.proposal.command and not files[0].code.strip():
            raise InvalidInput("The edited code is empty. To run nothing, deny it.")
        if files == card.proposal.files:
            return None
        proposal = card.proposal.model_copy(update={"files": files})
        edited = code_card(self.context, proposal, self.person.name)
        changed = tuple(file.path for file in files if file not in card.proposal.files)
        return edited.model_copy(
            update={"replaces": card.approval_id, "title": card.title, "edited": changed}
        )

    def _message(self, team: Team, words: Words) -> ev.Message:
        to, rest = addressee(words.text, [member.name for member in team.members])
        draft = None
        if team.judge:
            asked = _ASKS_FOR_A_CRITIQUE.match(rest)
            if asked or to == team.judge.name:
                pasted = rest[asked.end() :] if asked else rest
                draft = pasted.strip() or next((file.preview for file in words.files), None)
            to = None if to == team.judge.name else to
        run = self.context.state.run
        if run and run.in_flight:
            draft = None  # The rubric may be reading the team's draft just now.
        by = self.person
        message = ev.Message(
            role="user", author=by.name, person_id=by.id, to=to, draft=draft, **vars(words)
        )
        is_a_guest = run and run.requester.id != by.id
        return message.model_copy(update={"sender": by}) if is_a_guest else message

    def _waiting(self, id: str) -> ev.ApprovalRequested | ev.InputRequested | None:
        state = self.context.state
        how = state.settled.get(id)
        match waiting := state.run and state.run.awaiting:
            case ev.ApprovalRequested(approval_id=waits) | ev.InputRequested(request_id=waits) if (
                waits == id
            ):
                if not (waiting.expires_at and waiting.expires_at <= datetime.now(UTC)):
                    return waiting
                how = "expired"
            case _:
                pass
        if how:
            raise AlreadySettled(_SETTLED.get(how, "This no longer waits for an answer."), how)
        return None

    @property
    def _name(self) -> str:
        """For a sentence that the requester reads."""
        by = self.person
        is_staff = self.context.run.requester.site and not by.site
        return name_for_visitors(by.name, by.id) if is_staff else by.name

    def _refusal(self) -> str | None:
        return refusal_to_decide(self.context.run.team, self.context.run.requester, self.person)

    def must_be_entitled(self) -> None:
        if refusal := self._refusal():
            raise NotAllowed(refusal)

    def _must_be_able_to_answer(self, request: ev.InputRequested) -> None:
        if request.kind in ("sign_off", "interrupted"):
            self.must_be_entitled()
        else:
            admit(self.context.run.team, self.person)

    def _must_be_involved(self) -> None:
        """Whoever asked may always call it off, even where they may not approve."""
        if self.context.run.requester.id not in self.person.ids:
            self.must_be_entitled()

    def _settled(
        self,
        card: ev.ApprovalRequested,
        decision: ev.Decision,
        reason: str | None = None,
        rest_of_run: bool = False,
    ) -> ev.ApprovalSettled:
        return ev.ApprovalSettled(
            approval_id=card.approval_id,
            decision=decision,
            by=self.person.name,
            person_id=self.person.id,
            reason=reason,
            rest_of_run=rest_of_run,
            approver=self.person if card.terms and decision == "approve" else None,
        )

    def _given(self, request: ev.InputRequested, choice: str | None) -> ev.InputGiven:
        by = self.person
        return ev.InputGiven(
            request_id=request.request_id, choice=choice, by=by.name, person_id=by.id
        )

    def _no_result(self, why: str) -> ev.ToolFinished:
        call = self.context.run.tool_calls[0]
        return ev.ToolFinished(name=call.name, call_id=call.id, text=why, failed=True)

    async def _stopped(self, did: str) -> ev.RunFinished:
        return await run_finished(self.context, "stopped", f"{self._name} {did}.")
