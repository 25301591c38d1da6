"""Carries out the action that an agent called, or puts it before a person."""

import time
from collections.abc import Sequence

from threadcrew.agent import actions
from threadcrew.agent.prompts.window import result_limit
from threadcrew.conversation import events as ev
from threadcrew.conversation.steps import AskPerson
from threadcrew.effects import cards, file_actions
from threadcrew.effects.asking import room_for
from threadcrew.effects.context import Context
from threadcrew.effects.repositories import fetch_repository
from threadcrew.effects.skills import use_skill
from threadcrew.errors import InvalidInput, NotAllowed, NotFound, SetupError
from threadcrew.languages import as_argument
from threadcrew.sandbox.names import unused_name
from threadcrew.text import clip

MAX_TITLE_CHARACTERS = 100


async def act(context: Context) -> Sequence[ev.Event]:
    """Doing it twice does no harm, so it needs no event to start it."""
    call, agent, began = context.run.action, context.run.speaker, time.monotonic()
    assert call
    try:
        match action := actions.parse_action(call):
            case actions.RunCode():
                title = " ".join(action.title.split())[:MAX_TITLE_CHARACTERS]
                return await cards.ask_about_code(context, await _step(context, action), title)
            case actions.AskPerson(question=question, choices=choices):
                asking = AskPerson("question", question, tuple(dict.fromkeys(choices)))
                said = ev.Message(role="agent", author=agent.name, text=question)
                return [said, *await cards.ask_person(context, asking)]
            case (
                actions.SetSchedule()
                | actions.HandOver()
                | actions.CallStaff()
                | actions.Remember()
            ):
                return await _delegated(context, call.name, action)
            case actions.UseSkill():
                return [await use_skill(context, action)]
            case actions.FetchRepository():
                return [await fetch_repository(context, action)]
            case actions.ReadFile():
                limit = result_limit((await room_for(context, agent)).prompt)
                done = await file_actions.read(context, action, limit)
            case actions.WriteFile():
                done = await file_actions.write(context, action)
            case actions.EditFile():
                done = await file_actions.edit(context, action)
            case actions.Deliver():
                done = file_actions.deliver(context, action)
        facts = vars(done)
    except InvalidInput as error:
        facts = {"summary": clip(str(error), 2000), "failed": True}
        facts["seconds"] = time.monotonic() - began  # A recipe's replay may have failed slowly.
    return [ev.ActionFinished(author=agent.name, name=call.name, call_id=call.id, **facts)]


async def _delegated(context: Context, name: str, action: actions.Action) -> Sequence[ev.Event]:
    """A refusal is for the agent to read, and does not end its run."""
    try:
        return await context.services.actions[name](context, action)
    except (NotAllowed, NotFound, SetupError) as refusal:
        raise InvalidInput(str(refusal)) from None


async def _step(context: Context, action: actions.RunCode) -> ev.Proposal:
    languages = context.equipment.languages
    language = languages.labelled(action.language.strip())
    if language is None or language.needs:
        languages = await context.installed_languages()
    if language is None or not languages.can_run(language):
        names = dict.fromkeys(each.name for each in languages.all if languages.can_run(each))
        raise InvalidInput(
            f"{action.language[:40]!r} cannot be run here. These can: {', '.join(names)}."
        )
    if not action.code.strip():
        raise InvalidInput("The code is empty.")
    workspace = context.state.workspace
    path = unused_name(f"step{language.suffix}", {path.partition("/")[0] for path in workspace})
    file = ev.CodeFile(path=path, language=language.name, code=action.code)
    return ev.Proposal(files=(file,), command=(*language.run, as_argument(path)))
