"""What a database says of its tables, in one form for every kind. Names are as SQL takes them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

Records = Iterable[Sequence[Any]]


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    comment: str


@dataclass(frozen=True)
class Key:
    columns: tuple[str, ...]
    target: str | None
    """The table that a foreign key points at. None for the primary key."""
    target_columns: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[Column]
    keys: Sequence[Key]
    comment: str
    rows: int | None
    """An estimate, where there is one."""
    is_view: bool
    may_have_more_rows: bool = False


def tables_from(tables: Records, columns: Records, keys: Records) -> list[Table]:
    """Every record begins with its table's name. A table with no column to read is left out."""
    columns_of, keys_of = _by_table(columns), _by_table(keys)
    return [
        Table(
            name,
            [Column(column, kind, about or "") for column, kind, about in columns_of[name]],
            keys_from(keys_of[name]),
            comment or "",
            rows,
            bool(is_view),
        )
        for name, comment, is_view, rows in tables
        if name in columns_of
    ]


def keys_from(parts: Records) -> list[Key]:
    """Each part is a key's id, one of its columns, and the table and column that it points at."""
    keys = []
    for _, own in groupby(parts, key=lambda part: part[0]):
        _, columns, targets, target_columns = zip(*own, strict=True)
        keys.append(Key(columns, targets[0], tuple(filter(None, target_columns))))
    return keys


def quoted(name: str, mark: str = '"') -> str:
    is_plain = re.fullmatch(r"[^\W\d]\w*", name)
    return name if is_plain else mark + name.replace(mark, mark * 2) + mark


def _by_table(records: Records) -> dict[str, list[Sequence[Any]]]:
    grouped = defaultdict[str, list[Sequence[Any]]](list)
    for table, *rest in records:
        grouped[table].append(rest)
    return grouped
