"""Gathers a stream's chunks into one Completion."""

import re
import secrets
from dataclasses import dataclass

from threadcrew.models.endpoint import Endpoint
from threadcrew.models.interface import Completion, ModelRequest, ToolCall, Usage
from threadcrew.models.transport import CallPart, Chunk, Counts

MAX_REPLY_CHARACTERS = 500_000
CHARACTERS_PER_TOKEN = 3  # On the low side, so that an estimate errs towards the cap.
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: str = ""


class CompletionBuilder:
    def __init__(self, endpoint: Endpoint, request: ModelRequest) -> None:
        self._endpoint = endpoint
        self._request = request
        self._text = ""
        self._has_surrogates = False
        self._reasoning = ""
        self._calls: list[_Call] = []
        self._call_at: dict[int | None, _Call] = {}
        self._size = 0
        self._counts = Counts()
        self.finish_reason = ""

    @property
    def text(self) -> str:
        return _whole_characters(self._text) if self._has_surrogates else self._text

    @property
    def has_begun(self) -> bool:
        return self._size > 0

    @property
    def is_full(self) -> bool:
        return self._size > MAX_REPLY_CHARACTERS

    def add(self, chunk: Chunk) -> bool:
        """Returns whether the text has grown."""
        self._counts = chunk.counts or self._counts
        self.finish_reason = chunk.finish_reason or self.finish_reason
        if chunk.reasoning:
            self._reasoning += self._admit(chunk.reasoning)
        text = self._admit(chunk.text)
        self._text += text
        self._has_surrogates |= bool(_SURROGATE.search(text))
        for part in chunk.calls:
            call = self._call_of(part)
            call.id = call.id or self._admit(part.id)
            call.name = call.name or self._admit(part.name)
            call.arguments += self._admit(part.arguments)
        return bool(text)

    def completion(self) -> Completion:
        truncated = self.is_full or self.finish_reason == "length"
        calls = self._calls
        return Completion(
            text=self.text,
            reasoning=_whole_characters(self._reasoning),
            tool_calls=_tool_calls(calls[:-1] if truncated else calls),  # The last may be half.
            truncated=truncated,
            model=self._endpoint.name,
            usage=self._counted(),
        )

    def _call_of(self, part: CallPart) -> _Call:
        """Some servers give every call the same position, or none, and only the ID differs."""
        call = self._call_at.get(part.position)
        if call is None or (part.name and part.id and call.id not in ("", part.id)):
            call = self._call_at[part.position] = _Call()
            self._calls.append(call)
            self._size += 1  # So that empty calls cannot come without end.
        return call

    def _admit(self, piece: str) -> str:
        room = max(MAX_REPLY_CHARACTERS - self._size, 0)
        self._size += len(piece)
        return piece[:room]

    def _counted(self) -> Usage:
        prompt = self._counts.prompt or _estimate(
            len(self._request.model_dump_json(exclude_defaults=True))
        )
        completion = self._counts.completion or _estimate(self._size)
        usd = self._cost(self._counts._replace(prompt=prompt, completion=completion))
        return Usage(prompt_tokens=prompt, completion_tokens=completion, usd=usd)

    def _cost(self, counts: Counts) -> float | None:
        if self._endpoint.is_local:
            return 0.0
        return counts.usd if counts.usd > 0 else self._endpoint.transport.cost(counts)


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
