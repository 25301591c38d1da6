"""Reads the time of a schedule, as cron's fields or in English, with no model."""

import re
from dataclasses import dataclass

_QUOTES = "\"'`\u201c\u201d\u2018\u2019"
_FIELD = r"[\d*][\d*,/#L-]*"
_CRON = rf"@[a-z]+|{_FIELD}\s+{_FIELD}\s+[\w*,/-]+\s+[\w*,/-]+\s+[\w*,/#-]+"
# What is meant as a zone, so that one which is not gets an error and never joins the task.
_ZONE = (
    r"(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific|US)/[^\s,:]+"
    r"|(?:UTC|GMT)(?:[-+]\S+)?|[CEW]ES?T|[CEMP][SD]?T|[BIJ]ST"
)
_DAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|wed|thu(?:rs)?|fri|sat|sun)\b"
_DAYS = rf"{_DAY}(?:\s*+(?:-|to|through|,?\s*+and|,)\s*+{_DAY})*"
_DATE = r"the (?:([12]?\d|3[01])(?:st|nd|rd|th)|(first|last) day)"
_CLOCK = r"at (?:(noon|midnight)|(\d\d?)(?:[:.](\d\d))?(?: ?([ap])\.?m\b\.?| o'clock)?)"
_OFTEN = (
    rf"(?:(?:every|each|on) |(?:every week|weekly) on )?{_DAYS}|(?:every|each) (?:day|morning)"
    r"|daily|(?:(?:every|each|on) )?week(?:day|end)s?"
    rf"|(?:every month|monthly) on {_DATE}|on {_DATE} of (?:every|each) month"
)
_INTERVAL = r"hourly|every hour|every (\d\d?) (minute|hour)s"
_UNIT = rf"{_DAY}|(?:minute|hour|day|morning|evening|night|week(?:day|end)?|month|quarter|year)s?\b"


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(
        source.replace(" ?", r"\s*+").replace(" ", r"\s++"), re.IGNORECASE | re.DOTALL
    )


_AND_THE_REST = rf"(?: (?:in )?(?P<zone>{_ZONE})\b)?(?:[,:.]?(?: (?P<rest>.*))?)"
_AS_CRON = _pattern(
    rf"[{_QUOTES}]?(?P<when>{_CRON})[{_QUOTES}]?(?: (?P<zone>{_ZONE})\b)?(?: (?P<rest>.*))?"
)
_IN_WORDS = _pattern(
    rf"(?P<when>(?:{_OFTEN}),? {_CLOCK}|{_CLOCK},? (?:{_OFTEN})|{_INTERVAL}){_AND_THE_REST}"
)
# The time goes on in a way that is not understood, so the part that is would be wrong.
_MORE_OF_A_TIME = _pattern(
    rf"(?:and|or|except|until|at|on|from|between|in the|starting)\b|\d|{_DAY}"
)
_ABOUT_A_TIME = _pattern(
    rf"(?:(?:every|each)(?: (?:other|\d+\w*|first|second|third|last))? (?:{_UNIT})(?! of the [^m])"
    rf"|(?:{_OFTEN}|weekly|monthly|tomorrow)(?:$|,? (?:at \d|run\b))|{_CLOCK} (?:every|on|daily))"
)


@dataclass(frozen=True)
class Time:
    cron: str
    zone: str | None
    rest: str
    """The words after it."""


def cron_in(text: str) -> Time | None:
    found = _AS_CRON.fullmatch(text)
    return Time(found["when"], found["zone"], (found["rest"] or "").strip()) if found else None


def time_in_words(text: str) -> Time | None:
    """The time that the text begins with, if all of it is understood."""
    found = _IN_WORDS.fullmatch(text)
    if not found or _MORE_OF_A_TIME.match(rest := (found["rest"] or "").strip()):
        return None
    cron = _as_cron(" ".join(found["when"].casefold().split()))
    return Time(cron, found["zone"], rest) if cron else None


def is_about_a_time(text: str) -> bool:
    """Whether it begins as a schedule's time would, understood or not."""
    return _ABOUT_A_TIME.match(text) is not None


def _as_cron(when: str) -> str | None:
    if interval := re.fullmatch(_INTERVAL, when):
        number, is_minutes = int(interval[1] or 1), interval[2] == "minute"
        if not number or (60 if is_minutes else 24) % number:
            return None  # Cron would begin again at each full hour or day.
        step = f"*/{number}" if number > 1 else "*"
        return f"{step} * * * *" if is_minutes else f"0 {step} * * *"
    clock = re.search(rf"\b{_CLOCK}", when)
    assert clock
    word, hours, minutes, half = clock.groups()
    hour = 12 * (word == "noon") if word else int(hours)
    if half and not 1 <= hour <= 12:
        return None
    hour = hour % 12 + 12 * (half == "p") if half else hour
    return f"{int(minutes or 0)} {hour} {_day_of_month(when)} * {_weekdays(when)}"


def _day_of_month(when: str) -> str:
    date = re.search(_DATE, when)
    return date[1] or {"first": "1", "last": "L"}[date[2]] if date else "*"


def _weekdays(when: str) -> str:
    if part := re.search("week(day|end)", when):
        return "MON-FRI" if part[1] == "day" else "SAT,SUN"
    week, days = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"], list[int]()
    for is_a_range, name in re.findall(rf"(-|to|through)?\s*\b({_DAY})", when):
        day = week.index(name[:3])
        while is_a_range and days[-1] != day:
            days.append((days[-1] + 1) % 7)
        days.append(day)
    return ",".join(week[day].upper() for day in sorted(set(days))) or "*"
