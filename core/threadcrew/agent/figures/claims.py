"""The figures that an answer states, and the values that each could stand for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from threadcrew.agent.figures import wording
from threadcrew.agent.figures.numerals import (
    COMPOUND,
    SPACED,
    UNSPACED,
    Reading,
    compound,
    plain,
    readings,
)
from threadcrew.agent.figures.units import LETTER, MONEY, ONE, SUFFIX, Unit, units_of

COUNTED_BY_EYE = 12
"""A bare whole number up to this, in prose, is taken for a count such as "3 caveats"."""

_BLANK = "\0"
_CURRENCY = r"(?:(?:US|R|A|C)?\$|[€£¥￥₹₩₽]|(?:USD|EUR|GBP|CHF|INR|JPY|Rs\.?)) ?"
_FIGURE = re.compile(
    rf"(?<![{LETTER}\d#@])(?<![{LETTER}][-_/.])(?<!\d[.,_])"  # Not within a name.
    rf"(?:(?<![^\s(|*])[-+])?(?P<currency>{_CURRENCY})?"
    rf"(?:(?P<compound>{COMPOUND})|(?P<numeral>{SPACED}|{UNSPACED}))"
    rf"(?:(?P<gap> ?)(?P<suffix>{SUFFIX}))?"
)
_REST_OF_NAME = re.compile(rf"[{LETTER}]|_[^\W_]|\.[a-z]{{2}}")  # "95th", "01_load", "404.html"
_RANGE = re.compile(rf"{wording.TO}| ?[→±] ?| vs\.? ")
_FENCE = re.compile(r"[ \t>]*+(`{3,}+(?!.*`)|~{3,}+)")
_RULE = re.compile(r"[ |:]*+-[-|: ]*+")
_WORD = re.compile(r"\d++\.\d++|[^\W_]++")
_NOISE = 1e-4  # Of the last digit. Floats are inexact.


class Meaning(NamedTuple):
    """The values, from `low` up to `high`, that a figure is a fair way to write."""

    low: float
    high: float
    unit: Unit


class Figure(NamedTuple):
    start: int
    end: int
    meanings: frozenset[Meaning]


def figures_in(answer: str) -> list[Figure]:
    """The numbers in `answer` that state something, in order."""
    figures: list[Figure] = []
    start = 0
    above = ""
    columns: list[tuple[Unit, ...]] = []
    for line in _prose(plain(answer)):
        if "|" not in line:
            columns = []
        elif _RULE.fullmatch(line.strip()):
            columns = [_units_in(heading) for heading in above.split("|")]
        above = line
        labels = 1 if line.lstrip().startswith("|") else 0  # The column of ranks and names.
        for at, cell in enumerate(line.split("|")):
            column = columns[at] if at < len(columns) else ()
            figures += _figures(cell, start, column, bool(columns) and at > labels)
            start += len(cell) + 1
    return figures


def names_in(answer: str, figures: list[Figure]) -> set[str]:
    """The words of `answer` apart from its figures. They show which rows of a table it is about."""
    starts = [0, *(figure.end for figure in figures)]
    ends = [*(figure.start for figure in figures), len(answer)]
    rest = " ".join(answer[start:end] for start, end in zip(starts, ends, strict=True))
    return set(words(plain(rest)))


def words(text: str) -> list[str]:
    return [word.lstrip("0") or "0" for word in _WORD.findall(text.lower())]


def _prose(answer: str) -> Iterator[str]:
    """The lines of `answer`, with all that claims nothing blanked out."""
    fence = ""
    for line in answer.split("\n"):
        marker = _FENCE.match(line)
        if fence or marker:
            yield _BLANK * len(line)
        else:
            yield wording.NO_CLAIM.sub(lambda match: _BLANK * len(match[0]), line)
        if marker and marker[1].startswith(fence):
            fence = "" if fence else marker[1]


def _units_in(heading: str) -> tuple[Unit, ...]:
    return tuple({unit for word in re.findall(SUFFIX, heading) for unit in units_of(word)})


def _figures(text: str, offset: int, column: tuple[Unit, ...], in_table: bool) -> Iterator[Figure]:
    matches = [m for m in _FIGURE.finditer(text) if not _REST_OF_NAME.match(text, _end(m))]
    for at, match in enumerate(matches):
        start, end = match.start(), _end(match)
        before, after = text[max(0, start - 100) : start], text[end : end + 30]
        units = _units(match)
        ranged = not units and at + 1 < len(matches) and _is_range(match, matches[at + 1])
        shared = _units(matches[at + 1]) if ranged else ()  # The "%" of "10 to 15%".
        if match["compound"]:
            total, unit = compound(match["compound"])
            values, units = {total}, (unit,)
        else:
            values = readings(match["numeral"])
            measured = bool(match["currency"]) or not all(map(_is_period, (*units, *shared)))
            if not _is_claim(match["numeral"], before, after, measured, in_table):
                continue
        if at and _is_range(matches[at - 1], match):  # The "about" of "about 300 to 400".
            first = matches[at - 1].start()
            before = text[max(0, first - 30) : first]
        if match["currency"]:
            units = units or (MONEY,)
        meanings = frozenset(
            Meaning(*_bounds(value, before[-30:], after), unit)
            for value in values
            for unit in (*(units or (ONE, *column)), *shared)
        )
        if meanings:
            yield Figure(offset + start, offset + end, meanings)


def _units(match: re.Match[str]) -> tuple[Unit, ...]:
    units = units_of(match["suffix"] or "")
    return tuple(u for u in units if u.kind == "count") if match["currency"] else units


def _end(match: re.Match[str]) -> int:
    return match.end() if _units(match) or not match["suffix"] else match.start("gap")


def _is_range(first: re.Match[str], second: re.Match[str]) -> bool:
    return bool(_RANGE.fullmatch(first.string, _end(first), second.start()))


def _is_period(unit: Unit) -> bool:
    """Hours and days are often counted by eye, as in "over 3 days"."""
    return unit.kind == "time" and unit.size >= 3600


def _is_claim(numeral: str, before: str, after: str, measured: bool, in_table: bool) -> bool:
    if re.fullmatch(r"0\d*", numeral):
        return False
    if not measured and numeral.isdigit() and len(numeral) <= 4:
        if int(numeral) <= COUNTED_BY_EYE:
            return in_table or bool(wording.OUTCOME.match(after))
        if 1900 <= int(numeral) <= 2100:
            return False
    is_round = re.fullmatch(r"(?:\d|\d?5|\d\d?0)[0, ]*", numeral)
    return not (is_round and wording.ADVICE.search(before))


def _bounds(reading: Reading, before: str, after: str) -> tuple[float, float]:
    """What rounds or truncates to `reading`. Its last zeros count unless it reads as rounded."""
    value, step = reading
    noise = step * _NOISE
    low = value - step / 2 - noise
    high = value + max(step / 2 + noise, min(step - noise, value / 10))
    digits = str(round(value / step))
    zeros = len(digits) - len(digits.rstrip("0"))
    coarse = step * 10**zeros * (5 if digits.rstrip("0").endswith("5") else 1)
    if wording.OVER.search(before):
        high = max(high, value + min(coarse, value / 4))
    elif wording.UNDER.search(before):
        low = min(low, value - min(coarse, value / 4))
    elif wording.ABOUT.search(before) or wording.ABOUT_AFTER.match(after):
        slack = min(coarse / 2, value / 10)
        low, high = min(low, value - slack), max(high, value + slack)
    elif zeros >= 2 and len(digits) >= max(5, zeros + 2):  # As "48,200" and "48,000" do.
        low, high = value - step * 10**zeros / 2, value + step * 10**zeros / 2
    return low, high
