"""The numbers that the sources hold, sorted once so that each figure is a few bisections."""

import re
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import Literal

from threadcrew.agent.figures.claims import Meaning, words
from threadcrew.agent.figures.numerals import (
    COMPOUND,
    DATE_OR_TIME,
    SPACED,
    UNSPACED,
    compound,
    plain,
    readings,
)
from threadcrew.agent.figures.units import (
    BYTE,
    MONEY,
    ONE,
    PERCENT,
    SECOND,
    SUFFIX,
    Unit,
    units_of,
)

LONG_TABLE = 30
"""More rows than this hold so many numbers that one may fit a figure by chance."""
_EDGE = 5  # The head and the foot of a long table, which are read as if they stood alone.
_RARE = 15  # A word in more rows than this does not point at any of them.
_NEIGHBOURS = (-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6)
_CROWDED = 3  # So many of a figure's neighbours would have been found too.

_ROW_END = re.compile(r"\n|\\n|(?<=[}\])]), ?(?=[{\[(])")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m|\\t")
_DIGIT = re.compile(r"\d")
_ROW_NUMBER = re.compile(r"[ |]*+([0-9]{1,7})(?=[\s|:])")
_NO_AMOUNT = re.compile(rf"(?=\d){DATE_OR_TIME}")
_STARTS_A_NUMBER = r"(?=[\d.])(?:(?<![A-Za-z\d])|(?<=USD|EUR|CHF|INR)|(?<=Rs)|(?<=\bv))"
_NUMBER = re.compile(rf"{_STARTS_A_NUMBER}({UNSPACED})(?= ?({SUFFIX})|)")
_SPACED = re.compile(rf"(?<![\d.,])({SPACED})(?= ?({SUFFIX})|)")
_COMPOUND = re.compile(rf"(?<![\d.])(?:{COMPOUND})")
_DURATION = re.compile(r"(?:days? |(?<![\d:])(?=\d:))(\d\d?):(\d\d):(\d\d)")
_SIMPLE = re.compile(r"\d{1,20}(?:\.(?:\d{1,2}|\d{4,20}))?")
_IN_LIST = re.compile(r"(?<=[,\[])|[\d.,]++(?<=,)[^\s*]")
_HEADING = re.compile(r"(?<![\d'A-Za-z])(?<!\d )(?:[A-Za-z]++|%)")
_NAMES_A_PERCENTAGE = {"rate", "share", "perc", "coverage", "growth", "margin", "change"}
_NAMES_A_STATISTIC = {"min", "std"}  # In "mean 4.2 std 0.3", these are not units of time.

_Shelf = Unit | Literal["whole", "decimal"]
"""The unit that a number was written with, or how it was written if it had none."""
_Shelves = dict[_Shelf, Sequence[float]]


class Evidence:
    """The numbers of `sources`. `names` are the words of the answer that is being traced."""

    def __init__(self, sources: Iterable[str], names: set[str]) -> None:
        prominent: defaultdict[_Shelf, array[float]] = defaultdict(lambda: array("d"))
        buried = prominent.copy()
        self._implied = {ONE, SECOND, BYTE, MONEY, Unit("share", 1)}
        for source in sources:
            text = _COLOUR.sub(" ", plain(source))
            # A heading such as "latency_ms" gives a unit to numbers that stand bare.
            for word in {match[0].lower() for match in _HEADING.finditer(text)}:
                self._implied.update(units_of("%" if word in _NAMES_A_PERCENTAGE else word))
            for shelves, rows in zip((prominent, buried), _sort_rows(text, names), strict=True):
                for value, shelf in _numbers("\n".join(rows)):
                    shelves[shelf].append(value)
        self._prominent: _Shelves = {s: array("d", sorted(v)) for s, v in prominent.items()}
        self._buried: _Shelves = {s: array("d", sorted(v)) for s, v in buried.items()}

    def supports(self, meaning: Meaning) -> bool:
        if any(_holds(*place) for place in self._places(meaning, self._prominent)):
            return True
        return any(
            _holds(*place) and not _crowded(*place) for place in self._places(meaning, self._buried)
        )

    def _places(
        self, meaning: Meaning, shelves: _Shelves
    ) -> Iterator[tuple[Sequence[float], float, float]]:
        for shelf, values in shelves.items():
            for factor in self._factors(meaning.unit, shelf):
                yield values, meaning.low * factor, meaning.high * factor

    def _factors(self, stated: Unit, found: _Shelf) -> set[float]:
        """What a figure in the unit `stated` is multiplied by to give a number in `found`."""
        if isinstance(found, str):
            factors = {stated.size / u.size for u in self._implied if _converts(stated, u)}
            # "1.2" alone is not "1.2 million", and a count of 37 is not "37%".
            as_written = stated.kind != "count" and (stated.kind, found) != ("share", "whole")
        else:
            factors = {stated.size / found.size} if _converts(stated, found) else set()
            as_written = stated == ONE
            if as_written and found == PERCENT:
                factors.add(100)
        return factors | {1} if as_written else factors


def _converts(stated: Unit, found: Unit) -> bool:
    return stated.kind == found.kind or (stated.kind, found.kind) in {
        ("money", "count"),
        ("count", "money"),
        ("data", "count"),  # As `du -h` prints "1.2G".
    }


def _holds(values: Sequence[float], low: float, high: float) -> bool:
    at = bisect_left(values, low)
    return at < len(values) and values[at] <= high


def _crowded(values: Sequence[float], low: float, high: float) -> bool:
    """Whether a slightly different figure would often have been found as well."""
    width = high - low
    return sum(_holds(values, low + n * width, high + n * width) for n in _NEIGHBOURS) >= _CROWDED


def _sort_rows(text: str, names: set[str]) -> tuple[list[str], list[str]]:
    """The rows that a reader would notice, and those buried in a long table."""
    prominent: list[str] = []
    buried: list[str] = []
    for has_digits, group in groupby(_ROW_END.split(text), lambda row: bool(_DIGIT.search(row))):
        if not has_digits:
            continue
        rows = list(group)
        noticed = _noticed(rows, names) if len(rows) > LONG_TABLE else range(len(rows))
        for at, row in enumerate(_unnumbered(rows)):
            long_list = row.count(",") > 2 * LONG_TABLE
            (prominent if at in noticed and not long_list else buried).append(row)
    return prominent, buried


def _noticed(rows: list[str], names: set[str]) -> set[int]:
    """A long table's head and foot, and the rows that one of `names` picks out of a column."""
    rare = min(_RARE, len(rows) // 10)
    rows_with: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
    for at, row in enumerate(rows):
        for column, word in enumerate(words(row)):
            if word in names and len(rows_with[column, word]) <= rare:
                rows_with[column, word].append(at)
    named = (found for found in rows_with.values() if len(found) <= rare)
    return {*range(_EDGE), *range(len(rows) - _EDGE, len(rows)), *chain.from_iterable(named)}


def _unnumbered(rows: list[str]) -> Iterator[str]:
    """`rows` without an index or line numbers, except that the last also gives their count."""
    numbers = [int(match[1]) if (match := _ROW_NUMBER.match(row)) else -9 for row in rows]
    first = None
    for row, number, following in zip(rows, numbers, [*numbers[1:], -9], strict=True):
        if following == number + 1 and (first is not None or number <= 1):
            first = number if first is None else first
            yield row.lstrip(" |").lstrip("0123456789")
        else:
            yield row if first is None else f"{number - first + 1}; {row}"
            first = None


def _numbers(text: str) -> Iterator[tuple[float, _Shelf]]:
    """Every value that the numerals of `text` may have, with each unit that it may be in."""
    for hours, minutes, seconds in _DURATION.findall(text):
        yield int(hours) * 3600 + int(minutes) * 60 + int(seconds), SECOND
    text = _NO_AMOUNT.sub(";", text)
    for written in _COMPOUND.findall(text):
        total, base = compound(written)
        yield total.value, base
    for match in chain(_NUMBER.finditer(text), _SPACED.finditer(text)):
        numeral, suffix = match.groups("")
        units = units_of(suffix)
        # A lone capital may be the next column, such as the "M" of a sex or a size.
        bare = not units or suffix in _NAMES_A_STATISTIC or (len(suffix) == 1 and suffix.isupper())
        listed = "," in numeral and bool(_IN_LIST.match(text, match.start()))
        for value, shelf in _values(numeral, listed=listed):
            for unit in units:
                yield value, unit
            if bare:
                yield value, shelf


def _values(numeral: str, *, listed: bool) -> list[tuple[float, _Shelf]]:
    if _SIMPLE.fullmatch(numeral):
        return [(float(numeral), "decimal" if "." in numeral else "whole")]
    found = readings(numeral)
    if not found and "," not in numeral:  # "3.11" is short for the version "3.11.7".
        found = readings(".".join(numeral.split(".", 2)[:2]))
    values: list[tuple[float, _Shelf]] = [
        (value, "whole" if step == 1 else "decimal") for value, step in found
    ]
    grouped = found and re.search(r",\d{3}(?!\d)", numeral)
    if "," in numeral and (listed or not grouped):  # These may be the fields of a CSV row.
        values += [v for field in numeral.split(",") for v in _values(field, listed=False)]
    return values
