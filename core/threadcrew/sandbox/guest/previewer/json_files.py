"""Describes JSON and JSON Lines. Records get the same care as a table's rows."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from . import tables
from .columns import Column
from .loader import Loader

MAX_EXCERPT_CHARACTERS = 1500
MAX_KEYS = 25
MAX_DEPTH = 4


def describe(path: Path, text: str, encoding: str) -> str | None:
    """None if it is not JSON, and is not named as such."""
    is_named_so = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    if not (is_named_so or text.lstrip().startswith(("{", "["))):
        return None
    opened = f"open({str(path)!r}, encoding={encoding!r})"
    try:
        data, reading = json.loads(text), f"data = json.load({opened})"
    except ValueError as error:
        try:
            data = [json.loads(line) for line in text.split("\n") if line.strip()]
        except ValueError as in_a_line:
            broken = f"It is not valid JSON ({_cause(text, error, in_a_line)}). It begins:\n"
            return broken + text[:MAX_EXCERPT_CHARACTERS] if is_named_so else None
        reading = f"data = [json.loads(line) for line in {opened} if line.strip()]"
    if path.suffix.lower() in (".jsonl", ".ndjson") and isinstance(data, dict):
        data, reading = [data], f"data = [json.load({opened})]"
    shape = f"Its shape, with first values:\n{_shape(data, MAX_DEPTH)[:MAX_EXCERPT_CHARACTERS]}"
    lists = dict(_lists_of_records("data", data, MAX_DEPTH))
    plainly = f"JSON. Read it with:\n{reading}\n{shape}"
    if not lists:
        return plainly
    longest, *others = sorted(lists, key=lambda name: -len(lists[name]))
    loader = _Records("json_normalize", longest, {}, reading=reading)
    if not encoding.startswith("utf"):
        loader.notes.append(f"It is not Unicode. {encoding} is a guess, so check its accents.")
    if others:
        loader.notes.append(f"That is its longest list of records. {others[0]} is another.")
    try:
        return f"JSON. {tables.described(loader, loader.tidy(lists[longest]))}\n{shape}"
    except (ValueError, TypeError, OverflowError):
        return plainly


@dataclass
class _Records(Loader):
    reading: str = ""

    @property
    def code(self) -> str:
        return "\n".join([self.reading, f"df = pd.{self.reader}({self.path})", *self.steps])

    def tidy(self, records: list[dict[str, Any]]) -> pd.DataFrame:
        table = pd.json_normalize(records)
        columns = []
        for name, values in table.iloc[:, : tables.MAX_COLUMNS].items():
            kinds = set(map(type, values.dropna()))
            if str in kinds and kinds <= {str, int, float}:
                columns.append(
                    (Column(name, [*map(str, values.dropna().unique())]), kinds != {str})
                )
                columns[-1][0].classify()
        written = [column.written for column, _ in columns if column.written]
        proven = {mark for each in written if len(each.marks) == 1 for mark in each.marks}
        for column, is_mixed in columns:
            self._convert(column, proven, is_mixed=is_mixed)
            self.notes += column.notes
            self.doubts += column.doubts
        return self._run(table, self.steps)

    def _convert(self, column: Column, proven: set[str], *, is_mixed: bool) -> None:
        if column.kind == "number":
            if not is_mixed and all(map(str.isdigit, column.values)):  # Ids are quoted on purpose.
                self.notes.append(f"{column.name!r} holds digits as text. Convert it to add it up.")
                return
            column.settle_mark(proven, usual=".")
            if column.written:
                column.convert_figures()
                self.notes.append(f"{column.name!r} holds quoted numbers, which are converted.")
        elif is_mixed and column.kind != "date" and not column.doubts:
            self.doubts.append(f"{column.name!r} holds both numbers and text.")
        if not column.conversion:
            return
        code = column.code
        self.steps += [f"{code} = {code}.map(str, na_action='ignore')"] * is_mixed
        if column.kind != "text" and (marks := sorted(column.missing)):
            self.steps.append(f"{code} = {code}.mask({code}.isin({marks!r}))")
            self.notes.append(f"Read as missing in {column.name!r}: {', '.join(map(repr, marks))}.")
        self.steps.append(f"{code} = {column.conversion}")


def _cause(text: str, as_a_whole: ValueError, in_a_line: ValueError) -> str:
    """In JSON Lines, the second line is always too much for the whole, and says nothing."""
    if isinstance(in_a_line, json.JSONDecodeError) and str(as_a_whole).startswith("Extra data"):
        number = text.split("\n").index(in_a_line.doc) + 1
        if number > 1:
            return f"{in_a_line.msg}: line {number} column {in_a_line.colno}"
    return str(as_a_whole)


def _lists_of_records(name: str, value: object, depth: int) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list) and any(value) and all(isinstance(row, dict) for row in value):
        yield name, value
    elif isinstance(value, dict) and depth:
        for key, inner in value.items():
            yield from _lists_of_records(f"{name}[{key!r}]", inner, depth - 1)


def _shape(value: object, depth: int) -> str:
    if isinstance(value, dict | list) and value and not depth:
        return "..."
    if isinstance(value, dict):
        shown = list(value.items())[:MAX_KEYS]
        fields = [f"{key[:60]!r}: {_shape(inner, depth - 1)}" for key, inner in shown]
        more = [f"... {len(value):,} keys in all"] * (len(value) > MAX_KEYS)
        return f"{{{', '.join(fields + more)}}}"
    if isinstance(value, list) and value:
        return f"[{_shape(value[0], depth - 1)}, ... {len(value):,} in all]"
    return repr(value)[:60]
