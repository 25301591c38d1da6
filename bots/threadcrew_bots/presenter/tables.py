"""A Markdown table, cut into parts that fit or drawn as aligned text."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from markdown_it.token import Token
from rich.cells import cell_len

from threadcrew_bots.presenter.parser import as_meant, plain

MAX_WIDTH = 80
MAX_ROWS = 500
"""A longer one is always text, which takes fewer messages."""
_MAX_HEADING_CHARACTERS = 60


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[str]]
    """Each cell's Markdown, with the header first."""

    @classmethod
    def read(cls, tokens: Sequence[Token]) -> Self:
        rows: list[list[str]] = []
        for token in tokens:
            if token.type == "table_close":
                break
            if token.type == "tr_open":
                rows.append([])
            if token.type == "inline":
                rows[-1].append(as_meant(token.content))
        return cls(rows)

    def __str__(self) -> str:
        header, *body = ([cell.replace("|", r"\|") for cell in row] for row in self.rows)
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, "-" * len(header), *body))

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds only figures."""
        columns = zip(*self.rows, strict=True)
        return [not any(char.isalpha() for char in "".join(cells)) for _, *cells in columns]

    def in_parts(self, fits: Callable[[str], bool]) -> list[str]:
        """Empty unless every row fits under the header."""
        header, *body = self.rows

        def first(count: int) -> str:
            return str(Table([header, *body[:count]]))

        parts = []
        while 0 < len(body) <= MAX_ROWS:
            count = len(body)
            if not fits(first(count)):
                count = bisect_left(range(1, count), True, key=lambda n: not fits(first(n)))
            if not count:
                return []
            parts.append(first(count))
            body = body[count:]
        return parts

    def aligned(self) -> str:
        """Aligned columns, or one paragraph for each row where they would wrap."""
        header, *body = rows = [list(map(plain, row)) for row in self.rows]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        if body and sum(widths) + 2 * (len(widths) - 1) > MAX_WIDTH:
            header = [_shortened(cell) for cell in header]
            records = (zip(header, row, strict=True) for row in body)
            return "\n\n".join("\n".join(map(": ".join, record)) for record in records)
        numeric = self.numeric

        def padded(index: int, cell: str) -> str:
            padding = " " * (widths[index] - cell_len(cell))
            return padding + cell if numeric[index] else cell + padding

        ruled = [header, ["-" * width for width in widths], *body]
        return "\n".join("  ".join(padded(*it) for it in enumerate(row)).rstrip() for row in ruled)


def _shortened(heading: str) -> str:
    is_short = len(heading) <= _MAX_HEADING_CHARACTERS
    return heading if is_short else f"{heading[: _MAX_HEADING_CHARACTERS - 1]}…"
