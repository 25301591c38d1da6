"""Reads how many words a person asks for."""

import re

_LENGTH = re.compile(
    r"(?<![\d,.])(?:(?P<low>\d{1,4}) ?(?:-|\u2013|to|and) ?)?(?P<number>[1-9]\d{0,3})"
    r"(?: words\b|-word (?:proposal|pitch|draft|version))"
    r"(?P<tail> (?:or (?:less|fewer|more)|max|min|at (?:most|least)|each|per|a day))?"
)
# "Articles of at least 800 words" describes the job.
_OF_SOMETHING_ELSE = re.compile(r"s of | (each|per|a day)$")
_AT_LEAST = re.compile(r"least|\bmin|or more|no (less|fewer)|(?<!no )(?<!not )\b(more than|over) $")
_AT_MOST = re.compile(r"\b(under|below|less|fewer|most|max|up to|within|limit|more than|exceed)")


def length_asked_for(text: str) -> tuple[int | None, int | None] | None:
    """The fewest and the most words, by the last length that the text gives."""
    text = text.casefold()
    for match in reversed(list(_LENGTH.finditer(text))):
        lead = re.split(r"[.,;\n]", text[max(match.start() - 20, 0) : match.start()])[-1]
        number, words = int(match["number"]), lead + (match["tail"] or "")
        if _OF_SOMETHING_ELSE.search(words):
            continue
        if match["low"] and int(match["low"]) < number:
            return int(match["low"]), number
        if _AT_LEAST.search(words):
            return number, None
        if _AT_MOST.search(words):
            return None, number
        is_rough = re.search(r"about|around|roughly|approx|~", words)
        return number * 3 // 4, number * 5 // 4 if is_rough else number
    return None
