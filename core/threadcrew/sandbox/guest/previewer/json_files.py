"""Describes JSON and JSON Lines. Records get the same care as a table's rows."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from . import tables
from .columns import AMBIGUOUS, Column, fractions_in, settle_marks
from .loader import about_copies, run
from .text import MAX_EXCERPT_CHARACTERS, about_the_guess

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
    steps, remarks = list[str](), about_the_guess(text, encoding)
    remarks += [f"That is its longest list of records. {it} is another." for it in others[:1]]
    try:
        table = _tidied(pd.json_normalize(lists[longest]), steps, remarks)
    except (ValueError, TypeError, OverflowError):
        return plainly
    code = "\n".join([reading, f"df = pd.json_normalize({longest})", *steps])
    return f"JSON. {tables.described(code, remarks, table)}\n{shape}"


def _tidied(table: pd.DataFrame, steps: list[str], remarks: list[str]) -> pd.DataFrame:
    kinds = {name: set(map(type, values.dropna())) for name, values in table.items()}
    worded = [name for name, it in kinds.items() if {str} <= it <= {str, int, float}]
    distinct = {name: table[name].dropna().unique() for name in worded}
    columns = [Column(name, [*map(str, it)], fractions_in(it)) for name, it in distinct.items()]
    settle_marks(columns, usual=".")
    for column in columns:
        name, code, is_mixed = column.name, column.code, kinds[column.name] != {str}
        if column.figures and not is_mixed and all(map(str.isdigit, column.values)):  # As ids are.
            column.remarks.append(f"{name!r} holds digits as text. Convert it to add it up.")
        elif column.figures:
            column.conversion = column.figures.conversion(column.stripped)
            column.remarks.append(f"{name!r} holds quoted numbers, which are converted.")
        elif is_mixed and column.kind != "date" and not column.remarks:
            column.doubt("there are both numbers and text")
        if column.conversion:
            steps += [f"{code} = {code}.map(str, na_action='ignore')"] * is_mixed
            if column.kind != "text" and (marks := sorted(column.missing)):
                steps.append(f"{code} = {code}.mask({code}.isin({marks!r}))")
                column.remarks.append(f"Read as missing in {name!r}: {marks!r}.")
            steps.append(f"{code} = {column.conversion}")
        remarks += column.remarks
    for name, values in table.select_dtypes(float).items():
        if values.hasnans and values.abs().max() >= 2**53:
            remarks.append(f"{AMBIGUOUS}Long numbers in {name!r} lose digits. `data` has them all.")
    remarks += about_copies(table.astype(str))  # Lists cannot be compared as they are.
    return run(steps, table)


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
