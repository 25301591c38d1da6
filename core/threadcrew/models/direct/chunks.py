"""Reads what a server answers, trusting nothing about its shape."""

import json
from typing import Any

from threadcrew.models.transport import CallPart, Chunk, Counts, Refusal, Unreadable

MAX_AMOUNT = 10**12


def read_chunk(data: str) -> Chunk:
    try:
        event = json.loads(data)
        if error := event.get("error"):
            code = str(error.get("code")) if isinstance(error, dict) else ""
            raise read_refusal(int(code) if code.isdecimal() else None, data)
        counts = _counts(event) if event.get("usage") else None
        if not event.get("choices"):
            return Chunk(counts=counts)
        choice = event["choices"][0]
        delta = choice.get("delta") or {}
        return Chunk(
            _text(delta.get("content")),
            _text(delta.get("reasoning_content") or delta.get("reasoning")),
            [_call_part(part) for part in calls] if (calls := delta.get("tool_calls")) else (),
            _text(choice.get("finish_reason")),
            counts,
        )
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
        raise Unreadable from None


def read_refusal(status: int | None, body: str, retry_after: str | None = None) -> Refusal:
    """Servers put their message in `error.message`, `error`, `message` or `detail`."""
    try:
        said = json.loads(body)
    except (ValueError, RecursionError):
        said = body
    for name in ("error", "detail", "message"):
        if isinstance(said, dict):
            said = said.get(name) or said
    return Refusal(status, body, said if isinstance(said, str) else body, retry_after)


def _call_part(part: dict[str, Any]) -> CallPart:
    function, position = part.get("function") or {}, part.get("index")
    arguments = function.get("arguments")
    return CallPart(
        position if isinstance(position, int) else None,
        _text(part.get("id")),
        _text(function.get("name")),
        json.dumps(arguments) if isinstance(arguments, dict) else _text(arguments),
    )


def _counts(event: dict[str, Any]) -> Counts:
    usage = event["usage"]
    details = usage.get("prompt_tokens_details") or {}
    return Counts(
        prompt=int(_amount(usage.get("prompt_tokens"))),
        completion=int(_amount(usage.get("completion_tokens"))),
        cache_read=int(_amount(details.get("cached_tokens"))),
        cache_written=int(_amount(details.get("cache_write_tokens"))),
        usd=_amount(usage.get("cost")),
        service_tier=_text(event.get("service_tier")),
    )


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if value:
        raise Unreadable
    return ""


def _amount(value: object) -> float:
    """A senseless figure counts as none, so that it cannot lower what has been spent."""
    return value if isinstance(value, int | float) and 0 < value < MAX_AMOUNT else 0
