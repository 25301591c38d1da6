"""A reply's reasoning in its provider's own form, from the stream to the next request.

A provider may sign reasoning together with all that came before it, and refuse it anywhere else.
So a thought is filed under a digest of the model, the tools, every earlier message and thought,
and the reply itself, and goes back only where the same digest comes up.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from threadcrew.models.endpoint import Endpoint
from threadcrew.models.interface import ModelRequest, Thought

Fields = dict[str, Any]

MAX_THOUGHT_CHARACTERS = 2_000_000
# Anthropic's and Bedrock's, OpenRouter's, and those of OpenAI's Responses API.
_LISTS = ("thinking_blocks", "reasoning_details", "reasoning_items")
_STREAMED = ("thinking", "text", "summary")
_SIGNED = ("signature", "data", "encrypted_content")


def thought_in(delta: Mapping[str, Any]) -> Fields:
    """The fields of a chunk that are to go back on the assistant's message."""
    fields: Fields = {
        name: [dict(part) for part in delta[name]] for name in _LISTS if delta.get(name)
    }
    if own := delta.get("provider_specific_fields"):
        kept = {name: own[name] for name in ("thought_signatures", "phase") if own.get(name)}
        fields |= {"provider_specific_fields": kept} if kept else {}
    return fields


class ThoughtBuilder:
    def __init__(self) -> None:
        self._fields: Fields = {}
        self._size = 0

    def add(self, fields: Fields) -> None:
        self._size += len(json.dumps(fields))
        if self._size > 10 * MAX_THOUGHT_CHARACTERS:  # Each small piece repeats its labels.
            self._fields = {}
            return
        for name, value in fields.items():
            if name in _LISTS:
                for piece in value:
                    _join(self._fields.setdefault(name, []), piece)
            else:
                self._fields[name] = self._fields.get(name, {}) | value

    def fields(self) -> Fields:
        fields = dict(self._fields)
        if "thinking_blocks" in fields:
            fields["thinking_blocks"] = _signed(fields["thinking_blocks"], without="index")
        if "reasoning_items" in fields:
            # OpenAI takes an item with its ID only before the next one with its ID, which is lost.
            fields["reasoning_items"] = _signed(fields["reasoning_items"], without="id")
        return {name: value for name, value in fields.items() if value}


def _join(parts: list[Fields], piece: Fields) -> None:
    """A part's text comes in pieces, and its signature last."""
    last = parts[-1] if parts else {}
    is_same = all(last.get(name) == piece.get(name) for name in ("type", "index"))
    if not last or not is_same or any(last.get(name) for name in _SIGNED):
        parts.append(piece)
        return
    for name, value in piece.items():
        is_more = name in _STREAMED and isinstance(value, str) and isinstance(last.get(name), str)
        last[name] = last[name] + value if is_more else value or last.get(name, value)


def _signed(parts: list[Fields], without: str) -> list[Fields]:
    return [
        {name: value for name, value in part.items() if name != without}
        for part in parts
        if any(part.get(name) for name in _SIGNED)
    ]


class Chain:
    """Follows a request's messages, and finds the thought that belongs to each."""

    def __init__(self, endpoint: Endpoint, request: ModelRequest) -> None:
        tools = [tool.model_dump() for tool in request.tools]
        start = [endpoint.name, endpoint.profile.sees_images, tools, request.output_schema]
        self._digest = hashlib.sha256(json.dumps(start).encode())
        offered = {thought.key: thought.data for thought in request.thoughts}
        self.found: list[Fields] = []
        """For each message, the fields of its thought, if it has one."""
        for message in request.messages:
            key = self._key(message.content, (call.id for call in message.tool_calls))
            data = offered.get(key) if message.role == "assistant" else None
            self.found.append(json.loads(data or "{}"))
            self._digest.update(
                f"{message.model_dump(exclude_defaults=True)!a}{data and key}".encode()
            )

    def thought(self, text: str, calls: Mapping[str, Fields], fields: Fields) -> Thought | None:
        """That of the reply to this request. `calls` are the fields of each call, by its ID."""
        data = json.dumps({**fields, "content": text, "calls": calls})
        if len(data) > MAX_THOUGHT_CHARACTERS:
            return None
        return Thought(key=self._key(text, calls), data=data)

    def _key(self, text: str, call_ids: Iterable[str]) -> str:
        """The words beside calls may have been tidied since. The thought has them as they were."""
        digest = self._digest.copy()
        digest.update(json.dumps(list(call_ids) or text.strip()).encode())
        return digest.hexdigest()
