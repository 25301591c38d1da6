"""Finds the table among a sheet's rows: what stands above it, its header, and what follows it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .figures import MISSING

Row = Sequence[str]

HEAD_ROWS = 100
_MAX_TITLE_ROWS = 12
_FIGURE = re.compile(r"[\W_]{0,4}\d[\d\W_T]*[\w%°]{0,4}")
_YEAR = re.compile(r"(19|20)\d\d")
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|sum|summe|gesamt|totaal|totale|итого|合计|合計|总计)\s*:?", re.I
)
_TOTAL_OF = re.compile(
    rf"(?:{_TOTAL.pattern})( \S+){{1,3}}|(\S+ ){{1,3}}(?:{_TOTAL.pattern})", re.I
)


@dataclass(frozen=True)
class Layout:
    first: int
    """The header's row, or the first of the data where there is no header."""
    has_header: bool = True
    has_units: bool = False
    """The row under the header is not data."""


def find_layout(head: Sequence[Row]) -> Layout:
    rows = [[cell.strip() for cell in row] for row in head]
    width = max(map(_filled, rows[-max(len(rows) // 2, 2) :]), default=0) or max(map(_filled, rows))
    start = _below_any_title(rows, width)
    wide = [at for at in range(start, len(rows)) if 2 * _filled(rows[at]) > width]
    data = next((at for at in wide if _is_data(rows[at], rows[at + 1 :])), None)
    above = [at for at in range(start, len(rows) if data is None else data) if any(rows[at])]
    above = [at for at in above if at in wide or _filled(rows[at]) > 1]
    if not above:
        first = start if data is None else data
        return Layout(first, has_header=data is None or _names_a_year(rows[first:]))
    if data is None or len(above) > 3:  # Rows of words alone may be data too.
        return Layout(next((at for at in above if at in wide), above[0]))
    header = max(above, key=lambda at: len({cell for cell in rows[at] if _is_a_name(cell)}))
    between = [rows[at] for at in range(header + 1, data)]
    return Layout(header, has_units=len(between) == 1 and _is_units(between[0], rows[data]))


def footer_labels(tail: Sequence[Row]) -> list[tuple[int, str]]:
    """The column and first text of each total or note under the table, from the last upwards."""
    labels: list[tuple[int, str]] = []
    for at in reversed(range(1, len(tail))):
        row = [cell.strip() for cell in tail[at]]
        if not any(row):
            continue
        column = next(index for index, cell in enumerate(row) if cell)
        # A lone value is a note only where a gap or its own look sets it apart from the data.
        filled = (_filled([cell.strip() for cell in each]) for each in tail[max(at - 3, 0) : at])
        is_apart = [count for count in filled if count != 1][-1:] == [0]
        is_a_note = len(row) > 1 and _filled(row) == 1 and not _FIGURE.fullmatch(row[column])
        is_a_note = is_a_note and (is_apart or bool(re.search(r": |^[*(#]", row[column])))
        if not (_TOTAL.fullmatch(row[column]) or is_a_note or row[column] == "```"):
            break
        labels.append((column, tail[at][column]))
    return labels


def may_be_a_total(label: str) -> bool:
    """Also `Total sales` and `Paris Total`. Those could be names, so they are never left out."""
    return bool(_TOTAL.fullmatch(label) or _TOTAL_OF.fullmatch(label))


def _below_any_title(rows: Sequence[Row], width: int) -> int:
    for at in reversed(range(1, min(len(rows) - 1, _MAX_TITLE_ROWS))):
        is_a_header = 2 * _filled(rows[at]) > width and not _is_data(rows[at], rows[at + 1 :])
        above = [row for row in rows[:at] if any(row)]
        # In a table of two columns, `Exported, 2024-01-31` looks just like data.
        is_a_title = all(2 * _filled(row) <= width for row in above) or (
            width <= 3 and all(_filled(row) <= 2 for row in above) and _is_data(rows[at + 1], ())
        )
        if not any(rows[at - 1]) and is_a_header and is_a_title:
            return at
    return next(at for at, row in enumerate(rows) if any(row) and not row[0].startswith("```"))


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    figures = [cell for cell in row if _FIGURE.fullmatch(cell)]
    if len(figures) > 1 and below and _are_periods(figures):
        return False
    return bool(figures)


def _are_periods(figures: Sequence[str]) -> bool:
    """Years or months in a row are the names of columns."""
    is_ordered = list(figures) in (sorted(set(figures)), sorted(set(figures), reverse=True))
    is_periods = all(re.fullmatch(r"(19|20)\d\d([-/ ]?Q?\d{1,2}|-\d\d-01.*)?", f) for f in figures)
    return is_ordered and is_periods and (len(figures) > 2 or all(map(_YEAR.fullmatch, figures)))


def _names_a_year(rows: Sequence[Row]) -> bool:
    """As in `Country,2023`: the first row's only figures are years, and none stands below them."""
    first, *others = rows
    columns = [at for at, cell in enumerate(first) if _FIGURE.fullmatch(cell)]
    below = [row[at] for row in others for at in columns if at < len(row)]
    is_years = all(_YEAR.fullmatch(first[at]) for at in columns)
    return is_years and bool(below) and not any(map(_YEAR.fullmatch, below))


def _is_units(row: Row, data: Row) -> bool:
    """Words over the figures, and nothing over the words. Otherwise it may be a row of data."""
    said = [(cell, below) for cell, below in zip(row, data, strict=False) if cell not in MISSING]
    return bool(said) and all(
        _FIGURE.fullmatch(below) or not _is_a_name(cell) for cell, below in said
    )


def _is_a_name(cell: str) -> bool:
    return bool(cell) and cell[0] not in "(["


def _filled(row: Row) -> int:
    return sum(map(bool, row))
