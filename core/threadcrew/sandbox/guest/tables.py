"""A CSV file for SQL to query. It is the very table that the file's preview showed."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from .previewer import delimited
from .previewer.text import decoded

_TYPES = {"i": "INTEGER", "u": "INTEGER", "b": "INTEGER", "f": "REAL"}


def read_table(path: Path) -> tuple[dict[str, str], Iterator[tuple[object, ...]]]:
    """The columns with their SQLite types, and the rows. Raises ValueError if it has none."""
    if not (found := decoded(path.read_bytes())) or not found[0].strip():
        raise ValueError("it holds no text")
    with warnings.catch_warnings(action="ignore"):
        loader, table = delimited.read(path, *found)
    for remark in loader.remarks:
        print(f"{path}: {remark}", file=sys.stderr)
    types = [_TYPES.get(dtype.kind, "TEXT") for dtype in table.dtypes]
    rows = zip(*(_cells(values) for _, values in table.items()), strict=True)
    return dict(zip(_distinct(table.columns), types, strict=True)), rows


def _cells(values: pd.Series) -> Iterator[object]:
    """A date becomes ISO text, which is what SQLite's functions take."""
    cells = values.astype(str) if values.dtype.kind == "M" else values
    return (None if gap else cell for cell, gap in zip(cells, values.isna(), strict=True))


def _distinct(header: Iterable[str | int]) -> list[str]:
    """To SQL, names that differ only in case are the same."""
    names: dict[str, str] = {}
    for number, cell in enumerate(header):
        name = cell if isinstance(cell, str) else f"column_{cell}"
        while name.lower() in names:
            name += f"_{number}"
        names[name.lower()] = name
    return list(names.values())
