"""Which of an agent's models is asked, and for how long each is waited for."""

import time
from collections import deque
from collections.abc import Awaitable, Callable

from threadcrew.effects.context import Context
from threadcrew.models.caller import current_caller
from threadcrew.models.interface import Completion, ModelError, PromptTooLong
from threadcrew.models.patience import LONGEST_WAIT, StillBusy
from threadcrew.teams.agents import Agent

FIRST_PATIENCE = 2.0
"""Seconds to wait for a model while another is still to be tried. It doubles with each round."""


async def first_answer(
    context: Context, agent: Agent, ask: Callable[[str | None], Awaitable[Completion]]
) -> Completion:
    """Goes round those that are only busy, until one answers or the run is nearly out of time."""
    caller, caps = current_caller(), context.caps
    end = time.monotonic() + caps.seconds_left - caps.seconds_kept_back
    line = deque((model, FIRST_PATIENCE) for model in (agent.model, *agent.fallback_models))
    failures: dict[str | None, ModelError] = {}
    while line:
        model, patience = line.popleft()
        caller.deadline = min(time.monotonic() + patience, end) if line else end
        try:
            return await ask(model)
        except ModelError as error:
            failures[model] = error
            if isinstance(error, StillBusy) and caller.deadline < end:
                line.append((model, min(2 * patience, 2 * LONGEST_WAIT)))
    last = [*failures.values()][-1]
    if len(failures) == 1 or isinstance(last, PromptTooLong):
        raise last
    raise ModelError(f"Every model of {agent.name} failed. {' '.join(map(str, failures.values()))}")
