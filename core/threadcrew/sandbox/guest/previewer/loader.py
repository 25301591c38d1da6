"""Writes the pandas code that reads one table. It is run as it grows, so it is known to work."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from . import layout
from .columns import AMBIGUOUS, Column, settle_marks
from .figures import is_a_figure
from .layout import HEAD_ROWS, Row, may_be_a_total

_TOTAL_ROWS = 3
_ROUNDING = 0.001
_KEPT = "The row {!r} at the end is kept, but may not be data."
_WORDS_TOO = frozenset({"NA", "None"})  # Namibia, North America, and an answer in a survey.
_PANDAS_MISSES = frozenset({"", "n/a", "N/A", "NA", "nan", "NaN", "null", "NULL", "None", "#N/A"})


@dataclass
class Loader:
    reader: str
    path: str
    options: dict[str, Any]
    remarks: list[str]
    """What is in doubt, left out or changed. Both the preview and SQL's output say it."""
    row_limit: int | None = None
    fractions: frozenset[str] = frozenset()
    steps: list[str] = field(default_factory=list)

    @property
    def code(self) -> str:
        options = "".join(f", {name}={_source(value)}" for name, value in self.options.items())
        return "\n".join([f"df = pd.{self.reader}({self.path!r}{options})", *self.steps])

    def doubt(self, what: str) -> None:
        self.remarks.append(AMBIGUOUS + what)

    def work_out(self, head: Sequence[Row]) -> pd.DataFrame:
        """Raises ValueError if it is not one table."""
        try:
            self._skip_what_is_above(head)
            table = self._typed(self._without_totals(self._cells()))
        except (ValueError, LookupError, TypeError) as error:
            raise ValueError(str(error).strip().rpartition("C error: ")[2]) from None
        lacks_a_label = table.iloc[-1:, :1].isna().any(axis=None)
        if len(table) > (2 if lacks_a_label else 3) and _ends_in_a_sum(table):
            self.doubt("The last row is kept, but it is the sum of the others and may be a total.")
        self.remarks += about_copies(table)
        return table

    def _skip_what_is_above(self, head: Sequence[Row]) -> None:
        first = layout.find_header(head)
        skipped = list(range(first))
        if layout.is_data(head[first:]):
            self.options["header"] = None
            self.remarks.append("Its first row looks like data, so its columns are numbered.")
        elif layout.is_units(head[first + 1 :]):
            skipped.append(first + 1)
        elif any(map(is_a_figure, head[first])):
            self.remarks.append("Its first row holds figures, which are taken as column names.")
        if skipped:
            self.options["skiprows"] = skipped if len(skipped) > first else first
        self._name("as a title, notes or units", [head[at] for at in skipped])

    def _cells(self) -> pd.DataFrame:
        """As text, without what is empty and the notes at the end."""
        cells = self._read(dtype=str, keep_default_na=False, skip_blank_lines=False).fillna("")
        if not all(isinstance(name, str | int) for name in cells):  # A workbook's dates.
            cells.columns = self.options["names"] = [str(n).split(" 00:00:00")[0] for n in cells]
        unnamed = [name for name in cells if str(name).startswith("Unnamed: ")]
        if empty := [name for name in unnamed if not cells[name].str.strip().any()]:
            self.steps.append(f"df = df.drop(columns={empty!r})")
            self.remarks.append(f"Left out: {len(empty)} empty column(s) with no name.")
        cells = cells.drop(columns=empty).reset_index(drop=True)
        maybe_blank = cells[cells.iloc[:, 0].str.strip() == ""]
        blank = [at for at, *row in maybe_blank.itertuples() if not "".join(row).strip()]
        tail, cells = cells.tail(HEAD_ROWS), cells.drop(index=blank)
        if blank and self._read(dtype=str).isna().all(axis=1).any():
            self.steps.append("df = df.dropna(how='all')")
        if gaps := len(cells) and cells.index[-1] + 1 - len(cells):
            self.remarks.append(f"Left out: {gaps:,} empty row(s).")
        notes = tail.index[layout.notes_below(tail.to_numpy().tolist())]
        cells = self._without(cells, notes.difference(blank), "as a note")
        again = cells[cells.iloc[:, 0] == cells.columns[0]]
        if copies := (again == list(cells)).all(axis=1).sum():
            self.doubt(f"The header comes again in {copies:,} row(s), which are kept.")
        lone = [layout.is_one_text(row) for row in cells.tail(HEAD_ROWS).to_numpy().tolist()]
        if lone[-1:] == [True] and lone == sorted(lone) and not lone[0]:
            self.doubt(_KEPT.format(_label(cells.iloc[-1].tolist())[:80]))
        return cells

    def _without_totals(self, cells: pd.DataFrame) -> pd.DataFrame:
        """A total is called one and adds up. That takes figures, so it is first read as data."""
        last = cells.tail(_TOTAL_ROWS).to_numpy().tolist()
        called = [at for at in range(-len(last), 0) if may_be_a_total(_label(last[at]))]
        trial, totals = deepcopy(self)._typed(cells) if called else cells, []
        for at in called:
            labels = trial.iloc[:at, last[at].index(_label(last[at]))]
            parts = trial.iloc[:at][~labels.map(lambda it: may_be_a_total(str(it))).astype(bool)]
            totals += [cells.index[at]] * _ends_in_a_sum(pd.concat([parts, trial.iloc[[at]]]))
        return self._without(cells, totals, "as the sum of the rows above")

    def _without(self, cells: pd.DataFrame, rows: Iterable[int], why: str) -> pd.DataFrame:
        """By what a row holds and not by its number, so that the code suits a longer file too."""
        gone = cells.loc[list(rows)]
        for at, *row in gone.itertuples():
            name, label = list(cells)[row.index(_label(row))], _label(row)
            if cells.index[cells[name] == label].isin(gone.index).all():
                self.steps.append(f"df = df[df[{name!r}] != {label!r}]")
                worded = [n for n, it in zip(cells, row, strict=True) if it and not is_a_figure(it)]
                self.options.setdefault("dtype", {}).update(dict.fromkeys([name, *worded], str))
                self._name(why, [row])
                cells = cells.drop(index=at)
            else:
                self.doubt(_KEPT.format(label[:80]))
        return cells

    def _name(self, why: str, rows: Sequence[Row]) -> None:
        texts = [text[:80] for row in rows if (text := " ".join(" ".join(row).split()))]
        self.remarks += [f"Left out {why}: {'; '.join(map(repr, texts))}."] * bool(texts)

    def _typed(self, cells: pd.DataFrame) -> pd.DataFrame:
        has_lost_rows = any(step.startswith(("df = df[", "df = df.dropna")) for step in self.steps)
        columns = [Column(name, cells[name].unique().tolist(), self.fractions) for name in cells]
        as_text = list(self.options.pop("dtype", ()))
        self._settle_numbers(columns, as_text)
        self._settle_missing(columns)
        if as_text := as_text + [c.name for c in columns if c.conversion or c.kind == "code"]:
            self.options["dtype"] = dict.fromkeys(as_text, str)
        for column in columns:
            self.steps += [f"{column.code} = {column.conversion}"] * bool(column.conversion)
            self.remarks += column.remarks
        table = run(self.steps, self._read())
        if lost := len(cells) - len(table):
            self.remarks.append(f"Left out: {lost:,} row(s) in which every value is missing.")
        last_steps = _restored_types(table, columns) if has_lost_rows else []
        if any(isinstance(name, str) and name != name.strip() for name in table):
            last_steps.append("df.columns = [str(name).strip() for name in df.columns]")
        self.steps += last_steps
        return run(last_steps, table)

    def _settle_numbers(self, columns: list[Column], as_text: list[Any]) -> None:
        settle_marks(columns, usual=None if self.options.get("sep") == ";" else ".")
        numbers = [(each, each.figures) for each in columns if each.figures]
        plain = [it for each, it in numbers if not it.is_dressed and each.name not in as_text]
        marks = {each.mark for each in plain if each.grouping}
        groups = {mark for each in plain for mark in each.grouping} - marks
        # pandas takes one pair of marks for a whole text file.
        if is_told := self.reader == "read_csv" and len(marks) <= 1 and len(groups) <= 1:
            self.options |= {"decimal": ","} if marks == {","} else {}
            self.options |= {"thousands": groups.pop()} if groups else {}
        for column, found in numbers:
            if found not in plain or not (is_told or found.grouping <= {found.mark} & {"."}):
                column.conversion = found.conversion(column.stripped)

    def _settle_missing(self, columns: list[Column]) -> None:
        typed = [each for each in columns if each.kind in ("number", "date", "truth")]
        if odd := sorted({mark for each in typed for mark in each.missing} - _PANDAS_MISSES):
            self.options["na_values"] = odd
            self.remarks.append(f"Read as missing: {', '.join(map(repr, odd))}.")
        if any(each.kind == "text" and each.missing & _WORDS_TOO for each in columns):
            marks = {c.name: sorted(c.missing | {""} if c in typed else {""}) for c in columns}
            self.options |= {"keep_default_na": False, "na_values": marks}

    def _read(self, **instead: Any) -> pd.DataFrame:
        if self.reader != "read_csv":
            instead.pop("skip_blank_lines", None)
        return getattr(pd, self.reader)(self.path, nrows=self.row_limit, **self.options | instead)


def run(steps: list[str], table: pd.DataFrame) -> pd.DataFrame:
    exec("\n".join(steps), names := {"pd": pd, "df": table})
    return names["df"]


def about_copies(table: pd.DataFrame) -> list[str]:
    copies = int(table.duplicated().sum())
    return [f"{copies:,} row(s) are duplicates of earlier ones, and are kept."] * bool(copies)


def _label(row: Row) -> str:
    return next(cell for cell in row if cell.strip())


def _ends_in_a_sum(table: pd.DataFrame) -> bool:
    """In half of the last row's figures at least, since a total of rates or years is no sum."""
    numbers = table.select_dtypes("number")
    given = zip(numbers.iloc[:-1].sum(), numbers.iloc[-1].fillna(0), strict=True)
    fits = [abs(found - said) <= abs(said) * _ROUNDING for found, said in given if said]
    return any(fits) and 2 * sum(fits) >= len(fits)


def _restored_types(table: pd.DataFrame, columns: list[Column]) -> list[str]:
    """An empty cell in a row that is now gone made fractions of whole numbers."""
    types: dict[Any, type] = {}
    for each in (column for column in columns if not column.missing):
        values = table[each.name]
        is_whole = each.kind == "number" and values.dtype == float and (values % 1 == 0).all()
        if is_whole or (each.kind == "truth" and set(values) <= {True, False}):
            types[each.name] = int if is_whole else bool
    return [f"df = df.astype({_source(types)})"] if types else []


def _source(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key!r}: {_source(inner)}' for key, inner in value.items())}}}"
    return value.__name__ if isinstance(value, type) else repr(value)
