"""Splits a reply into prose and fenced blocks, forgiving what models get wrong about Markdown."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

# The fence is possessive: to give tildes back to `info` one by one takes quadratic time.
_OPENING = re.compile(
    r"(?P<lead>[ \t]*(?:(?:[-*+]|\d+[.)])[ \t]+)?)(?P<fence>`{3,}+|~{3,}+)(?P<info>[^`]*)"
)
# "Here it is: ```python". Only with a label, as a sentence may also just mention a fence.
_OPENING_AFTER_WORDS = re.compile(r"(?P<words>[^`]*[:.][ \t]*)(?P<fence>`{3,})(?P<info>\w+[ \t]*)")


@dataclass(frozen=True)
class Block:
    info: str
    code: str
    closed: bool
    before: str
    """The prose since the last block."""

    @property
    def label(self) -> str:
        return re.split(r"[\s:,}]", self.info.lstrip("{."), maxsplit=1)[0].casefold()

    @property
    def introduction(self) -> str:
        return self.before.rpartition("\n")[2].lstrip()[-300:]


def split_fences(text: str) -> tuple[list[Block], str]:
    """The blocks, and the prose that is left without them."""
    parts = list(_parts(text))
    prose = "\n".join(part for part in parts if isinstance(part, str))
    return [part for part in parts if isinstance(part, Block)], prose


def with_blocks(text: str, code_for: Callable[[Block], str]) -> str:
    """The text with other code in its blocks. A block that is given none is taken out."""
    lines, is_changed = [], False
    for part in _parts(text):
        if isinstance(part, str):
            lines.append(part)
            continue
        code = code_for(part)
        is_changed |= code != part.code
        whole = fenced(code, part.info)
        lines += [whole if part.closed else whole.rstrip("`")] if code else []
    return "\n".join(lines).strip() if is_changed else text


def _parts(text: str) -> Iterator[str | Block]:
    lines = text.replace("\r\n", "\n").split("\n")
    start = position = 0
    while position < len(lines):
        line, words = lines[position], ""
        position += 1
        if opening := _OPENING.fullmatch(line):
            indent = len(opening["lead"])
        elif opening := _OPENING_AFTER_WORDS.fullmatch(line):
            indent, words = 0, opening["words"]
            yield words
        else:
            yield line
            continue
        before = "\n".join([*lines[start : position - 1], words]).strip()
        body, position, closed = _read_body(lines, position, opening["fence"], indent)
        yield Block(opening["info"].strip(), _outdent(body, indent), closed, before)
        start = position


def _read_body(
    lines: list[str], start: int, fence: str, indent: int
) -> tuple[list[str], int, bool]:
    nested = 0
    for position in range(start, len(lines)):
        line = lines[position].rstrip()
        content = line.lstrip()
        if not content.startswith(fence) or len(line) - len(content) > indent + 3:
            continue
        if re.fullmatch(r"\w+", content.lstrip(fence[0])) and content != f"{fence}TERMINATE":
            nested += 1  # A labelled fence in a block, as in a README held in a string.
        elif nested:
            nested -= 1
        elif content.lstrip(fence[0]).strip() in ("", "TERMINATE"):
            return lines[start:position], position + 1, True
    body = "\n".join(lines[start:]).rstrip()
    return body.removesuffix(fence).split("\n"), len(lines), body.endswith(fence)


def _outdent(lines: list[str], indent: int) -> str:
    margin = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    code = "\n".join(line[min(margin, indent) :] for line in lines).strip("\n")
    return f"{code}\n" if code.strip() else ""


def fenced(code: str, label: str = "") -> str:
    """The code in a fence that nothing inside it can close."""
    longest = max(map(len, re.findall(r"`+", code)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{label}\n{code.rstrip()}\n{fence}"
