"""Which figures of an answer cannot be found in what its author was shown."""

import re
from bisect import bisect_left
from collections.abc import Iterable

MAX_REPORTED = 20

_NUMBER = r"\d{1,30}(?:,\d{3}){0,9}(?:\.\d{1,30})?"
_FIGURE = re.compile(rf"(?<![\w.,:/-])\$?({_NUMBER})(%?)(?![\w:/-]|[.,]\d)")


def unsupported_figures(answer: str, sources: Iterable[str]) -> tuple[str, ...]:
    """The figures of `answer` that are in no source, as written, in order and without repeats."""
    known = sorted({float(n.replace(",", "")) for s in sources for n in re.findall(_NUMBER, s)})

    def holds(value: float, step: float) -> bool:
        at = bisect_left(known, value - step / 2)
        return at < len(known) and known[at] <= value + step / 2

    missing: dict[str, None] = {}
    for figure in _FIGURE.finditer(answer):
        value = float(figure[1].replace(",", ""))
        step = 10.0 ** -len(figure[1].partition(".")[2])
        if value > 10 and not (
            holds(value, step) or (figure[2] and holds(value / 100, step / 100))
        ):
            missing[figure[0]] = None
    return tuple(missing)[:MAX_REPORTED]
