"""A query's rows, as a model and a workspace take them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from threadcrew.errors import TooLarge
from threadcrew.sandbox.interface import MAX_FILE_BYTES
from threadcrew.text import as_a_cell, counted
from threadcrew.tools.interface import ToolResult

SHOWN_ROWS = 10
_NOT_READ_AS_TEXT = re.compile(r"(?i)\s*[-+]?[\d.]+(e[-+]?\d+)?\s*|n/?a|null|none|nan")


def saved(rows: Iterator[Sequence[Any]], path: str, max_rows: int) -> ToolResult:
    """Part of a result is never saved, as it would be summed as if it were the whole."""
    text, shown, count, has_guarded = io.StringIO(), io.StringIO(), 0, False
    names: Sequence[Any] = ()
    misread: dict[str, None] = {}
    writer = csv.writer(text, lineterminator="\n")
    for count, row in enumerate(rows):
        cells, names = list(map(_cell, row)), names or row
        if count:
            misread |= {n: None for n, v in zip(names, row, strict=True) if _may_be_misread(v)}
        has_guarded |= any(map(_is_a_formula, row))
        writer.writerow(cells)
        if count > max_rows or text.tell() > MAX_FILE_BYTES:
            raise _too_large(max_rows)
        if count <= SHOWN_ROWS:
            csv.writer(shown, lineterminator="\n").writerow(str(cell)[:80] for cell in cells)
    if len(content := text.getvalue().encode(errors="replace")) > MAX_FILE_BYTES:
        raise _too_large(max_rows)
    note = "Text that a spreadsheet would run as a formula starts with an added '.\n" * has_guarded
    summary = f"Saved {counted(count, 'row')} as {path}. Read it with {_reading(path, misread)}."
    which = "All of it" if count <= SHOWN_ROWS else f"Only its first {SHOWN_ROWS} rows"
    return ToolResult(f"{summary}\n{note}{which}:\n{shown.getvalue()}", {path: content})


def _may_be_misread(value: object) -> bool:
    """Left to itself, pandas makes a number of the postcode 01067, and a gap of Namibia's NA."""
    return isinstance(value, str) and bool(_NOT_READ_AS_TEXT.fullmatch(value))


def _reading(path: str, text_columns: Iterable[str]) -> str:
    types = ", ".join(f"{name!r}: str" for name in text_columns)
    options = f", dtype={{{types}}}, keep_default_na=False, na_values=['']" if types else ""
    return f"pd.read_csv({path!r}{options})"


def _cell(value: object) -> object:
    if isinstance(value, bytes):
        return value.hex()
    return as_a_cell(value) if isinstance(value, str) else "" if value is None else value


def _is_a_formula(value: object) -> bool:
    return isinstance(value, str) and as_a_cell(value) != value


def _too_large(max_rows: int) -> TooLarge:
    return TooLarge(
        f"The result is over the limit of {max_rows:,} rows or {MAX_FILE_BYTES >> 20} MB, so "
        "nothing was saved. Group or filter in the query, or add a LIMIT."
    )
