"""The small model calls around agents' turns: choosing a speaker, and summarising."""

from collections.abc import Sequence

from threadcrew.agent.prompts.data import as_data
from threadcrew.agent.prompts.history import Entry, told
from threadcrew.agent.prompts.roles import describe
from threadcrew.agent.prompts.window import BYTES_PER_TOKEN, Window
from threadcrew.agent.replies.signals import read_speaker
from threadcrew.conversation import events as ev
from threadcrew.conversation.steps import ChooseSpeaker
from threadcrew.effects.asking import Call, Room, room_for, with_thinking
from threadcrew.effects.context import Context, Effect
from threadcrew.models.interface import PromptMessage
from threadcrew.teams.agents import Agent

_ASIDE_TOKENS = 1024


async def choose_speaker(context: Context, step: ChooseSpeaker) -> Effect:
    team = context.run.frame.team
    selector = team.supervisor or Agent(name="Selector")
    roster = [describe(each) for each in team.speakers if each.name in step.candidates]
    system = "\n".join(["You choose who speaks next in this team:", *roster])
    cue = f"Who should speak next: {' or '.join(step.candidates)}? Reply with the name only."
    room = await room_for(context, selector)
    messages = Window(context.state, room.prompt, system, cue=cue).messages()
    limit = min(room.reply, with_thinking(_ASIDE_TOKENS, room.profile))
    call = Call(context, selector, "select", messages, limit, 0)

    async def perform() -> Sequence[ev.Event]:
        turn = await call.make_or_do_without()
        if name := read_speaker(turn.reply, step.candidates):
            return [turn, ev.SpeakerChosen(name=name, why="a model chose it")]
        return [turn, ev.SpeakerChosen(name=step.fallback, why="next in order: no clear choice")]

    return Effect(call.started(), perform)


def summarise(context: Context, agent: Agent, entries: list[Entry], room: Room) -> Effect:
    state, tokens = context.state, room.prompt
    lines = [state.summary]
    for message in (message for each in entries for message in each.messages):
        lines += [message.content, *(f"{c.name}({c.arguments})" for c in message.tool_calls)]
    text = "\n\n".join(filter(None, lines))
    characters_per_token = BYTES_PER_TOKEN * len(text) / len(text.encode())
    transcript = as_data("conversation", text, int(tokens * characters_per_token * 0.75))
    request = "Summarise this conversation briefly. Keep decisions, facts, names and open problems."
    messages = (PromptMessage(role="system", content=request), told(transcript))
    limit = with_thinking(min(_ASIDE_TOKENS, max(tokens // 8, 1)), room.profile)
    limit = min(limit, room.profile.window - tokens * 7 // 8, context.caps.tokens_left)
    call = Call(context, agent, "summarise", messages, limit, 0)
    covers = min(entries[-1].end, len(state.history))

    async def perform() -> Sequence[ev.Event]:
        turn = await call.make_or_do_without()
        # With no summary the history stays, and the window trims it for this turn.
        return (
            [turn, ev.HistorySummarised(covers=covers, text=turn.reply)] if turn.reply else [turn]
        )

    return Effect(call.started(), perform)
