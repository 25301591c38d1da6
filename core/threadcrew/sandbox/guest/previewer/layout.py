"""Finds the table among a sheet's rows. Row 1 is its header, and the rest is data, unless
something in the rows says otherwise."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, zip_longest

from . import dates, figures

Row = Sequence[str]

HEAD_ROWS = 100
_MAX_TITLE_ROWS = 30
_TOTAL = r"(grand |sub-?)?(totals?|sum|summe|gesamt|totaal|totale|average|итого|合计|合計|总计)"
_A_TOTAL = re.compile(rf"{_TOTAL}:?( \S+){{0,5}}|(\S+ ){{1,3}}{_TOTAL}:?", re.IGNORECASE)
_LOOKS_OF_A_NOTE = (r"^[*†(\[#`]", ": ", r"\w{4}\.$", r"( \S+){4}")


def find_header(head: Sequence[Row]) -> int:
    """Or the first row of the data, where there is no header."""
    used = [at for at, row in enumerate(head) if any(map(_kind, row))] or [0]
    while used[1:] and is_one_text(head[used[-1]]):  # A note at the end heads nothing.
        used.pop()
    first = used[0]
    for count, at in enumerate(used[1:_MAX_TITLE_ROWS], 1):
        if all(_stands_above(head[each], head[at - 1 :]) for each in used[:count]):
            first = at
    return first


def is_data(rows: Sequence[Row]) -> bool:
    """The first has figures where the others do, of the same kinds, and they are no scale."""
    whole = [int(cell) for cell in rows[0] if cell.strip().isdecimal() and len(cell) < 9]
    is_a_scale = len(whole) > 2 or (len(whole) == 2 and _kind(str(whole[0])) == "year")
    is_in_order = whole == sorted(set(whole)) or all(a - b == 1 for a, b in pairwise(whole))
    if is_a_scale and is_in_order and (_kind(rows[0][0]) in ("", "word") or whole[0] == 0):
        return False
    columns = [(kind, below) for kind, below in _columns(rows) if kind and below]
    typed = [kind != "word" for kind, below in columns if _are_figures(below)]
    return bool(typed) and all(typed) and all(k == "word" or k in below for k, below in columns)


def is_units(rows: Sequence[Row]) -> bool:
    """The first has words over the figures, and nothing but brackets over the words."""
    cells = zip(rows[0] if rows else (), _columns(rows), strict=False)
    said = [k == "word" and (_are_figures(below) or c[0] in "([") for c, (k, below) in cells if k]
    return bool(said) and all(said) and len(rows[0]) > 1


def notes_below(tail: Sequence[Row]) -> list[int]:
    """The rows at the end that hold one text, from the first that is set apart by a gap or by
    its look. Without either, such a row is data with its other cells missing."""
    start = len(tail)
    while start and is_one_text(tail[start - 1]):
        start -= 1
    for at in range(start, len(tail)) if start and len(tail[0]) > 1 else ():
        for column, cell in [(n, cell) for n, cell in enumerate(tail[at]) if cell.strip()][:1]:
            above = [row[column] for row in tail[:start]]
            looks = [re.compile(look).search for look in _LOOKS_OF_A_NOTE]
            stands_out = any(fits(cell) and not any(map(fits, above)) for fits in looks)
            if stands_out or "word" not in map(_kind, above) or not any(tail[at - 1]):
                return list(range(at, len(tail)))
    return []


def may_be_a_total(label: str) -> bool:
    """`Total` is also a company, so only the sums can tell."""
    return bool(_A_TOTAL.fullmatch(label.strip()))


def _stands_above(row: Row, rows: Sequence[Row]) -> bool:
    """Whether `row` is a title, a note or a row of groups, if a table starts at `rows[1]`."""
    is_apart, table = not "".join(rows[0]).strip(), rows[1:]
    own, names = ([bool(cell.strip()) for cell in each] for each in (row, table[0]))
    filled, width = sum(own), sum(names)
    # A header often lacks its first name. A title or a group leaves a gap after itself.
    span = [*own, False][: len(names) - names[::-1].index(True)]
    has_gaps = filled < width and (True, False) in pairwise(span)
    is_a_label = is_apart and filled == 2 <= width
    if not (has_gaps or is_a_label or is_one_text(row)):
        return False
    if is_data(table):
        return has_gaps and filled == 1 and (is_apart or len(row) == 1)
    if {kind for kind, below in _columns(table) if _are_figures(below)} == {"word"}:
        return has_gaps or is_a_label or (own[0] and not is_one_text(table[0]))
    is_slight = 2 * filled <= width or is_apart or len(row) < len(names) - 1 or is_one_text(row)
    return (has_gaps and is_slight) or (is_a_label and "date" in map(_kind, row))


def is_one_text(row: Row) -> bool:
    """Or none. A comma in a sentence starts no new cell."""
    cells = [cell for at, cell in enumerate(row) if cell.strip() and not (at and cell[0] == " ")]
    return [_kind(cell) for cell in cells] in ([], ["word"])


@lru_cache(10_000)
def _kind(cell: str) -> str:
    if (cell := cell.strip()) in figures.MISSING:
        return ""
    if dates.looks_like_one(cell):
        return "date"
    if re.fullmatch(r"(19|20)\d\d", cell):
        return "year"
    if figures.is_a_figure(cell):
        return "measure" if cell[-1].isalpha() else "number"
    return "word"


def _columns(rows: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Each column's kind in the first row, and the kinds below it."""
    kinds = zip_longest(*(map(_kind, row) for row in rows), fillvalue="")
    return [(top, [*filter(None, rest)]) for top, *rest in kinds]


def _are_figures(kinds: Sequence[str]) -> bool:
    return 2 * kinds.count("word") < len(kinds)
