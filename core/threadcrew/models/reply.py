"""Gathers a stream's chunks into one Completion."""

import secrets
from dataclasses import dataclass
from typing import Any

from threadcrew.models.endpoint import Endpoint
from threadcrew.models.interface import Completion, ModelRequest, ToolCall, Usage
from threadcrew.models.litellm_import import load_litellm

MAX_REPLY_CHARACTERS = 500_000
CHARACTERS_PER_TOKEN = 3  # On the low side, so that an estimate errs towards the cap.


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: str = ""


class Reply:
    def __init__(self, endpoint: Endpoint, request: ModelRequest) -> None:
        self._endpoint = endpoint
        self._request = request
        self._text = ""
        self._reasoning = ""
        self._calls: dict[int, _Call] = {}
        self._size = 0
        self._usage: Any = None
        self.finish_reason: str | None = None

    @property
    def text(self) -> str:
        return _whole_characters(self._text)

    @property
    def has_begun(self) -> bool:
        return self._size > 0

    @property
    def is_full(self) -> bool:
        return self._size > MAX_REPLY_CHARACTERS

    def add(self, chunk: Any) -> bool:
        """Returns whether the text has grown."""
        self._usage = getattr(chunk, "usage", None) or self._usage
        if not chunk.choices:
            return False
        choice = chunk.choices[0]
        self.finish_reason = choice.finish_reason or self.finish_reason
        self._reasoning += self._admit(getattr(choice.delta, "reasoning_content", None))
        text = self._admit(choice.delta.content)
        self._text += text
        for part in choice.delta.tool_calls or ():
            call = self._calls.setdefault(part.index, _Call())
            call.id = call.id or self._admit(part.id)
            call.name = call.name or self._admit(part.function.name)
            call.arguments += self._admit(part.function.arguments)
        return bool(text)

    def completion(self) -> Completion:
        truncated = self.is_full or self.finish_reason == "length"
        calls = list(self._calls.values())
        return Completion(
            text=self.text,
            reasoning=_whole_characters(self._reasoning),
            tool_calls=_tool_calls(calls[:-1] if truncated else calls),  # The last may be half.
            truncated=truncated,
            model=self._endpoint.name,
            usage=self._counted(),
        )

    def _admit(self, piece: str | None) -> str:
        room = max(MAX_REPLY_CHARACTERS - self._size, 0)
        self._size += len(piece or "")
        return (piece or "")[:room]

    def _counted(self) -> Usage:
        prompt_size = len(self._request.model_dump_json(exclude_defaults=True))
        prompt = getattr(self._usage, "prompt_tokens", 0) or _estimate(prompt_size)
        completion = getattr(self._usage, "completion_tokens", 0) or _estimate(self._size)
        usd = self._cost(prompt, completion)
        return Usage(prompt_tokens=prompt, completion_tokens=completion, usd=usd)

    def _cost(self, prompt: int, completion: int) -> float | None:
        if self._endpoint.is_local:
            return 0.0
        # litellm's figure, or the provider's own, allows for cached tokens. Unknown is 0 to it.
        reported = getattr(self._usage, "cost", None)
        if isinstance(reported, int | float) and reported > 0:
            return float(reported)
        if not self._endpoint.is_priced:
            return None
        costs = load_litellm().cost_per_token(self._endpoint.litellm_name, prompt, completion)
        return float(sum(costs))


def _estimate(characters: int) -> int:
    return characters // CHARACTERS_PER_TOKEN + 1


def _tool_calls(calls: list[_Call]) -> tuple[ToolCall, ...]:
    """Some servers give no IDs, or the same one to every call."""
    by_id: dict[str, ToolCall] = {}
    for call in calls:
        call_id = call.id if call.id and call.id not in by_id else f"call_{secrets.token_hex(8)}"
        arguments = _whole_characters(call.arguments) or "{}"
        by_id[call_id] = ToolCall(id=call_id, name=call.name, arguments=arguments)
    return tuple(by_id.values())


def _whole_characters(text: str) -> str:
    """A chunk may end in half a surrogate pair, which could not be stored as UTF-8."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
