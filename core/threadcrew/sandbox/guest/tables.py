"""Reads a CSV file as people save them, for SQL to query."""

import codecs
import csv
import io
import itertools
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

_SAMPLE_ROWS = 200
_MISSING = frozenset(("", "NA", "N/A", "n/a", "NULL", "null", "NaN", "-"))
# With a leading zero it is a code, such as a postcode, and beyond 18 digits an identifier.
_NUMBER = (
    r"[-+]?(0|[1-9]\d{{0,17}}|[1-9]\d{{0,2}}([{0}]\d{{3}})+|(?=[{1}]))([{1}]\d+)?([eE][-+]?\d+)?"
)
_THOUSANDS = {".": ",", ",": ". \u00a0\u202f"}
_NUMBERS = {mark: re.compile(_NUMBER.format(others, mark)) for mark, others in _THOUSANDS.items()}

Rows = Iterator[list[str]]


def read_table(path: Path) -> tuple[dict[str, str], Iterator[list[str | None]]]:
    """The columns with their SQLite types, and the rows."""
    csv.field_size_limit(sys.maxsize)
    text = re.sub(r"\Asep=.\r?\n", "", _decoded(path.read_bytes()))
    separator = max(";\t,|", key=lambda each: _shape(text, each))
    _, width = _shape(text, separator)

    def body() -> Rows:
        return itertools.dropwhile(lambda row: _is_title(row, width), _rows(text, separator))

    names = _distinct(next(body(), [""]))
    marks = _decimal_marks(itertools.islice(body(), 1, None), len(names))
    # `1,234` and `1.234` can be read either way. The other columns decide, or else the separator.
    votes = Counter(each[0] for each in marks if len(each) == 1)
    usual = max(votes, key=votes.__getitem__, default="," if separator == ";" else ".")
    chosen = [usual if len(each) == 2 else "".join(each) for each in marks]
    if "," in chosen:
        print(f"{path} was read with a decimal comma.", file=sys.stderr)
    types = {name: "NUMERIC" if mark else "TEXT" for name, mark in zip(names, chosen, strict=True)}
    return types, (_values(row, chosen, path) for row in itertools.islice(body(), 1, None))


def _decoded(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        print("A file that is not UTF-8 was read as Windows-1252.", file=sys.stderr)
        return content.decode("cp1252", errors="replace")


def _rows(text: str, separator: str) -> Rows:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    return (row for row in rows if any(row))


def _shape(text: str, separator: str) -> tuple[int, int]:
    """How many of the first rows have the commonest number of columns, and that number."""
    sample = itertools.islice(_rows(text[: 2**20], separator), _SAMPLE_ROWS)
    widths = [len(row) for row in sample]
    counts = Counter(width for width in widths if width > 1)
    rows, width = max(((rows, width) for width, rows in counts.items()), default=(0, 1))
    # One column of numbers with decimal commas has a header that is not split.
    is_one_column = separator == "," and width == 2 and widths[:1] == [1] and _all_digits(text)
    return (-1, 1) if is_one_column else (rows, width)


def _all_digits(text: str) -> bool:
    return not re.search(r"[^\d\s,.+-]", text.partition("\n")[2])


def _is_title(row: list[str], width: int) -> bool:
    return len(row) < width or (width > 1 and not any(row[1:]))


def _distinct(header: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for number, cell in enumerate(header, start=1):
        name = cell.strip() or f"column_{number}"
        while name.lower() in names:
            name += f"_{number}"
        names[name.lower()] = name
    return list(names.values())


def _decimal_marks(rows: Rows, width: int) -> list[list[str]]:
    """For each column, the decimal marks with which all of it reads as numbers."""
    marks = [list(_NUMBERS) for _ in range(width)]
    for row in rows:
        for possible, cell in zip(marks, row, strict=False):
            if possible and (cell := cell.strip()) not in _MISSING:
                possible[:] = [mark for mark in possible if _NUMBERS[mark].fullmatch(cell)]
    return marks


def _values(row: list[str], marks: list[str], path: Path) -> list[str | None]:
    if any(row[len(marks) :]):
        sys.exit(
            f"A row of {path} has more cells than its header: {row!s:.200}. Use Python for it."
        )
    cells = itertools.zip_longest(row[: len(marks)], marks, fillvalue="")
    return [_number(cell.strip(), mark) if mark else cell or None for cell, mark in cells]


def _number(cell: str, mark: str) -> str | None:
    if cell in _MISSING:
        return None
    for separator in _THOUSANDS[mark]:
        cell = cell.replace(separator, "")
    return cell.replace(mark, ".")
