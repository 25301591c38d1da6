"""Tells a mistyped command from a task that merely begins like one."""

from collections.abc import Collection
from difflib import get_close_matches

from threadcrew_bots.handlers.commands import WORDS
from threadcrew_bots.handlers.times import cron_in, time_in_words

_LISTS = ("teams", "recipes", "schedules", "status", "notes")
_USAGE = {
    "run": "run NAME",
    "forget": "forget NAME",
    "unschedule": "unschedule ID",
    "schedule": "schedule every Monday at 9am TASK",
}
_LIKENESS = 0.75  # Two letters of four may be swapped.


def command_meant(text: str, recipes: Collection[str], schedules: Collection[str]) -> str | None:
    """For text that is no command as it stands. One like word is not enough: the rest must fit."""
    match text.strip().rstrip(".!?").casefold().split(maxsplit=1):
        case [word]:
            meant = _nearest(word, (*WORDS, *_LISTS, *_USAGE))
            return meant and _USAGE.get(meant, meant)
        case ["list" | "show" | "my", word] | [word, "list"] if word in _LISTS:
            return word
        case [word, rest]:
            verb = _nearest(word, _USAGE)
        case _:
            return None
    if verb == "schedule":
        return _USAGE[verb] if word != verb and (cron_in(rest) or time_in_words(rest)) else None
    names = schedules if verb == "unschedule" else recipes
    # With a dot, it is more likely a file to be run.
    name = verb and not {" ", "."} & set(rest) and _nearest(rest, names)
    return f"{verb} {name}" if name else None


def _nearest(word: str, known: Collection[str]) -> str | None:
    return next(iter(get_close_matches(word[:100], known, n=1, cutoff=_LIKENESS)), None)
