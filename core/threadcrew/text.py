"""Small pieces of wording that several layers share."""

import difflib
import re
from collections.abc import Iterable

_FORMULA = re.compile(r"[\t\r]| *(?:[=@]|[-+](?![\d\s.,:()-]*$))")


def clip(text: str, limit: int) -> str:
    """The head and tail of the text within `limit` characters, with the cut marked."""
    if len(text) <= limit:
        return text
    kept = max(limit - len(_cut_mark(len(text))), 0)
    head, tail = kept // 2, kept - kept // 2
    return text[:head] + _cut_mark(len(text) - kept) + text[len(text) - tail :]


def _cut_mark(characters: int) -> str:
    return f"\n[... {characters:,} characters cut ...]\n"


def as_a_cell(text: str) -> str:
    """With a ' before what a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence naming the nearest known word, or all of them when none is near."""
    by_folded = {name.casefold(): name for name in known}
    if nearest := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from: {', '.join(by_folded.values())}." if by_folded else "There are none."
