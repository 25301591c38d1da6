"""Puts a decision to the person at the client, by elicitation.

The answer travels in the protocol and never in a tool's arguments, so a model cannot write it.
"""

import shlex
from contextlib import suppress
from dataclasses import dataclass

from mcp import types

from threadcrew.agent.replies.edits import as_edited
from threadcrew.agent.replies.fences import fenced
from threadcrew.conversation import events as ev
from threadcrew.conversation import wording
from threadcrew.crew.crew import Crew
from threadcrew.crew.status import RunStatus
from threadcrew.display import changes_on, only_checks_run, printable
from threadcrew.errors import AlreadySettled, NotAllowed
from threadcrew.inbound.reception import Reception
from threadcrew.mcp_server.reports import needs_a_person
from threadcrew.teams.people import Person


@dataclass(frozen=True)
class Form:
    card: str
    """The id of the approval or request, so that the answer can settle nothing else."""
    params: types.ElicitRequestFormParams


@dataclass(frozen=True)
class User:
    crew: Crew
    reception: Reception
    person: Person

    async def form_for(self, status: RunStatus) -> Form | None:
        """None unless something waits that the team's rules let this person decide."""
        card = status.awaiting
        if card is None or not needs_a_person(card):
            return None
        if isinstance(card, ev.ApprovalRequested):
            id, text, choices = card.approval_id, _card_text(card), ["deny", "approve"]
        else:
            id, text, choices = card.request_id, card.text, list(card.choices)
            text = "\n\n".join(filter(None, [await self._last_words(status.id, card), text]))
        try:
            await self.reception.waiting(status.id, id, by=self.person)
        except (NotAllowed, AlreadySettled):
            return None
        fields = {
            "decision": {"type": "string", "title": "Decision", "enum": choices},
            "comment": {"type": "string", "title": "What should change, if anything"},
        }
        schema = {"type": "object", "properties": fields, "required": ["decision"]}
        return Form(
            id, types.ElicitRequestFormParams(message=printable(text), requested_schema=schema)
        )

    async def settle(self, conversation: str, card: str, answer: types.ElicitResult) -> None:
        """Only a plain "approve" approves. A form that is closed leaves the card standing."""
        if answer.action == "cancel":
            return
        given = (answer.content if answer.action == "accept" else None) or {}
        decision, comment = str(given.get("decision", "")), str(given.get("comment") or "")
        crew, by = self.crew, self.person
        with suppress(AlreadySettled):
            waiting = await self.reception.waiting(conversation, card, by=by)
            if isinstance(waiting, ev.InputRequested):
                if answer.action == "accept":
                    await crew.answer(conversation, card, decision, by=by, text=comment)
                else:
                    await crew.stop(conversation, by=by)
            elif decision == "approve":
                await crew.decide(conversation, card, "approve", by=by)
            else:
                await crew.decide(conversation, card, "deny", by=by, reason=comment)

    async def _last_words(self, conversation: str, request: ev.InputRequested) -> str:
        """What is signed off. This person has no thread in which to read it."""
        log = (await self.crew.events(conversation))[: request.seq]
        events = [event for event in log if event.run == request.run]
        cards = [event for event in events if isinstance(event, ev.ApprovalRequested)]
        shown = {
            event.type: as_edited(event.text, cards)
            if isinstance(event, ev.Message)
            else event.stdout
            for event in events
            if isinstance(event, ev.ExecutionFinished)
            or (isinstance(event, ev.Message) and event.role == "agent")
        }
        return "\n\n".join(filter(None, shown.values()))


def _card_text(card: ev.ApprovalRequested) -> str:
    parts = []
    if card.tool_call:
        parts += [f"{card.author} asks to call {card.tool_call.name}."]
        parts += [fenced(card.tool_call.arguments, "json")]
    if card.step:
        parts += [wording.step_name(card)]
    if only_checks_run(card):
        parts += [f"{card.author} asks to run the checks. {wording.ONLY_CHECKS}"]
    elif card.proposal:
        parts += [f"{card.author} asks to run {shlex.join(card.proposal.command)}."]
    changes = changes_on(card)
    for file in card.proposal.files if card.proposal else ():
        if file.path in changes:  # A form has nothing to unfold, so the file follows.
            parts += [f"Changes to {file.path}\n{fenced(changes[file.path], 'diff')}"]
        parts += [f"{file.path}\n{fenced(file.code, file.language)}"]
    terms = (f"{name}: {value}" for name, value in wording.card_terms(card).items())
    return "\n\n".join([*parts, "\n".join(terms)])
