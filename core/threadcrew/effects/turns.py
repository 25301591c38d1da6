"""An agent's turn: its prompt, its reply, and the events that record what was read from it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from threadcrew.agent.actions import offered_to
from threadcrew.agent.prompts import roles, steps
from threadcrew.agent.prompts.data import as_data
from threadcrew.agent.prompts.history import Reader
from threadcrew.agent.prompts.window import Window, result_limit, tokens_in
from threadcrew.agent.replies.equipment import Equipment
from threadcrew.agent.replies.facts import Reading, Terms
from threadcrew.agent.replies.fences import fenced
from threadcrew.agent.replies.reading import read_reply, sent_back
from threadcrew.conversation import events as ev
from threadcrew.conversation.fold import fold, with_inbox_heard
from threadcrew.conversation.state import Run, State
from threadcrew.effects.asides import summarise
from threadcrew.effects.asking import Call, Room, profile_of, room_for, with_thinking
from threadcrew.effects.closing import diff_so_far
from threadcrew.effects.context import Context, Effect
from threadcrew.effects.drafts import live_reply
from threadcrew.effects.tracing import untraced
from threadcrew.errors import InvalidInput
from threadcrew.files.workspace import check_room
from threadcrew.models.interface import Completion, ModelError, PromptTooLong, ToolSpec
from threadcrew.sandbox.names import unused_name
from threadcrew.teams.agents import Agent

_FEW_SENTENCES = 150  # Tokens. A small model rambles on to whatever limit it has.
_HOT, _HOTTEST = 0.8, 1.0


@dataclass(frozen=True)
class _Setting:
    """What an agent's prompt is built from. It is the same at each of its turns in a run."""

    tools: tuple[ToolSpec, ...]
    room: Room
    window: Window
    equipment: Equipment


async def speak(context: Context, agent: Agent, why: str) -> Effect:
    run, setting = context.run, await _setting(context, agent)
    room, window = setting.room, setting.window
    actions = window.reader.actions
    cues = [
        await _changes_to_review(context, agent, room),
        roles.cue_for(agent, context.state, actions),
    ]
    at_limit = None
    if agent.name in run.acting or (run.floor == agent.name and run.calls_are_steps):
        at_limit = context.caps.nearly_reached(tokens_in(window.messages()))
        cues.append(
            steps.last_turn(agent) if at_limit else steps.steps_left(context.caps.steps_left)
        )
    window = replace(window, cue="\n".join(filter(None, cues)))
    if run.last_purpose != "summarise" and not at_limit and (overflow := window.overflow()):
        return summarise(context, agent, overflow, room)
    # A small model that copies a failed reply will do so for as long as that is in its prompt.
    afresh = room.profile.is_small and run.cannot_repair and context.state.is_retry(agent.name)
    messages = run.first_prompt if afresh else window.messages()
    temperature = _temperature(agent, run, afresh=afresh, is_small=room.profile.is_small)
    call = Call(
        context,
        agent,
        "speak",
        messages,
        room.reply,
        temperature,
        setting.tools,
        agent.output_schema,
        thoughts=() if afresh else window.thoughts(),
    )
    started = call.started(why)
    terms = Terms(
        setting.equipment, actions, context.caps.steps_left, at_limit.reason if at_limit else None
    )

    async def perform() -> Sequence[ev.Event]:
        try:
            with live_reply(context, agent) as on_text:
                completion, turn = await call.make(on_text)
        except PromptTooLong:
            return [ev.TurnFinished(agent=agent.name, purpose="speak", setback="too_long")]
        state = fold([started], context.state)
        reading = await _read(context, completion, agent, state, terms)
        if _is_traced(context, agent, reading, turn) and (
            figures := await untraced(state, reading.text)
        ):
            reading = sent_back(agent, figures)
        return await _record(context, state, turn, reading)

    return Effect(started, perform)


async def explain(context: Context, agent: Agent) -> Effect:
    """The run can do without this turn, so a model's failure here does not fail it."""
    run, setting = context.run, await _setting(context, agent)
    room, is_small = setting.room, setting.room.profile.is_small
    may_go_on = not (is_small or run.needs)
    window = replace(setting.window, cue=roles.cue_after_a_program(run, may_go_on=may_go_on))
    limit = min(room.reply, with_thinking(_FEW_SENTENCES, room.profile)) if is_small else room.reply
    call = Call(
        context,
        agent,
        "explain",
        window.messages(),
        limit,
        agent.temperature,
        setting.tools,
        thoughts=window.thoughts(),
    )
    terms = Terms(context.equipment, window.reader.actions, context.caps.steps_left)
    terms = replace(terms, after_a_program=True, may_go_on=may_go_on)

    async def perform() -> Sequence[ev.Event]:
        try:
            with live_reply(context, agent) as on_text:
                completion, turn = await call.make(on_text)
        except ModelError as error:
            return [call.did_without(error)]
        reading = await _read(context, completion, agent, context.state, terms)
        if reading.proposal or reading.tool_calls:
            turn = turn.model_copy(update={"purpose": "speak"})
        return await _record(context, context.state, turn, reading)

    return Effect(call.started(), perform)


def replay(turn: ev.TurnFinished) -> list[ev.Event]:
    """The code is said too, so that an agent who repairs it finds it in its own history."""
    if turn.proposal is None:
        return [turn]
    blocks = (f"{file.path}\n{fenced(file.code, file.language)}" for file in turn.proposal.files)
    return [turn, ev.Message(role="agent", author=turn.agent, text="\n\n".join(blocks))]


async def _setting(context: Context, agent: Agent) -> _Setting:
    heard = replace(context, state=with_inbox_heard(context.state))
    run, equipment, profile = heard.run, heard.equipment, await profile_of(context, agent)
    own = await context.services.toolbox.resolve(agent.tools)
    actions = offered_to(agent, own) if profile.takes_actions and run.offers_actions else ()
    tools = (*actions, *(each.spec for each in own.values()))
    room = await room_for(context, agent, tools)
    names = frozenset(each.name for each in actions)
    system = roles.system_message(agent, run, equipment, names, is_small=profile.is_small)
    reader = Reader(agent.name, bool(tools), names, profile.sees_images)
    return _Setting(tools, room, Window(context.state, room.prompt, system, reader), equipment)


async def _changes_to_review(context: Context, agent: Agent, room: Room) -> str:
    if not agent.is_critic or context.run.floor or room.profile.is_small:
        return ""
    diff = await diff_so_far(context)
    return diff and as_data("all changes to the person's files", diff, result_limit(room.prompt))


def _temperature(agent: Agent, run: Run, *, afresh: bool, is_small: bool) -> float | None:
    """Hotter where the same prompt would bring the same reply."""
    repeats = sum(turn.setback in ("repeated", "empty") for turn in run.setbacks)
    if not (repeats or afresh):
        return agent.temperature
    if agent.temperature is None and not is_small:
        return _HOTTEST  # It is at its provider's default, which is often that already.
    return max(_HOTTEST if repeats > 1 else _HOT, agent.temperature or 0)


async def _read(
    context: Context, completion: Completion, agent: Agent, state: State, terms: Terms
) -> Reading:
    """The sandbox is asked what it has only when that matters, so a plain answer needs none."""
    equipment = terms.equipment
    reading = read_reply(completion, agent, state, terms)
    files = reading.proposal.files if reading.proposal else ()
    if not any((language := equipment.languages.of(f.path)) and language.needs for f in files):
        return reading
    equipment = replace(equipment, languages=await context.installed_languages())
    return read_reply(completion, agent, state, replace(terms, equipment=equipment))


def _is_traced(context: Context, agent: Agent, reading: Reading, turn: ev.TurnFinished) -> bool:
    """Whether it is an answer that could be sent back, with room left to mend it."""
    run = context.run
    if reading.setback or reading.tool_calls or reading.question or agent.is_critic:
        return False
    may_be_sent_back = agent.name in run.acting - run.sent_back
    return may_be_sent_back and not context.caps.nearly_reached(2 * turn.usage.tokens)


async def _record(
    context: Context, state: State, turn: ev.TurnFinished, reading: Reading
) -> list[ev.Event]:
    facts = {
        name: value for name, value in vars(reading).items() if name in type(turn).model_fields
    }
    events: list[ev.Event] = [turn.model_copy(update=facts)]
    # A question is part of the conversation too, so the agent's later prompts hold it.
    if text := "\n\n".join(filter(None, [reading.text, reading.question])):
        events.append(ev.Message(role="agent", author=turn.agent, text=text))
    if reading.notice:
        events.append(reading.notice)
    contents = {file.path: file.code.encode() for file in reading.documents}
    if contents := contents or (
        _last_step(replace(context, state=state)) if reading.submits else {}
    ):
        events.append(ev.FilesWritten(author=turn.agent, files=await context.save(contents)))
    return events


def _last_step(context: Context) -> dict[str, bytes]:
    """A team that was written for one program still gets one, and so do its checks."""
    run, state = context.run, context.state
    if run.step_to_keep and not run.written:
        suffix = PurePosixPath(run.step_to_keep.path).suffix
        stem = context.equipment.step_stem if suffix == ".py" else "main"
        path = unused_name(stem + suffix, state.named)
        contents = {path: run.step_to_keep.code.encode()}
        with suppress(InvalidInput):
            check_room(state.files_to_come, contents, context.capacity)
            return contents
    return {}
