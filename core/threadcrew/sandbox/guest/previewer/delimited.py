"""Finds how a text file's cells are separated and quoted."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import pandas as pd

from .layout import HEAD_ROWS, find_header, is_one_text
from .loader import Loader
from .text import about_the_guess

_SEPARATORS = "\t;|,"  # In a tie the rarer in prose wins.


def is_delimited(path: Path, text: str) -> bool:
    if text.lstrip().startswith("<"):
        return False
    lines = _lines(text)[-10:]
    return path.suffix.lower() in (".csv", ".tsv") or bool(lines[1:] and _sniffed(lines, fewest=10))


def read(path: Path, text: str, encoding: str) -> tuple[Loader, pd.DataFrame]:
    """Raises ValueError if it is not one table."""
    separator, has_spaces = _dialect(text)
    options = {"encoding": encoding, "sep": separator, "skipinitialspace": has_spaces}
    unusual = {name: it for name, it in options.items() if it not in ("utf-8", ",", False)}
    loader = Loader("read_csv", str(path), unusual, about_the_guess(text, encoding))

    def rows(**how: Any) -> Iterator[list[str]]:
        source = io.StringIO(text, newline="")
        return csv.reader(source, delimiter=separator, skipinitialspace=has_spaces, **how)

    csv.field_size_limit(2**30)
    if '"' in text:  # One that is never closed swallows the rows up to the next.
        widths = Counter(len(row) for row in rows(quoting=csv.QUOTE_NONE) if row)
        try:
            if sum(map(bool, rows(strict=True))) < widths.total() and len(widths) == 1:
                loader.doubt("Quotes join lines that each look like a row. quoting=3 parts them.")
        except csv.Error:
            if len(widths.keys() - {1}) == 1 and not text.startswith('"'):
                loader.options["quoting"] = csv.QUOTE_NONE
                loader.remarks.append("A quote is not closed, so quotes are read as text.")
            else:
                loader.doubt("A quote is not closed where its cell ends, so rows may be lost.")
    quoting = loader.options.get("quoting", csv.QUOTE_MINIMAL)
    head = list(islice(rows(quoting=quoting), HEAD_ROWS))
    head[0] = [] if re.fullmatch(r"sep=.?", separator.join(head[0])) else head[0]
    _allow_for_longer_rows(loader, islice(rows(quoting=quoting), find_header(head), None))
    return loader, loader.work_out(head)


def _allow_for_longer_rows(loader: Loader, rows: Iterator[list[str]]) -> None:
    """pandas would refuse them, or make an index of the first column."""
    width, has_longer, overflowing = len(next(rows)), False, 0
    tail = deque[list[str]](maxlen=HEAD_ROWS)
    for row in rows:
        tail.append(row)
        if len(row) > width:
            has_longer, overflowing = True, overflowing + bool("".join(row[width:]).strip())
    rests = [",".join(row[width:]).strip(", ") for row in takewhile(is_one_text, reversed(tail))]
    if overflowing > len(rests := [rest[:80] for rest in rests if rest and width > 1]):
        loader.doubt("Some rows have more fields than the header, so columns may shift.")
    elif has_longer:
        loader.options["usecols"] = range(width)
        loader.remarks += [f"Left out, beyond the last column: {rest!r}." for rest in rests]


def _dialect(text: str) -> tuple[str, bool]:
    """The separator, and whether a space follows it."""
    if told := re.match(r'"?sep=(.)"?[\r\n]', text):
        return told[1], False
    first, *others = lines = _lines(text)
    if "," not in first and others and all(re.fullmatch(r"-?[\d.]+(,\d+)?", o) for o in others):
        return ";", False  # One column, with decimal commas.
    found = _sniffed(lines, fewest=2)
    return (found.delimiter, found.skipinitialspace) if found else (",", False)


def _sniffed(lines: list[str], fewest: int) -> type[csv.Dialect] | None:
    """The sniffer gives up on titles and notes, so it is shown ever shorter runs of lines."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    for size in range(min(len(lines), 10), min(len(lines), fewest) - 1, -1):
        for start in range(len(lines) - size + 1):
            with suppress(csv.Error):
                return sniffer.sniff("\n".join(lines[start : start + size]), _SEPARATORS)
    return None


def _lines(text: str) -> list[str]:
    """The first, without what is quoted, on which the sniffer is both slow and easily misled."""
    bare = re.sub(r'"[^"\n]*"|"[^"]{0,500}"|["\']', "x", text[:200_000])
    return [line for line in bare.splitlines() if line.strip()][:40]
