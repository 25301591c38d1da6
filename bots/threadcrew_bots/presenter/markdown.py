"""Markdown for chat: other people's text made literal, and long text split."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice

from threadcrew.agent.replies.fences import fenced, split_fences
from threadcrew.display import printable
from threadcrew_bots.presenter.parser import PARSER, as_meant, plain
from threadcrew_bots.presenter.tables import Table

Fits = Callable[[str], bool]

_LONGEST_MESSAGE = 16_000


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


def gist(text: str, limit: int) -> str:
    """The start of its prose, as one line of plain text."""
    return one_line(plain(as_meant(split_fences(text)[1][: 8 * limit])), limit)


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
def split(
    text: str, fits: Fits, most: int | None = None, *, tables: bool = False
) -> tuple[str, ...]:
    """Parts that each fit. A fence that is cut is closed, and opened again with its language.

    With `tables`, one that can be made to fit stays a table, with its header in every part.
    """

    def pieces(block: _Block | Table) -> Iterable[str]:
        rows = block.in_parts(fits) if tables and isinstance(block, Table) else []
        return rows or _pieces(_as_text(block), fits)

    return tuple(islice(packed(chain.from_iterable(map(pieces, _blocks(text))), fits), most))


def packed(pieces: Iterable[str], fits: Fits) -> Iterator[str]:
    """Each holds as many as fit. It reads no further ahead than twice that."""
    source, ahead = iter(pieces), list[str]()

    def fit(count: int) -> bool:
        ahead.extend(islice(source, max(count - len(ahead), 0)))
        return count <= len(ahead) and (count == 1 or fits(paragraphs(*ahead[:count])))

    while fit(1):
        count = _most(fit, guess=2)
        if part := paragraphs(*ahead[:count]):
            yield part
        del ahead[:count]


def _most(fit: Callable[[int], bool], guess: int) -> int:
    """To within 3%, and at least 1. Each try is a parse, so they are few and short."""
    low, high = 1, guess
    while fit(high):
        low, high = high, 2 * high
    while high - low > max(low // 32, 1):
        middle = (low + high) // 2
        low, high = (middle, high) if fit(middle) else (low, middle)
    return low


def without_tables(text: str) -> str:
    """The same with its tables as aligned text, and any open fence closed."""
    return _joined(map(_as_text, _blocks(text)))


def around_tables(text: str) -> list[str | Table]:
    blocks = list(_blocks(text)) if "|" in text else []
    if not any(isinstance(block, Table) for block in blocks):
        return [text]
    sections: list[str | Table] = []
    start = 0
    for end, block in enumerate(blocks):
        if isinstance(block, Table):
            sections += [_joined(blocks[start:end]), block]
            start = end + 1
    return list(filter(None, [*sections, _joined(blocks[start:])]))


def _joined(blocks: Iterable[_Block | Table]) -> str:
    return paragraphs(*(str(block).strip("\n") for block in blocks if str(block).strip()))


def _as_text(block: _Block | Table) -> _Block:
    return _Block(block.aligned(), "") if isinstance(block, Table) else block


def _pieces(block: _Block, fits: Fits) -> Iterator[str]:
    text, start, room = block.text, 0, 1000

    def fit(length: int) -> bool:
        return length <= len(text) - start and fits(
            str(replace(block, text=text[start : start + length]))
        )

    while (left := len(text) - start) > 0:
        may_be_last = left <= (2 * room if start else _LONGEST_MESSAGE)
        room = left if may_be_last and fit(left) else _most(fit, guess=room)
        if (end := start + room) < len(text):
            breaks = (text.rfind(gap, end - room // 2, end) + 1 for gap in ("\n\n", "\n", " "))
            end = next(filter(None, breaks), end)
        if (head := text[start:end]).strip():
            yield str(replace(block, text=head.strip("\n")))
        start = end


def _blocks(text: str) -> Iterator[_Block | Table]:
    """Code and tables come out of any list or quote, as no platform can nest them."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines, done, tokens = text.split("\n"), 0, PARSER.parse(text)
    for index, token in enumerate(tokens):
        if token.map and token.type in ("fence", "code_block", "table_open"):
            yield _Block(as_meant("\n".join(lines[done : token.map[0]])))
            if token.type == "table_open":
                yield Table.read(tokens[index:])
            else:
                yield _Block(token.content, re.split(r"[^\w+#-]", token.info.strip())[0][:20])
            done = token.map[1]
    yield _Block(as_meant("\n".join(lines[done:])))
