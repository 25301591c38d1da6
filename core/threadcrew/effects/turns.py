"""An agent's turn, and the smaller model calls around it."""

from collections.abc import Sequence
from dataclasses import replace

from threadcrew.agent.prompts.data import as_data
from threadcrew.agent.prompts.history import Entry, told
from threadcrew.agent.prompts.roles import cue_for, describe, system_message
from threadcrew.agent.prompts.window import BYTES_PER_TOKEN, Window
from threadcrew.agent.replies.fences import fenced, split_fences
from threadcrew.agent.replies.python_source import is_program
from threadcrew.agent.replies.reading import Reading, keywords_of, read_reply, spoken_part
from threadcrew.agent.replies.signals import read_speaker
from threadcrew.conversation import events as ev
from threadcrew.conversation.fold import fold
from threadcrew.conversation.state import Run, State
from threadcrew.conversation.steps import ChooseSpeaker, Explain, Speak
from threadcrew.effects.asking import Call, room_for
from threadcrew.effects.context import Context, Effect
from threadcrew.effects.drafts import live_reply
from threadcrew.models.interface import Completion, PromptMessage, PromptTooLong
from threadcrew.teams.agents import Agent

_ASIDE_TOKENS = 1024
_FEW_SENTENCES = 150  # Tokens. A small model rambles on to whatever limit it has.
_HOT, _HOTTEST = 0.8, 1.0


async def speak(context: Context, step: Speak) -> Effect:
    agent, run = step.agent, context.run
    tools = tuple(
        each.spec for each in (await context.services.toolbox.resolve(agent.tools)).values()
    )
    room = await room_for(context, agent, tools)
    system = system_message(agent, run, context.equipment, small_model=room.small_model)
    cue = cue_for(agent, context.state)
    window = Window(context.state, room.prompt, system, agent.name, cue, has_tools=bool(tools))
    if run.last_purpose != "summarise" and (overflow := window.overflow()):
        return _summarise(context, agent, overflow, room.prompt)

    # A model that copies a failed reply will do so for as long as that reply is in its prompt.
    afresh = run.cannot_repair and context.state.is_retry(agent.name)
    messages = run.first_prompt if afresh else window.messages()
    temperature = _temperature(agent, run, afresh=afresh, small_model=room.small_model)
    call = Call(
        context, agent, "speak", messages, room.reply, temperature, tools, agent.output_schema
    )
    started = call.started(step.why)

    async def perform() -> Sequence[ev.Event]:
        try:
            with live_reply(context, agent) as on_text:
                completion, turn = await call.make(on_text)
        except PromptTooLong:
            return [ev.TurnFinished(agent=agent.name, purpose="speak", setback="too_long")]
        reading = await _read(context, completion, agent, fold([started], context.state))
        return await _record(context, turn, reading)

    return Effect(started, perform)


def _temperature(agent: Agent, run: Run, *, afresh: bool, small_model: bool) -> float | None:
    """Hotter where the same prompt would bring the same reply."""
    repeats = sum(turn.setback in ("repeated", "empty") for turn in run.setbacks)
    if not (repeats or afresh):
        return agent.temperature
    if agent.temperature is None and not small_model:
        return _HOTTEST  # It is at its provider's default, which is often that already.
    return max(_HOTTEST if repeats > 1 else _HOT, agent.temperature or 0)


async def _read(context: Context, completion: Completion, agent: Agent, state: State) -> Reading:
    """The sandbox is asked what it has only when that matters, so a plain answer needs none."""
    equipment = context.equipment
    reading = read_reply(completion, agent, state, equipment)
    files = reading.proposal.files if reading.proposal else ()
    if not any((language := equipment.languages.of(f.path)) and language.needs for f in files):
        return reading
    equipment = replace(equipment, languages=await context.installed_languages())
    return read_reply(completion, agent, state, equipment)


async def _record(context: Context, turn: ev.TurnFinished, reading: Reading) -> list[ev.Event]:
    facts = {
        name: value for name, value in vars(reading).items() if name in type(turn).model_fields
    }
    events: list[ev.Event] = [turn.model_copy(update=facts)]
    # A question is part of the conversation too, so the agent's later prompts hold it.
    if text := "\n\n".join(filter(None, [reading.text, reading.question])):
        events.append(ev.Message(role="agent", author=turn.agent, text=text))
    if reading.notice:
        events.append(reading.notice)
    if reading.documents:
        files = await context.save({file.path: file.code.encode() for file in reading.documents})
        events.append(ev.FilesWritten(author=turn.agent, files=files))
    return events


def replay(turn: ev.TurnFinished) -> list[ev.Event]:
    """The code is said too, so that an agent who repairs it finds it in its own history."""
    if turn.proposal is None:
        return [turn]
    blocks = (f"{file.path}\n{fenced(file.code, file.language)}" for file in turn.proposal.files)
    return [turn, ev.Message(role="agent", author=turn.agent, text="\n\n".join(blocks))]


async def explain(context: Context, step: Explain) -> Effect:
    agent, run = step.agent, context.run
    cue = "Tell the person the result in one or two sentences. Do not write code."
    if run.needs:
        cue = "Write short usage notes: what it needs, and how to run it. Do not repeat the code."
    room = await room_for(context, agent)
    system = system_message(agent, run, context.equipment, small_model=room.small_model)
    window = Window(context.state, room.prompt, system, agent.name, cue)
    limit = min(room.reply, _FEW_SENTENCES if room.small_model else _ASIDE_TOKENS)
    call = Call(context, agent, "explain", window.messages(), limit, agent.temperature)

    async def perform() -> Sequence[ev.Event]:
        with live_reply(context, agent) as on_text:
            turn = await call.make_or_do_without(on_text)
        text, _ = spoken_part(turn.reply, agent, keywords_of(run.team))
        if not run.needs:
            # Nothing here is run, and code that is shown without a card would only mislead.
            text = "" if is_program(text) else split_fences(text)[1].strip()
        return [turn, ev.Message(role="agent", author=agent.name, text=text)] if text else [turn]

    return Effect(call.started(), perform)


async def choose_speaker(context: Context, step: ChooseSpeaker) -> Effect:
    team = context.run.frame.team
    selector = team.supervisor or Agent(name="Selector")
    roster = [describe(each) for each in team.speakers if each.name in step.candidates]
    system = "\n".join(["You choose who speaks next in this team:", *roster])
    cue = f"Who should speak next: {' or '.join(step.candidates)}? Reply with the name only."
    room = await room_for(context, selector)
    messages = Window(context.state, room.prompt, system, cue=cue).messages()
    call = Call(context, selector, "select", messages, min(room.reply, _ASIDE_TOKENS), 0)

    async def perform() -> Sequence[ev.Event]:
        turn = await call.make_or_do_without()
        if name := read_speaker(turn.reply, step.candidates):
            return [turn, ev.SpeakerChosen(name=name, why="a model chose it")]
        return [turn, ev.SpeakerChosen(name=step.fallback, why="next in order: no clear choice")]

    return Effect(call.started(), perform)


def _summarise(context: Context, agent: Agent, entries: list[Entry], tokens: int) -> Effect:
    state = context.state
    lines = [state.summary, *(message.content for each in entries for message in each.messages)]
    text = "\n\n".join(lines)
    characters_per_token = BYTES_PER_TOKEN * len(text) / len(text.encode())
    transcript = as_data("conversation", text, int(tokens * characters_per_token * 0.75))
    request = "Summarise this conversation briefly. Keep decisions, facts, names and open problems."
    messages = (PromptMessage(role="system", content=request), told(transcript))
    limit = min(_ASIDE_TOKENS, max(tokens // 8, 1), context.caps.tokens_left)
    call = Call(context, agent, "summarise", messages, limit, 0)
    covers = min(entries[-1].index + 1, len(state.history))

    async def perform() -> Sequence[ev.Event]:
        turn = await call.make_or_do_without()
        # With no summary the history stays, and the window trims it for this turn.
        return (
            [turn, ev.HistorySummarised(covers=covers, text=turn.reply)] if turn.reply else [turn]
        )

    return Effect(call.started(), perform)
