"""The doctor's trial of the model: a tool call and its result, at the limits that runs use."""

import secrets
from collections.abc import Iterable, Iterator

from threadcrew.agent.prompts.history import told
from threadcrew.agent.replies.reasoning import (
    CUT_OFF_THINKING,
    split_reasoning,
    was_cut_off_thinking,
)
from threadcrew.cli.console import TerminalProgress
from threadcrew.diagnostics import Risky
from threadcrew.effects.asking import reply_tokens
from threadcrew.models.catalogue import retirement_of
from threadcrew.models.choose import ModelsByName, open_model
from threadcrew.models.interface import (
    Completion,
    ModelError,
    ModelRequest,
    PromptMessage,
    ToolSpec,
)
from threadcrew.models.profile import Profile
from threadcrew.settings import Settings
from threadcrew.teams.agents import Agent
from threadcrew.teams.library import TeamLibrary

_TOOL = ToolSpec(
    name="get_ticket",
    description="Gives the number of the person's ticket. Nothing else can, so do not guess it.",
    parameters={"type": "object", "properties": {"desk": {"type": "string"}}},
)
_QUESTION = told("Call get_ticket, and then tell me my ticket's number.")
_ABILITIES = {
    "calls_tools": "Tool calls",
    "sees_images": "Pictures",
    "reasons": "Reasoning",
    "caches": "Caching",
    "is_small": "Small",
}


async def try_model(settings: Settings) -> str | Risky:
    model = open_model(settings, TerminalProgress())
    try:
        problem = await _round_trip(model)
        profile = await model.prepare(None)
    finally:
        await model.close()
    did = "answered" if problem else "answered, called a tool and read its result"
    works = "in steps" if profile.takes_actions else "through fenced code"
    lines = [f"{settings.model} {did}. Agents work {works}.", *_parts(profile)]
    risks = [*filter(None, [problem, *map(retirement_of, _models_in_use(settings))])]
    finding = "\n  ".join([*lines, *risks])
    return Risky(finding) if risks else finding


async def _round_trip(model: ModelsByName) -> str | None:
    """Raises unless the model answers. Returns what is wrong with its use of tools."""
    request = ModelRequest(messages=(_QUESTION,), tools=(_TOOL,), will_be_extended=True)
    reply = await _ask(model, request)
    if not reply.tool_calls:
        if not (await model.prepare(None)).calls_tools:
            return "It did not call a tool that was described to it, so give its agents none."
        return (
            "It did not call the tool that it was asked to. If its server ignores tools, set "
            "THREADCREW_MODEL_CALLS_TOOLS=false."
        )
    ticket = str(1000 + secrets.randbelow(9000))
    messages = (
        _QUESTION,
        PromptMessage(role="assistant", content=reply.text, tool_calls=reply.tool_calls),
        *(PromptMessage(role="tool", content=ticket, tool_call_id=c.id) for c in reply.tool_calls),
    )
    thoughts = (reply.thought,) if reply.thought else ()
    answer = await _ask(
        model, request.model_copy(update={"messages": messages, "thoughts": thoughts})
    )
    if ticket not in answer.text.replace(",", ""):
        return "It called a tool, but its answer did not use the result. Try a stronger model."
    return None


async def _ask(model: ModelsByName, request: ModelRequest) -> Completion:
    limited = request.model_copy(update={"max_tokens": _reply_room(await model.prepare(None))})
    reply = await model.complete(limited, lambda text: None)
    if was_cut_off_thinking(reply):
        raise ModelError(f"{reply.model} gave no answer. {CUT_OFF_THINKING}")
    if not (reply.tool_calls or split_reasoning(reply.text)[0].strip()):
        raise ModelError(f"{reply.model} gave an empty reply. Try again, or choose another model.")
    return reply


def _reply_room(profile: Profile) -> int:
    return reply_tokens(Agent(name="Doctor"), profile)


def _parts(profile: Profile) -> Iterator[str]:
    sources, room = profile.sources, _reply_room(profile)
    yield f"Window: {profile.window:,} tokens ({sources['window']})"
    own_choice = "a share of the window" if room == profile.window // 4 else "the default"
    source = sources["max_reply"] if room == profile.max_reply else own_choice
    yield f"Reply: up to {room:,} tokens ({source})"
    for name, label in _ABILITIES.items():
        yield f"{label}: {'yes' if getattr(profile, name) else 'no'} ({sources[name]})"


def _models_in_use(settings: Settings) -> Iterable[str]:
    names = [settings.model]
    for team in TeamLibrary(settings.teams_dir).listing().teams:
        for agent in (agent for each in team.with_subteams() for agent in each.agents):
            names += [agent.model, *agent.fallback_models]
    return dict.fromkeys(filter(None, names))
