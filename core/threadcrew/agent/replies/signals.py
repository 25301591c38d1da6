"""What an agent signals in prose: a keyword, a question, a task or a name.

Code blocks and quotations never count, so repeating outside text signals nothing.
"""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from threadcrew.agent.replies.fences import split_fences
from threadcrew.conversation.events import Assignment

_KEYWORDS_TRIED = 5
_MENTIONS_THE_WORD = re.compile(
    r"(\b(say|says|said|saying|write|reply|with|word|not|prints?|printed|output|is|was)\W*|[\"'“`])$",
    re.IGNORECASE,
)
_QUESTION = re.compile(r"^[*_ ]*QUESTION[*_]*:[*_ ]*(\S.*)", re.MULTILINE | re.DOTALL)


def own_words(text: str) -> str:
    _, prose = split_fences(text)
    return "\n".join(line for line in prose.split("\n") if not line.lstrip().startswith(">"))


def take_keywords(text: str, keywords: Iterable[str]) -> tuple[str, tuple[str, ...]]:
    """The text without its keywords, and those that it ended with or gave a line of their own."""
    found = []
    for keyword in [each for each in keywords if each in text]:  # The pattern is slow to search.
        word = rf"[*_]{{0,2}}(?<![^\W_]){re.escape(keyword)}[.!*_]{{0,3}}[ \t\r]*$"
        for match in reversed(list(re.finditer(word, text, re.MULTILINE))[-_KEYWORDS_TRIED:]):
            before, after = text[: match.start()], text[match.end() :]
            line = before.rpartition("\n")[2]
            is_last = not after.strip() and not _MENTIONS_THE_WORD.search(line[-20:])
            blocks, _ = split_fences(before)
            in_code = blocks and not blocks[-1].closed
            if (is_last or not line.strip()) and not in_code and not line.lstrip().startswith(">"):
                text = (before.rstrip() + after).rstrip()
                found.append(keyword)
                break
    return text, tuple(found)


def take_question(text: str) -> tuple[str, str | None]:
    """The text before a closing question to the person, and the question."""
    if split_fences(text)[0] or not (match := _QUESTION.search(text)):
        return text, None
    return text[: match.start()].rstrip(), match[1].strip()


def read_assignments(text: str, names: Sequence[str], *, first: bool) -> tuple[Assignment, ...]:
    """Lines that hold `@Name: task`. Without the @ only at `first`: later, that is a report."""
    assignments = []
    for line in own_words(text).split("\n"):
        line = line.replace("**", "").strip().lstrip("#-*+0123456789.) ").strip("`")
        mention = re.search(r"(?<!\w)@[^@:]{1,64}:", line)
        line = line[mention.start() :].replace("`:", ":", 1) if mention else line
        name, task = addressee(line, names)
        if name and (line.startswith("@") or (first and ":" in line[: len(name) + 2])):
            assignments.append(Assignment(to=name, task=task))
    return tuple(assignments)


def addressee(text: str, names: Sequence[str]) -> tuple[str | None, str]:
    """The name that the text opens with, as `@Name`, `Name:` or `Name,`, and the rest."""
    for name in sorted(names, key=len, reverse=True):
        escaped = re.escape(name)
        opening = rf"\s*(@{escaped}(?![\w-])[:,]?|{escaped}[:,])\s*"
        if match := re.match(opening, text, re.IGNORECASE):
            return name, text[match.end() :]
    return None, text


def read_speaker(text: str, names: Sequence[str]) -> str | None:
    """The one name that a selector's reply gives, however it is decorated."""
    rest, named = _plain(text), []
    for name in sorted(names, key=len, reverse=True):
        if _plain(name).strip() and _plain(name) in rest:
            named.append(name)
            rest = rest.replace(_plain(name), "  ")
    return named[0] if len(named) == 1 else None


def _plain(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", text.casefold())) + " "


def read_json(text: str) -> Any:
    """The JSON that the reply is, or that its only block holds. None if there is none."""
    blocks, _ = split_fences(text)
    try:
        return json.loads(blocks[0].code if len(blocks) == 1 else text)
    except (ValueError, RecursionError):
        return None
