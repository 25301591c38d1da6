"""Dates as people write them."""

import re
from collections.abc import Sequence

import pandas as pd

ISO = "ISO8601"
_SAMPLE = 30
_NEAR_YEARS = 10
_LOOKS_LIKE_ONE = re.compile(
    r"(?:\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{2,4}|\d{4}[-/]\d\d?[-/]\d"
    r"|\d{1,2}[- ][^\W\d]{3,9}\.?[- ]\d{2,4}|[^\W\d]{3,9}\.? \d{1,2},? \d{4})(?:[ T,].*)?"
)
_NAMED_AS_ONE = re.compile(r"date|datum|fecha|(^|[\W_])day$|_at$|_on$", re.IGNORECASE)
_NOT_AFTER_ALL = re.compile(r"(?i)(candi|man|vali|consoli|accommo|\w.to.)date|updates|per.?day")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAYS = (
    *(f"%d{gap}%m{gap}{year}" for gap in "/-." for year in ("%Y", "%y")),
    *(f"%m{gap}%d{gap}{year}" for gap in "/-" for year in ("%Y", "%y")),
    *("%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y"),
    *("%b %d, %Y", "%B %d, %Y", "%b %d %Y"),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def looks_like_one(value: str) -> bool:
    return bool(_LOOKS_LIKE_ONE.fullmatch(value))


def lack_a_year(name: str, values: Sequence[str]) -> bool:
    """`3 July` is not a number with a unit, and without its year it is no date either."""
    unit = r"[^\W\d]+" if _NAMED_AS_ONE.search(_NOT_AFTER_ALL.sub("", name)) else _MONTH
    return all(re.fullmatch(rf"\d\d? {unit}\.?", value, re.IGNORECASE) for value in values)


def formats_of(values: Sequence[str]) -> list[str]:
    """Those that fit every value, and that do not all read them alike."""
    is_year_first = re.match(r"\d{4}-", values[0])
    candidates = [ISO] if is_year_first else [day + time for day in _DAYS for time in _TIMES]
    for some in (values[:_SAMPLE], values):
        candidates = [each for each in candidates if _read(some, each).notna().all()]
    readings = [_read(values, each) for each in candidates[:2]]
    return candidates[:1] if len(readings) == 2 and readings[0].equals(readings[1]) else candidates


def has_a_zone(values: Sequence[str]) -> bool:
    return any(re.search(r":\d\d(\.\d+)? ?(Z|[-+]\d\d(:?\d\d)?)$", value) for value in values)


def in_the_future(values: Sequence[str], format: str) -> tuple[str, int] | None:
    """The latest value and its year, if that is far ahead. A birthday in '55 is read as 2055."""
    years = _read(values, format).year
    is_far = years.max() > pd.Timestamp.now().year + _NEAR_YEARS
    return (values[years.argmax()], int(years.max())) if is_far else None


def conversion_of_counts(name: str, column: str, values: Sequence[str]) -> str | None:
    """For a column that is named as a date and holds bare numbers."""
    if not _NAMED_AS_ONE.search(_NOT_AFTER_ALL.sub("", name)):
        return None
    if all(re.fullmatch(r"[2-6]\d{4}(\.\d+)?", value) for value in values):
        return f"pd.to_datetime({column}.astype(float), unit='D', origin='1899-12-30')"
    if all(len(value) == 8 for value in values) and _read(values, "%Y%m%d").notna().all():
        return f"pd.to_datetime({column}, format='%Y%m%d')"
    return None


def _read(values: Sequence[str], format: str) -> pd.DatetimeIndex:
    return pd.to_datetime(list(values), format=format, errors="coerce", utc=True)
