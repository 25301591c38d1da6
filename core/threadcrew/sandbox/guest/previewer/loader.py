"""Writes the pandas code that reads one table. It is run as it grows, so it is known to work."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from .columns import Column
from .layout import Row, find_layout, footer_labels

_TAIL_ROWS = 8
_WORDS_TOO = frozenset({"NA", "None"})  # Namibia, North America, and an answer in a survey.
_PANDAS_MISSES = frozenset({"", "n/a", "N/A", "NA", "nan", "NaN", "null", "NULL", "None", "#N/A"})


@dataclass
class Loader:
    reader: str
    path: str
    options: dict[str, Any]
    row_limit: int | None = None
    steps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    @property
    def code(self) -> str:
        options = "".join(f", {name}={_source(value)}" for name, value in self.options.items())
        return "\n".join([f"df = pd.{self.reader}({self.path!r}{options})", *self.steps])

    def work_out(self, head: Sequence[Row]) -> pd.DataFrame:
        self._skip_what_is_above(head)
        cells = self._read(dtype=str, keep_default_na=False, skip_blank_lines=False).fillna("")
        cells, as_text = self._leave_out_what_is_not_data(cells)
        has_lost_rows = any(".dropna(" in step or ".isin(" in step for step in self.steps)
        columns = [Column(name, cells[name].unique().tolist()) for name in cells]
        del cells
        for column in columns:
            column.classify()
        self._settle_numbers([each for each in columns if each.kind == "number"], as_text)
        self._settle_missing(columns)
        as_text += [each.name for each in columns if each.conversion or each.kind == "code"]
        if as_text:
            self.options["dtype"] = dict.fromkeys(as_text, str)
        for column in columns:
            self.steps += [f"{column.code} = {column.conversion}"] * bool(column.conversion)
            self.notes += column.notes
            self.doubts += column.doubts
        table = self._run(self._read(), self.steps)
        last_steps = self._restored_types(table, columns) if has_lost_rows else []
        names = [name for name in table if isinstance(name, str)]
        if any(name != name.strip() for name in names):
            last_steps.append("df.columns = [str(name).strip() for name in df.columns]")
        self.steps += last_steps
        return self._run(table, last_steps)

    def _skip_what_is_above(self, head: Sequence[Row]) -> None:
        layout = find_layout(head)
        skipped = [*range(layout.first), *[layout.first + 1] * layout.has_units]
        if skipped:
            self.options["skiprows"] = skipped if layout.has_units else layout.first
        if words := [
            " ".join(head[at]).strip()[:80] for at in skipped if "".join(head[at]).strip()
        ]:
            self.notes.append(f"Skipped as a title or as units: {'; '.join(map(repr, words[:4]))}.")
        if not layout.has_header:
            self.options["header"] = None
            self.notes.append("It seems to have no header row, so its columns are numbered.")
        width = len(head[layout.first])
        surplus = [row[width:] for row in head[layout.first :] if len(row) > width]
        if surplus and not "".join(map("".join, surplus)).strip():
            self.options["index_col"] = False  # Or else the first column becomes the index.
        elif surplus:
            self.doubts.append("Some rows have more fields than the header, so columns may shift.")

    def _leave_out_what_is_not_data(self, cells: pd.DataFrame) -> tuple[pd.DataFrame, list[Any]]:
        """By what a row holds and not by its number, so that the code suits a longer file too."""
        unnamed = [name for name in cells if str(name).startswith("Unnamed: ")]
        if empty := [name for name in unnamed if not cells[name].str.strip().any()]:
            self.steps.append(f"df = df.drop(columns={empty!r})")
            cells = cells.drop(columns=empty)
        maybe_blank = cells[cells.iloc[:, 0].str.strip() == ""]
        blank = [at for at, *row in maybe_blank.itertuples() if not "".join(row).strip()]
        last = cells.drop(index=blank).index[-_TAIL_ROWS:]
        tail = cells.loc[last[0] : last[-1]].tail(100).to_numpy().tolist() if len(last) else []
        labels: dict[Any, list[str]] = {}
        for column, label in footer_labels(tail):
            labels.setdefault(cells.columns[column], []).append(label)
        cells = cells.drop(index=blank)
        if blank and self._read(dtype=str).isna().all(axis=1).any():
            self.steps.append("df = df.dropna(how='all')")
        for name, texts in labels.items():
            self.steps.append(f"df = df[~df[{name!r}].isin({texts!r})]")
            self.notes.append(
                f"Left out as totals or notes: {'; '.join(repr(t[:80]) for t in texts)}."
            )
            cells = cells[~cells[name].isin(texts)]
        return cells, list(labels)

    def _settle_numbers(self, numbers: list[Column], as_text: list[Any]) -> None:
        proven = {
            m for c in numbers if c.written and len(c.written.marks) == 1 for m in c.written.marks
        }
        for column in numbers:
            column.settle_mark(proven, usual=None if self.options.get("sep") == ";" else ".")
        plain = [
            c for c in numbers if c.written and not c.written.is_dressed and c.name not in as_text
        ]
        marks = {each.mark for each in plain if each.written and each.written.grouping}
        groups = {g for each in plain if each.written for g in each.written.grouping} - marks
        # pandas takes one pair of marks for a whole text file.
        if self.reader == "read_csv" and len(marks) <= 1 and len(groups) <= 1:
            self.options |= {"decimal": ","} if marks == {","} else {}
            self.options |= {"thousands": groups.pop()} if groups else {}
        else:
            plain = [
                c for c in plain if c.written and c.mark == "." and c.written.grouping <= {"."}
            ]
        for column in numbers:
            if column.written and not any(column is each for each in plain):
                column.convert_figures()

    def _settle_missing(self, columns: list[Column]) -> None:
        typed = [each for each in columns if each.kind in ("number", "date", "truth")]
        worded = [each for each in columns if each.kind == "text" and each.missing & _WORDS_TOO]
        if odd := sorted({mark for each in typed for mark in each.missing} - _PANDAS_MISSES):
            self.options["na_values"] = odd
            self.notes.append(f"Read as missing: {', '.join(map(repr, odd))}.")
        if worded:
            self.options["keep_default_na"] = False
            self.options["na_values"] = {
                each.name: sorted(each.missing | {""} if each in typed else {""})
                for each in columns
            }

    def _restored_types(self, table: pd.DataFrame, columns: list[Column]) -> list[str]:
        """An empty cell in a row that is now gone made fractions of whole numbers."""
        types: dict[Any, type] = {}
        for each in (column for column in columns if not column.missing):
            values = table[each.name]
            is_whole = each.kind == "number" and values.dtype == float and (values % 1 == 0).all()
            if is_whole or (each.kind == "truth" and set(values) <= {True, False}):
                types[each.name] = int if is_whole else bool
        return [f"df = df.astype({_source(types)})"] if types else []

    def _read(self, **instead: Any) -> pd.DataFrame:
        if self.reader != "read_csv":
            instead.pop("skip_blank_lines", None)
        return getattr(pd, self.reader)(self.path, nrows=self.row_limit, **self.options | instead)

    def _run(self, table: pd.DataFrame, steps: list[str]) -> pd.DataFrame:
        names = {"pd": pd, "df": table}
        exec("\n".join(steps), names)
        return names["df"]


def _source(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key!r}: {_source(inner)}' for key, inner in value.items())}}}"
    return value.__name__ if isinstance(value, type) else repr(value)
