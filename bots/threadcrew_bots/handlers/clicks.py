"""What a click or a filled-in form does. Who may do it is the core's decision."""

import asyncio
from collections.abc import Awaitable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, get_args

from threadcrew.access.scopes import tied
from threadcrew.automation.extraction import SavedRecipe
from threadcrew.automation.recipes import Recipes
from threadcrew.conversation.events import ApprovalRequested, InputRequested, Rating
from threadcrew.crew.crew import Crew
from threadcrew.engine.log import Log
from threadcrew.errors import InvalidInput, NotFound, ThreadcrewError
from threadcrew.inbound.reception import Reception
from threadcrew.store.interface import Store
from threadcrew.teams.people import Person
from threadcrew_bots.actions import Action, OnAHandoff
from threadcrew_bots.handlers import editing
from threadcrew_bots.handlers.staff import StaffHandler
from threadcrew_bots.handlers.work import ShowWork
from threadcrew_bots.incoming import Click
from threadcrew_bots.outgoing import Form, FormField
from threadcrew_bots.platform import Platform
from threadcrew_bots.presenter.ledger import ledger_shown_in
from threadcrew_bots.presenter.markdown import literal, one_line

FORM_SECONDS = 1.0
"""How long a form waits for a recipe's replay. Slack wants its answer within three seconds."""
_WORDS = "words"
_THANKS = {
    "good": "Thank you. Your rating is saved.",
    "bad": "Thank you. Agents do not see ratings, so reply in the thread to have it put right.",
}


@dataclass(frozen=True)
class ClickHandler:
    crew: Crew
    platform: Platform
    reception: Reception
    log: Log
    recipes: Recipes
    store: Store
    staff: StaffHandler
    _late: set[asyncio.Task[None]] = field(default_factory=set, init=False)

    async def handle(self, click: Click) -> Form | str | None:
        try:
            action = Action.read(click.value)
            if action.verb == "notes":  # Unlike the work, they may hold more than this thread's.
                await self.platform.person(click.origin)
            if action.verb in ("work", "notes"):
                await self.store.conversation(action.conversation)
                self._later(ShowWork(self.store, self.platform, action, click.origin).show())
                return None
            person = tied(self.crew.settings, await self.platform.person(click.origin))
            if action.verb in get_args(OnAHandoff):
                return await self.staff.click(action, click, person)
            if action.verb == "stop":
                return await self._stop(action, person)
            if action.verb == "save":
                return await self._save(action, person, click)
            if action.verb in ("good", "bad"):
                return await self._rate(action, person, click)
            if action.verb in ("approve", "rest", "deny"):
                await self.crew.decide(
                    action.conversation,
                    action.target,
                    "deny" if action.verb == "deny" else "approve",
                    by=person,
                    rest_of_run=action.verb == "rest",
                )
                return None
            is_denial = action.verb == "revise"
            waiting = await self.reception.waiting(
                action.conversation, action.target, by=person, deny=is_denial
            )
            if isinstance(waiting, InputRequested):
                return await self._answer(waiting, action, person, click)
            if is_denial:
                return await self._ask_for_changes(action, person, click)
            return await self._edit(waiting, action, person, click)
        except NotFound:
            return "This conversation has been deleted. Ask again to start a new one."
        except ThreadcrewError as error:
            return str(error)

    async def _stop(self, action: Action, person: Person) -> str | None:
        is_this_run = str((await self.log.state(action.conversation)).runs) == action.target
        if is_this_run and await self.crew.stop(action.conversation, by=person):
            return None
        return "That run is already over."

    async def _rate(self, action: Action, person: Person, click: Click) -> Form | None:
        """A thumb down counts at once, whether or not the form comes back."""
        id, comment = action.conversation, (click.fields or {}).get(_WORDS, "")
        await self.store.conversation(id)
        await ledger_shown_in(click.origin.place, self.store.records, self.platform.name, id)
        rating: Rating = "good" if action.verb == "good" else "bad"
        await self.reception.rate(id, int(action.target), rating, comment, person)
        if rating == "bad" and click.fields is None:
            return _one_box(click, "What was wrong?", "This goes to the bot's operator.")
        if not click.origin.is_overheard:
            self._later(self._tell(click, _THANKS[rating]))
        return None

    async def _save(self, action: Action, person: Person, click: Click) -> Form | None:
        run = int(action.target)
        if click.fields is None:
            await self.recipes.draft(action.conversation, by=person, run=run)
            return _one_box(click, "Save as a recipe", "Its name. It will run without asking.")
        name = click.fields.get(_WORDS, "")
        saving = asyncio.create_task(
            self.recipes.save(action.conversation, name, by=person, run=run)
        )
        await asyncio.wait([saving], timeout=FORM_SECONDS)
        if saving.done():
            await self._tell(click, self._saved(saving.result()))
        else:
            self._later(self._tell_later(click, saving))
        return None

    def _later(self, work: Coroutine[Any, Any, None]) -> None:
        """For what may take longer than a platform waits for the answer to a click."""
        self._late.add(task := asyncio.create_task(work))
        task.add_done_callback(self._late.discard)

    async def _tell_later(self, click: Click, saving: Awaitable[SavedRecipe]) -> None:
        await self._tell(click, "The recipe is being tried out. I will say whether it is saved.")
        try:
            await self._tell(click, self._saved(await saving))
        except ThreadcrewError as error:
            await self._tell(click, literal(str(error)))

    def _saved(self, saved: SavedRecipe) -> str:
        name, command = saved.recipe.name, self.platform.command
        inputs = literal("; ".join(saved.inputs) or "none")
        return (
            f"Saved `{name}`. Inputs: {inputs}. Run it with `{command} run {name}`, or by the "
            f"clock with `{command} schedule every Monday at 9am run {name}`. {saved.proof}"
        ).strip()

    async def _tell(self, click: Click, text: str) -> None:
        with suppress(ThreadcrewError):  # What is done is done, whether or not that can be said.
            await self.platform.whisper(click.origin, text)

    async def _answer(
        self, asked: InputRequested, action: Action, person: Person, click: Click
    ) -> Form | None:
        if action.verb == "write" and click.fields is None:
            if asked.kind == "question":
                return _one_box(click, "Answer the team", one_line(asked.text, 45))
            return _one_box(click, "Ask for changes", "What should change?")
        in_own_words = (asked.kind, action.verb) == ("question", "write")
        choice = None if in_own_words else dict(enumerate(asked.choices)).get(action.choice)
        text = (click.fields or {}).get(_WORDS)
        await self.crew.answer(action.conversation, action.target, choice, by=person, text=text)
        return None

    async def _ask_for_changes(self, action: Action, person: Person, click: Click) -> Form | None:
        if click.fields is None:
            return _one_box(click, "Ask for changes", "What should change?")
        if not (reason := click.fields.get(_WORDS, "").strip()):
            raise InvalidInput("Write what should change. To end the run instead, use Deny.")
        await self.crew.decide(action.conversation, action.target, "deny", by=person, reason=reason)
        return None

    async def _edit(
        self, card: ApprovalRequested, action: Action, person: Person, click: Click
    ) -> Form | None:
        if card.proposal is None:
            raise InvalidInput("A tool call cannot be edited. Use Ask for changes.")
        if click.fields is None:
            fields = editing.fields(self.platform, card.proposal)
            return Form(value=click.value, title="Edit the code", submit="Run this", fields=fields)
        code = editing.edited(self.platform, card.proposal, click.fields)
        await self.crew.decide(action.conversation, action.target, "approve", by=person, code=code)
        return None


def _one_box(click: Click, title: str, label: str) -> Form:
    fields = (FormField(name=_WORDS, label=label),)
    return Form(value=click.value, title=title, submit="Send", fields=fields)
