"""A scripted model, for testing teams without a provider."""

import asyncio
import inspect
import itertools
import json
import re
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from threadcrew.agent.prompts.window import BYTES_PER_TOKEN, tokens_in
from threadcrew.models.interface import (
    Completion,
    ModelError,
    ModelRequest,
    PromptTooLong,
    ToolCall,
    Usage,
)
from threadcrew.models.profile import Profile

__all__ = [
    "Completion",
    "ModelError",
    "ModelRequest",
    "PromptTooLong",
    "ScriptedModel",
    "Usage",
    "tool_call",
]

_Fixed = str | Completion | ModelError
ScriptedReply = _Fixed | Callable[[ModelRequest], _Fixed | Awaitable[_Fixed]]

_call_numbers = itertools.count(1)


def tool_call(name: str, /, **arguments: Any) -> Completion:
    """A reply that calls one tool."""
    call = ToolCall(id=f"call_{next(_call_numbers)}", name=name, arguments=json.dumps(arguments))
    return Completion(text="", tool_calls=(call,))


class ScriptedModel:
    """Gives its replies in order, whichever agent asks.

    A reply is text, a Completion, a ModelError to raise, or a function of the request that
    returns one of those. `requests` holds what was asked, and `unused` what was never needed.
    With `actions`, it stands for a model that works in steps: `tool_call("run_code", code=...)`.
    """

    def __init__(
        self,
        *replies: ScriptedReply,
        context_window: int = 32_000,
        seconds_per_word: float = 0,
        actions: bool = False,
    ) -> None:
        self.unused = deque(replies)
        self.requests: list[ModelRequest] = []
        self._profile = Profile.of(context_window)
        if actions:
            self._profile = Profile(window=context_window, takes_actions=True, sees_images=True)
        self._seconds_per_word = seconds_per_word

    async def prepare(self, model: str | None) -> Profile:
        return self._profile

    async def complete(self, request: ModelRequest, on_text: Callable[[str], None]) -> Completion:
        self.requests.append(request)
        prompt_tokens = tokens_in(request.messages)
        if prompt_tokens > self._profile.window:
            raise PromptTooLong(f"The prompt is over {self._profile.window} tokens.")
        if not self.unused:
            raise ModelError(f"The script has no reply for request {len(self.requests)}.")
        scripted = self.unused.popleft()
        given = scripted(request) if callable(scripted) else scripted
        reply = await given if inspect.isawaitable(given) else given
        if isinstance(reply, ModelError):
            raise reply
        completion = Completion(text=reply) if isinstance(reply, str) else reply
        for word in re.finditer(r"\S+", completion.text):
            on_text(completion.text[: word.end()])
            await asyncio.sleep(self._seconds_per_word)
        if completion.usage.tokens:
            return completion
        written = len(completion.text) // BYTES_PER_TOKEN
        usage = Usage(prompt_tokens=prompt_tokens, completion_tokens=written)
        return completion.model_copy(update={"usage": usage})

    async def close(self) -> None:
        """There is nothing to release."""
