"""Describes a CSV file or a workbook: how to read it, what it holds, and what is ambiguous."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from .layout import HEAD_ROWS, Row
from .loader import Loader

MAX_SHEETS = 4
MAX_SHEET_ROWS = 20_000
"""A workbook is slow to read, so its columns are judged by this many rows."""
MAX_COLUMNS = 40
SHOWN_ROWS = 3

_SEPARATORS = ("\t", ";", "|", ",")  # In a tie the rarer in prose wins.
_TYPES = {"i": "int", "u": "int", "f": "float", "b": "bool", "M": "datetime"}


def is_delimited(path: Path, text: str) -> bool:
    if text.lstrip().startswith("<"):
        return False
    if path.suffix.lower() in (".csv", ".tsv"):
        return True
    return _evenness(_head(text, _separator(text))) > 0.9 and text.count("\n") > 1


def delimited(path: Path, text: str, encoding: str) -> str:
    try:
        return f"A table. {described(*read_delimited(path, text, encoding))}"
    except ValueError as error:
        return f"It cannot be read as a table ({error}). It begins:\n{text[:1000]}"


def read_delimited(path: Path, text: str, encoding: str) -> tuple[Loader, pd.DataFrame]:
    """Raises ValueError if it is not one table."""
    separator = _separator(text)
    loader = Loader("read_csv", str(path), {})
    if encoding != "utf-8":
        loader.options["encoding"] = encoding
    if not encoding.startswith("utf"):
        loader.notes.append(f"It is not Unicode. {encoding} is a guess, so check its accents.")
    if separator != ",":
        loader.options["sep"] = separator
    head = _head(text, separator)
    later_cells = [cell for row in head for cell in row[1:] if cell]
    if later_cells and sum(cell[0] == " " for cell in later_cells) > len(later_cells) / 2:
        loader.options["skipinitialspace"] = True
        head = _head(text, separator, skip_spaces=True)
    try:
        return loader, loader.work_out(head)
    except (ValueError, IndexError, StopIteration) as error:
        raise ValueError(str(error).strip().rpartition("C error: ")[2]) from None


def workbook(path: Path) -> str:
    with pd.ExcelFile(path) as book:
        heads = {
            name: book.parse(name, header=None, dtype=str, nrows=HEAD_ROWS, keep_default_na=False)
            for name in book.sheet_names
        }
    parts = [f"A workbook with the sheets {', '.join(map(repr, heads))}."]
    filled = [(name, head) for name, head in heads.items() if not head.empty]
    for name, head in filled[:MAX_SHEETS]:
        loader = Loader("read_excel", str(path), {"sheet_name": name}, MAX_SHEET_ROWS)
        try:
            table = loader.work_out(head.fillna("").to_numpy().tolist())
            parts.append(f"Sheet {name!r}. {described(loader, table)}")
        except (ValueError, IndexError, StopIteration, NameError):
            start = head.head(6).to_csv(index=False, header=False)[:600]
            parts.append(f"Sheet {name!r} is not one plain table. It begins:\n{start}")
    return "\n\n".join(parts if filled else [*parts, "All are empty."])


def described(loader: Loader, table: pd.DataFrame) -> str:
    is_cut = loader.row_limit is not None and len(table) >= loader.row_limit * 0.9
    size = f"Its first {len(table):,} rows were looked at" if is_cut else f"{len(table):,} rows"
    shown = table.iloc[:, :MAX_COLUMNS]
    columns = [_column(name, values) for name, values in shown.items()]
    columns += [f"and {table.shape[1] - MAX_COLUMNS} more"] * (table.shape[1] > MAX_COLUMNS)
    rows = shown.head(SHOWN_ROWS).map(
        lambda cell: str(cell)[:40] if isinstance(cell, str | list) else cell
    )
    lines = [
        f"Read it with exactly this:\n```python\n{loader.code}\n```",
        *(f"Ambiguous: {doubt}" for doubt in loader.doubts),
        *["Ask about that, or say in your answer what you assumed."] * bool(loader.doubts),
        *loader.notes,
        f"{size}. Columns: {', '.join(columns)}",
        f"First rows:\n{rows.to_csv(index=False, header=False).rstrip()}" * (not table.empty),
    ]
    return "\n".join(filter(None, lines))


def _column(name: object, values: pd.Series) -> str:
    missing = int(values.isna().sum())
    gaps = f", {missing:,} missing" if missing else ""
    return f"{name!r} ({_TYPES.get(values.dtype.kind, 'text')}{gaps})"


def _separator(text: str) -> str:
    if told := re.match(r'"?sep=(.)"?[\r\n]', text):
        return told[1]
    first, *others = text[:20_000].strip().splitlines()[:HEAD_ROWS]
    if "," not in first and others and all(re.fullmatch(r"-?[\d.]+(,\d+)?", o) for o in others):
        return ";"  # One column, with decimal commas.
    scores = {each: _evenness(_head(text, each)) for each in _SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _evenness(rows: Sequence[Row]) -> float:
    """The share of rows that have the commonest number of fields, where that is more than one."""
    widths = [len(row) for row in rows if row]
    commonest = Counter(width for width in widths if width > 1).most_common(1)
    share = commonest[0][1] / len(widths) if commonest else 0
    return share if share > 0.3 else 0


def _head(text: str, separator: str, *, skip_spaces: bool = False) -> list[list[str]]:
    csv.field_size_limit(2**24)
    start = io.StringIO(text[: 2**20], newline="")
    rows = list(
        islice(csv.reader(start, delimiter=separator, skipinitialspace=skip_spaces), HEAD_ROWS)
    )
    if rows and re.fullmatch(r"sep=.?", separator.join(rows[0])):
        rows[0] = []
    return rows
