"""Opening hours as people write them, such as `Mon-Fri 9:00-17:00, Sat 10am-2pm`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

_EXAMPLE = 'Write days and then times, such as "Mon-Fri 9:00-17:00, Sat 10am-2pm".'
_DAYS = ("mondays", "tuesdays", "wednesdays", "thursdays", "fridays", "saturdays", "sundays")
_SETS = {
    "daily": range(7),
    "every day": range(7),
    "weekdays": range(5),
    "weekends": range(5, 7),
    "weekend": range(5, 7),
}
_TO = r" ?(?:[-\u2010-\u2015]|to\b|through\b|until\b) ?"
_TIME = r"\d\d?(?:[:.]\d\d)?(?: ?[ap]\.?m\b\.?)?|noon|midnight"
_PART = re.compile(
    rf"(?P<opens>{_TIME}){_TO}(?P<closes>{_TIME})(?![\d:])"
    r"|[ ,;:&]|and\b|from\b"
    rf"|(?P<first>every day|[a-z]+)\.?(?:{_TO}(?P<last>[a-z]+)\.?)?"
)


@dataclass(frozen=True)
class Shift:
    weekday: int
    opens: timedelta
    closes: timedelta
    """Both count from that day's midnight, so a night shift closes after more than a day."""


def read_hours(typed: str) -> list[Shift]:
    """Raises ValueError, also for what could be read in two ways."""
    text, at = " ".join(typed.lower().split()), 0
    shifts: list[Shift] = []
    days: list[int] = []
    has_times = False
    while at < len(text):
        if not (part := _PART.match(text, at)):
            raise ValueError(f"{text[at : at + 30]!r} cannot be read. {_EXAMPLE}")
        at = part.end()
        if part["first"]:
            days = [*([] if has_times else days), *_days(part["first"], part["last"])]
            has_times = False
        elif part["opens"]:
            if not days:
                raise ValueError(f"{part[0]!r} has no days before it. {_EXAMPLE}")
            shifts += [Shift(day, *_span(part)) for day in days]
            has_times = True
    if not has_times:
        raise ValueError(f"it ends without times. {_EXAMPLE}")
    return shifts


def next_opening(shifts: Iterable[Shift], zone: str, now: datetime) -> datetime | None:
    """None if it is open now."""
    local = now.astimezone(ZoneInfo(zone))
    today = datetime.combine(local.date(), time(), local.tzinfo)
    days = [today + timedelta(days=ahead) for ahead in range(-1, 8)]
    opens = min(
        day + shift.opens
        for shift in shifts
        for day in days
        if day.weekday() == shift.weekday and local < day + shift.closes
    )
    return opens.astimezone(UTC) if local < opens else None


def _days(first: str, last: str | None) -> Iterator[int]:
    if first in _SETS and not last:
        yield from _SETS[first]
        return
    start, end = _day(first), _day(last or first)
    yield from ((start + ahead) % 7 for ahead in range((end - start) % 7 + 1))


def _day(word: str) -> int:
    for number, name in enumerate(_DAYS):
        if len(word) > 1 and name.startswith(word):
            return number
    raise ValueError(f"{word[:30]!r} is no day. Leave out the days that are closed. {_EXAMPLE}")


def _span(part: re.Match[str]) -> tuple[timedelta, timedelta]:
    typed = part["opens"], part["closes"]
    opens, closes = map(_time, typed)
    either_half = [bool(re.fullmatch(r"([1-9]|1[0-2])([:.]\d\d)?", each)) for each in typed]
    may_open_later = opens < timedelta(hours=6) or (
        "p" in typed[1] and closes - opens > timedelta(hours=12)
    )
    if (either_half[0] and may_open_later) or (either_half[1] and closes <= opens):
        raise ValueError(
            f"{part[0]!r} could be morning or evening. Write both with am or pm, or as 09:00-17:00."
        )
    return opens, closes + timedelta(days=closes <= opens)


def _time(typed: str) -> timedelta:
    typed = {"noon": "12pm", "midnight": "12am"}.get(typed, typed)
    hour, minute, *_ = *map(int, re.findall(r"\d+", typed)), 0
    is_of_twelve = "m" in typed
    if minute > 59 or not (1 <= hour <= 12 if is_of_twelve else (hour, minute) <= (24, 0)):
        raise ValueError(f"{typed!r} is no time of day. {_EXAMPLE}")
    return timedelta(
        hours=hour % 12 + 12 * ("p" in typed) if is_of_twelve else hour, minutes=minute
    )
