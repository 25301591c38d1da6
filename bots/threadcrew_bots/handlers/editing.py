"""Lays a card's code out in a form's boxes, and puts it together again."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from threadcrew.conversation.events import CodeFile, Proposal
from threadcrew.errors import TooLarge
from threadcrew_bots.outgoing import FormField
from threadcrew_bots.platform import Platform, units
from threadcrew_bots.presenter.markdown import one_line

FILLED = 0.85
"""How much of a box the code may take, where it is split, so that there is room to add to it."""
MAX_LABEL_CHARACTERS = 45

_BEFORE_A_LINE = re.compile(r"\n(?=[ \t]*\S)")


@dataclass(frozen=True)
class _Box:
    """Platforms trim what is typed, so the space at each end is kept here."""

    path: str
    before: str
    code: str
    after: str


def fields(platform: Platform, proposal: Proposal) -> tuple[FormField, ...]:
    boxes = _boxes(platform, proposal)
    paths = [box.path for box in boxes]

    def label(index: int, path: str) -> str:
        part, parts = paths[: index + 1].count(path), paths.count(path)
        name = one_line(path, MAX_LABEL_CHARACTERS - 18)
        return f"{name} (part {part} of {parts})" if parts > 1 else name

    return tuple(
        FormField(name=f"code{index}", label=label(index, box.path), value=box.code)
        for index, box in enumerate(boxes)
    )


def edited(platform: Platform, proposal: Proposal, typed: Mapping[str, str]) -> dict[str, str]:
    files: dict[str, str] = {}
    for index, box in enumerate(_boxes(platform, proposal)):
        code = typed.get(f"code{index}", "").replace("\r\n", "\n").rstrip()
        if code == box.code.replace("\r\n", "\n"):  # Untouched, it keeps its line ends.
            code = box.code
        # Whoever indents the first line themselves has not had it trimmed.
        before = "" if code[:1].isspace() else box.before
        files[box.path] = files.get(box.path, "") + before + code + box.after
    return files


def _boxes(platform: Platform, proposal: Proposal) -> list[_Box]:
    """A file for which the form has no room is left out, and stays as it is."""
    boxes: list[_Box] = []
    limit = platform.max_field_characters
    for file in proposal.files:
        more = list(_cut(file, limit)) if file.code.strip() else []
        fit = all(units(box.code) <= limit for box in more)
        if fit and len(boxes) + len(more) <= platform.max_fields:
            boxes += more
    if not boxes:
        raise TooLarge("This code is too long for a form here. Use Ask for changes instead.")
    return boxes


def _cut(file: CodeFile, limit: int) -> Iterator[_Box]:
    rest, room = file.code, int(limit * FILLED)
    while True:
        end = len(rest)
        if units(rest) > room:
            reach = len(rest.encode("utf-16-le")[: 2 * room].decode("utf-16-le", errors="ignore"))
            starts = [found.end() for found in _BEFORE_A_LINE.finditer(rest, 1, reach)]
            unindented = [at for at in starts if at > reach // 2 and not rest[at].isspace()]
            end = max(unindented or starts, default=end)
        piece, rest = rest[:end], rest[end:]
        code = piece.strip()
        before = piece[: len(piece) - len(piece.lstrip())]
        yield _Box(file.path, before, code, piece[len(before) + len(code) :])
        if not rest:
            return
