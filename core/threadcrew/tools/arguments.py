"""A tool call's JSON: read from what a model wrote, and written for a person to approve."""

import json
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from threadcrew.errors import InvalidInput
from threadcrew.text import clip

Arguments = dict[str, Any]

MAX_ARGUMENT_CHARACTERS = 100_000
MAX_PROBLEMS_SHOWN = 5


def parse_arguments(written: str) -> Arguments:
    _check_size(written)
    try:
        arguments = json.loads(written.strip() or "{}")
        # Python's parser lets through NaN, 1e999 and half a surrogate pair. JSON has none of them.
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise InvalidInput(
            f"The arguments are not valid JSON ({error}). Send one JSON object."
        ) from None
    if not isinstance(arguments, dict):
        raise InvalidInput('The arguments must be one JSON object, such as {"name": "value"}.')
    return arguments


def canonical_json(arguments: Arguments) -> str:
    """Keys are sorted, and characters that a reader would not see are written as escapes."""
    written = json.dumps(arguments, sort_keys=True, ensure_ascii=False)
    written = "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in written)
    _check_size(written)
    return written


def wrong_arguments(problems: Iterable[tuple[Sequence[str | int], str]]) -> InvalidInput:
    """An error from each problem's place in the arguments and its description."""
    lines = [
        clip(f"- {'.'.join(map(str, place)) or 'arguments'}: {problem}", 300)
        for place, problem in islice(problems, MAX_PROBLEMS_SHOWN)
    ]
    return InvalidInput("\n".join(["Correct these arguments and call it again:", *lines]))


def _check_size(written: str) -> None:
    if len(written) > MAX_ARGUMENT_CHARACTERS:
        raise InvalidInput(
            f"The arguments are over the limit of {MAX_ARGUMENT_CHARACTERS:,} characters. "
            "Send less at a time."
        )
