"""The action `remember`: a card with a note's exact words and whom it affects, then the note."""

from collections.abc import Sequence
from dataclasses import dataclass

from threadcrew.agent.actions import Remember
from threadcrew.conversation import events as ev
from threadcrew.effects.cards import action_card
from threadcrew.effects.context import Context
from threadcrew.errors import NotAllowed
from threadcrew.inbound.user_proxy import is_admitted, teams_open_to
from threadcrew.memory.notes import EVERYWHERE, Note, Notes
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person


def signature(note: Note) -> str:
    """Who wrote it and when, in words."""
    approved = f", approved by {note.approver.name}" * (note.approver.id != note.author.id)
    return f"{note.author.name}{approved}, {note.written_at:%Y-%m-%d}"


@dataclass(frozen=True)
class RememberAction:
    _notes: Notes
    _teams: TeamLibrary

    async def __call__(self, context: Context, action: Remember) -> Sequence[ev.Event]:
        card, scope = context.run.approved, context.state.scope
        assert scope
        if card:
            return [await self._carry_out(context, scope, card)]
        return [await self._ask(context, scope, action)]

    async def _ask(self, context: Context, scope: str, action: Remember) -> ev.ApprovalRequested:
        id = action.replaces.lower()
        if id and await self._notes.find(EVERYWHERE, id):
            raise NotAllowed(f"The note {id} is for everywhere, so only the console can change it.")
        old = await self._notes.get(scope, id) if id else None
        title, text = "Forget a note", ""
        if action.text or not old:
            title = "Correct a note" if old else "Remember this"
            text = await self._notes.check(scope, action.text, replaces=id)
        terms = {"Affects": _affected(scope, context.run.requester)}
        if text:
            terms["Teams"] = "Those that its approver may use"
        if old:
            terms["Replaces" if text else "Forgets"] = f"{old.id}, by {signature(old)}"
        texts = {"note.txt": text, "old-note.txt": old.text if old else ""}
        listings = [ev.CodeFile(path=p, language="text", code=it) for p, it in texts.items() if it]
        arguments = Remember(text=text, replaces=id).model_dump_json(exclude_defaults=True)
        return action_card(context, title, arguments, terms, listings)

    async def _carry_out(
        self, context: Context, scope: str, card: ev.ApprovalRequested
    ) -> ev.ActionFinished:
        """It goes by the card's words, and doing it twice makes one note."""
        run, call = context.run, card.tool_call
        assert call and run.approver
        agreed = Remember.model_validate_json(call.arguments)
        if old := await self._notes.find(scope, agreed.replaces):
            await self._must_be_able_to_remove(old, run.approver)
        if agreed.text:
            note = await self._notes.add(
                scope,
                agreed.text,
                by=run.requester,
                approver=run.approver,
                replaces=agreed.replaces,
                key=card.approval_id,
            )
            summary = f"Noted as {note.id}, for later requests"
        else:
            await self._notes.delete(scope, agreed.replaces, by=run.approver)
            summary = f"The note {agreed.replaces} is forgotten"
        return ev.ActionFinished(
            author=card.author, name=call.name, call_id=call.id, summary=summary
        )

    async def _must_be_able_to_remove(self, note: Note, person: Person) -> None:
        """Taking a note away changes a team's answers as much as adding one does."""
        reached = await teams_open_to(self._teams, note.approver)
        if not all(is_admitted(team, person) for team in reached):
            raise NotAllowed(
                f"The note {note.id} reaches a team that is not open to {person.name}. Ask "
                f"{note.approver.name} or the operator to change it."
            )


def _affected(scope: str, asker: Person) -> str:
    if scope.startswith("channel:"):
        return "Everyone's later requests in this channel, and its schedules"
    return f"Later requests by {asker.name} alone, and none in a channel"
