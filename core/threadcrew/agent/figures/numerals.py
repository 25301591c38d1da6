"""How numbers are written, in answers and sources alike."""

import re
from typing import NamedTuple

from threadcrew.agent.figures.units import ONE, SECOND, Unit, units_of

MAX_LENGTH = 40
"""A longer run of digits and separators is not a number."""

_ZEROS = (0x660, 0x6F0, 0x966, 0x9E6, 0xE50, 0xFF10)  # Arabic to Thai, then full width.
_PLAIN = {zero + digit: str(digit) for zero in _ZEROS for digit in range(10)} | {
    0x66A: "%",
    0x66B: ".",
    0x66C: ",",
    0xFF05: "%",
    0xFF0E: ".",
    0x2212: "-",
    0x2019: "'",
    **dict.fromkeys((0xA0, 0x2009, 0x202F), " "),
}
_WIDE_COMMA = re.compile("(?<=[\uff10-\uff19])\uff0c(?=[\uff10-\uff19]{3})")
_SUPERSCRIPT = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-", "^{}")

SPACED = r"[1-9]\d{0,2}(?:[ ']\d{3}(?!\d)){1,6}(?:[.,]\d++)?"
_POWER = r"[eE][-+]?\d{1,3}(?!\d)| ?[x\xd7*·] ?10(?:\^\{?-?\d{1,3}\}?|⁻?[⁰¹²³⁴-⁹]{1,3})"
UNSPACED = rf"(?:\d++|(?<![\w.)])\.\d++)(?:[.,]\d++)*+(?:{_POWER})?"

_PARTS = re.compile(r"([\d.,' ]*\d)(?:[eE](.+)| ?[x\xd7*·] ?10(.+))?")
_NOTATIONS = [
    re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
        rf"(?:{point}(\d+))?"
    )
    for group, point in (("[,' ]", r"\."), ("[.' ]", ","))
]

DATE_OR_TIME = (
    r"(?<![\d.])(?:\d{4}[-/.][01]?\d[-/.][0-3]?\d(?!\d)T?"
    r"|[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d(?!\d)|[0-3]?\d/[0-3]?\d/\d\d(?!\d)"
    r"|(?:19|20)\d\d-[01]\d(?!\d)|[0-2]?\d:[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?(?!\d))"
)

_CLOCK_UNIT = (
    r"(?:(?:hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s|days?|d|Stunden|Minuten|Sekunden)"
    r"(?![A-Za-z])|時間|小时|分钟?|秒)"
)
_MYRIAD = "[兆億亿万萬千조억만천]"
COMPOUND = (
    rf"\d{{1,3}} ?{_CLOCK_UNIT}(?:(?: and | )?\d{{1,2}}(?:\.\d{{1,9}})? ?{_CLOCK_UNIT}){{1,3}}"
    rf"|\d{{1,4}}{_MYRIAD}(?: ?\d,?\d{{0,3}}{_MYRIAD}|\d,?\d{{0,3}}){{1,3}}"
)
"""One amount in several units, such as "2 min 5 s" or "1億2000万"."""


class Reading(NamedTuple):
    """A value that a numeral may have, and the worth of its last digit."""

    value: float
    step: float


def plain(text: str) -> str:
    """`text` with ASCII digits and separators. Every character keeps its place."""
    return text if text.isascii() else _WIDE_COMMA.sub(",", text).translate(_PLAIN)


def readings(numeral: str) -> set[Reading]:
    """What `numeral` may mean: "1,234" has two readings, and "1.2.3" has none."""
    parts = _PARTS.fullmatch(numeral) if len(numeral) <= MAX_LENGTH else None
    if not parts:
        return set()
    power = int((parts[2] or parts[3] or "0").translate(_SUPERSCRIPT))
    found = set()
    for notation in _NOTATIONS:
        if match := notation.fullmatch(parts[1]):
            whole, decimals = re.sub(r"\D", "", match[1]), match[2] or ""
            value = float(f"0{whole}.{decimals}e{power}")
            step = float(f"1e{power - len(decimals)}")
            if step > 0 and value + step < 1e300:
                found.add(Reading(value, step))
    return found


def compound(text: str) -> tuple[Reading, Unit]:
    """The sum of the parts of a `COMPOUND`."""
    base = ONE if re.search(_MYRIAD, text) else SECOND
    total = step = 0.0
    for number, suffix in re.findall(r"([\d.]+) ?([^\d ]*)", text.replace(",", "")):
        size = next((unit.size for unit in units_of(suffix) if unit.kind == base.kind), 1)
        total += float(number) * size
        step = size / 10 ** len(number.partition(".")[2])
    return Reading(total, step), base
