"""Markdown for chat: other people's text made literal, tables made readable, long text split."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.cells import cell_len

from threadcrew.agent.replies.fences import fenced, split_fences
from threadcrew.display import printable

Fits = Callable[[str], bool]

MAX_TABLE_WIDTH = 80
_LONGEST_MESSAGE = 16_000
_MAX_HEADING_CHARACTERS = 60
PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
PARSER.disable("reference")  # Or a list of sources such as `[1]: https://…` would vanish.


def literal(text: str) -> str:
    """One line of plain text, as Markdown that shows just that."""
    return re.sub(r"[\\`*_~\[\]<>|#&]", r"\\\g<0>", one_line(text))


def code_span(text: str) -> str:
    text = one_line(text)
    if "`" not in text:
        return f"`{text}`"
    ticks = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{ticks} {text} {ticks}"


def code_block(text: str, language: str = "") -> str:
    return fenced(printable(text), language)


def one_line(text: str, limit: int = 1000) -> str:
    line = " ".join(printable(text[: 8 * limit]).split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def tail(text: str, characters: int) -> str:
    """The end of text that is still being written, inside its fence if it is cut in one."""
    if len(text) <= characters:
        return text
    line_end = text.find("\n", -characters, -characters // 2)
    cut = line_end + 1 if line_end >= 0 else len(text) - characters
    blocks, _ = split_fences(text[:cut])
    fence = "```\n" if blocks and not blocks[-1].closed else ""
    return f"…\n\n{fence}{text[cut:]}"


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


@dataclass(frozen=True)
class _Block:
    text: str
    language: str | None = None
    """Set, if only to "", for code."""

    def __str__(self) -> str:
        return self.text if self.language is None else fenced(self.text, self.language)


@lru_cache(maxsize=512)  # A thread's script is written again at every edit.
def split(text: str, fits: Fits, most: int | None = None) -> tuple[str, ...]:
    """Parts that each fit. A fence that is cut is closed, and opened again with its language."""
    parts = [""]
    for block in _blocks(text.replace("\r\n", "\n").replace("\r", "\n")):
        for piece in _pieces(block, fits):
            if not parts[-1] or fits(paragraphs(parts[-1], piece)):
                parts[-1] = paragraphs(parts[-1], piece)
            else:
                parts.append(piece)
            if most and len(parts) > most:
                return tuple(parts[:most])
    return tuple(filter(None, parts))


def _pieces(block: _Block, fits: Fits) -> Iterator[str]:
    while block.text.strip():
        end = _room(block, fits)
        if end < len(block.text):
            breaks = (block.text.rfind(gap, end // 2, end) + 1 for gap in ("\n\n", "\n", " "))
            end = next(filter(None, breaks), end)
        if (head := block.text[:end]).strip():
            yield str(replace(block, text=head.strip("\n")))
        block = replace(block, text=block.text[end:])


def _room(block: _Block, fits: Fits) -> int:
    def is_too_long(length: int) -> bool:
        return not fits(str(replace(block, text=block.text[:length])))

    most = min(len(block.text), _LONGEST_MESSAGE)
    if not is_too_long(most):
        return most
    return max(bisect_left(range(most), True, key=is_too_long) - 1, 1)


def _blocks(text: str) -> Iterator[_Block]:
    """Code and tables come out of any list or quote, as no platform can nest them."""
    lines, done, tokens = text.split("\n"), 0, PARSER.parse(text)
    for index, token in enumerate(tokens):
        if token.map and token.type in ("fence", "code_block", "table_open"):
            yield _Block("\n".join(lines[done : token.map[0]]))
            if token.type == "table_open":
                yield _Block(_table(_rows(tokens[index:])), "")
            else:
                yield _Block(token.content, re.split(r"[^\w+#-]", token.info.strip())[0][:20])
            done = token.map[1]
    yield _Block("\n".join(lines[done:]))


def _rows(tokens: Sequence[Token]) -> list[list[str]]:
    rows: list[list[str]] = []
    for token in tokens:
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append([])
        if token.type == "inline":
            rows[-1].append("".join(map(_cell_text, token.children or ())))
    return rows


def _cell_text(token: Token) -> str:
    return f"({token.attrs['href']}) " if token.type == "link_open" else token.content


def _table(rows: list[list[str]]) -> str:
    """Aligned columns, or one paragraph for each row where they would wrap."""
    header, *body = rows
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    if body and sum(widths) + 2 * (len(widths) - 1) > MAX_TABLE_WIDTH:
        header = [one_line(cell, _MAX_HEADING_CHARACTERS) for cell in header]
        records = (zip(header, row, strict=True) for row in body)
        return "\n\n".join("\n".join(map(": ".join, record)) for record in records)
    numeric = [all(_is_a_figure(row[index]) for row in body) for index in range(len(widths))]

    def aligned(index: int, cell: str) -> str:
        padding = " " * (widths[index] - cell_len(cell))
        return padding + cell if numeric[index] else cell + padding

    ruled = [header, ["-" * width for width in widths], *body]
    return "\n".join("  ".join(aligned(*cell) for cell in enumerate(row)).rstrip() for row in ruled)


def _is_a_figure(cell: str) -> bool:
    return not any(char.isalpha() for char in cell)
