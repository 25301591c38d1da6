"""What became of text files, as a unified diff."""

import asyncio
import difflib
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile

from threadcrew.typed_text import as_text

MAX_DIFFED_BYTES = 500_000
MAX_DIFF_CHARACTERS = 100_000
_MAX_COMPARISONS = 1_000_000
_LONE_RETURN = re.compile(rb"\r(?!\0?\n)")


async def unified(old_path: str, old: bytes | None, new_path: str, new: bytes) -> str:
    """Empty for what is not text, or is too large. With `old` as None, the file is new."""
    before, after = as_text(old or b""), as_text(new)
    if before is None or after is None or max(len(before), len(after)) > MAX_DIFFED_BYTES:
        return ""
    if any(_LONE_RETURN.search(each) for each in (old or b"", new)):
        return ""  # It reads as a line's end, so a change from one to the other would not show.
    source = "/dev/null" if old is None else f"a/{old_path}"
    lines = hunks(_lines(before), _lines(after))
    body = await asyncio.to_thread(lambda: "".join(f"{line}\n" for line in lines))
    return body and f"--- {source}\n+++ b/{new_path}\n{body}"


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """The lines of `difflib.unified_diff` after its header, in bounded time."""
    for group in _Matcher(old, new).get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{_span(old_start, old_end)} +{_span(new_start, new_end)} @@"
        for kind, old_from, old_to, new_from, new_to in group:
            yield from ((" " if kind == "equal" else "-") + line for line in old[old_from:old_to])
            if kind != "equal":
                yield from (f"+{line}" for line in new[new_from:new_to])


class _Matcher(difflib.SequenceMatcher[str]):
    """difflib's search is quadratic. Past a budget, what it has not matched shows as replaced."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new
        places: dict[str, list[int]] = vars(self)["b2j"]
        self._costs = [0, *accumulate(1 + len(places.get(line, ())) for line in old)]
        self._budget = _MAX_COMPARISONS

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> difflib.Match:
        assert ahi is not None and bhi is not None
        if (cost := self._costs[ahi] - self._costs[alo]) <= self._budget:
            self._budget -= cost
            return super().find_longest_match(alo, ahi, blo, bhi)
        if head := _alike(self._old, range(alo, ahi), self._new, range(blo, bhi)):
            return difflib.Match(alo, blo, head)
        tail = _alike(self._old, range(alo, ahi)[::-1], self._new, range(blo, bhi)[::-1])
        return difflib.Match(ahi - tail, bhi - tail, tail)


def _alike(old: Sequence[str], here: range, new: Sequence[str], there: range) -> int:
    pairs = zip(here, there, strict=False)
    return sum(takewhile(bool, (old[one] == new[other] for one, other in pairs)))


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _lines(text: str) -> list[str]:
    """`splitlines` would also break at a form feed, and so hide it."""
    return text.removesuffix("\n").split("\n") if text else []
