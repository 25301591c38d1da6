"""Works out what each column holds, and the code that makes that of it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence, Set
from typing import Literal

from . import dates, figures
from .figures import MISSING, Figures
from .layout import may_be_a_total

AMBIGUOUS = "Ambiguous: "
_MOST = 0.6
_MAX_CATEGORIES = 200


class Column:
    def __init__(self, name: str | int, distinct: Sequence[str], fractions: Set[str]) -> None:
        """`fractions` were stored as numbers and not as text, so their point is decimal."""
        self.name, self.code = name, f"df[{name!r}]"
        self.values = values = [each for each in map(str.strip, distinct) if each not in MISSING]
        self.missing = {each for each in distinct if each.strip() in MISSING}
        self.stripped = self.code + ".str.strip()" * any(it != it.strip() for it in distinct)
        self.kind: Literal["text", "code", "number", "date", "truth"] = "text"
        self.conversion: str | None = None
        """Code for its values, given that it was read as text."""
        self.figures: Figures | None = None
        self.remarks: list[str] = []
        if not values:
            return
        if all(len(each) < 6 and each.lower() in ("true", "false") for each in values):
            self.kind = "truth"
        elif counted := dates.conversion_of_counts(str(name), self.stripped, values):
            self.kind, self.conversion = "date", counted
            self.remarks.append(f"{name!r} holds numbers, which are read as dates.")
        elif figures.are_identifiers(values) or dates.lack_a_year(str(name), values):
            self.kind = "code"
        elif all(map(dates.looks_like_one, values)):
            self._as_dates()
        elif all(map(figures.is_a_figure, values)):
            found = Figures(values)
            found.marks -= set() if fractions.isdisjoint(values) else {","}
            self._as_numbers(found)
        else:
            self._as_text()

    def doubt(self, what: str) -> None:
        self.remarks.append(f"{AMBIGUOUS}In {self.name!r}, {what}.")

    def _leave(self, why: str) -> None:
        self.remarks.append(f"{AMBIGUOUS}{self.name!r} is left as text, since {why}.")

    def _as_numbers(self, found: Figures) -> None:
        self.kind, units = "code", _some(sorted(found.units))
        if not found.marks:
            self._leave("it mixes both decimal points and decimal commas")
        elif padded := [each for each in self.values if re.match(r"0\d", each)]:
            self._leave(f"{padded[0]!r} starts with a zero, as a code does")
        elif len(found.units) > 1:
            self._leave(f"it mixes the units {units}")
        elif found.bare:
            self._leave(f"it mixes numbers in {units} with bare ones, such as {found.bare!r}")
        else:
            self.kind, self.figures = "number", found
            self.remarks += [f"{self.name!r} is in {unit}." for unit in found.units]
            self.remarks += [f"In {self.name!r}, {found.odd!r} is negative."] * bool(found.odd)

    def _as_dates(self) -> None:
        match dates.formats_of(self.values):
            case [only]:
                zone = ", utc=True" * dates.has_a_zone(self.values)
                self.kind = "date"
                self.conversion = f"pd.to_datetime({self.stripped}, format={only!r}{zone})"
                self.remarks += [f"The times in {self.name!r} are changed to UTC."] * bool(zone)
                if "%y" in only and (late := dates.in_the_future(self.values, only)):
                    self.doubt(f"{late[0]!r} is read as {late[1]}, but its year has two digits")
            case [day, month, *_]:
                either = f"day first (format={day!r}) or month first (format={month!r})"
                self._leave(f"its dates, such as {self.values[0]!r}, may be {either}")
            case _:
                self._leave(f"no one date format fits all of it ({_some(self.values)})")

    def _as_text(self) -> None:
        values, code = self.values, self.stripped
        if not all(unicodedata.is_normalized("NFC", each) for each in values):
            code += ".str.normalize('NFC')"
        if any("\xa0" in each for each in values):
            code += ".str.replace('\\xa0', ' ')"
        self.conversion = code if code != self.code else None
        for what, fits in (("numbers", figures.is_a_figure), ("dates", dates.looks_like_one)):
            if sum(map(fits, sample := values[:1000])) >= _MOST * len(sample):
                self._leave(f"it holds {what} but also {_some([v for v in values if not fits(v)])}")
        if totals := [each for each in values if may_be_a_total(each)]:
            self.doubt(f"rows with {_some(totals)} are kept, but may be totals of other rows")
        if len(values) <= _MAX_CATEGORIES and (twins := _spelled_two_ways(values)):
            self.doubt(f"{_some(twins)} may be the same thing")


def fractions_in(cells: Iterable[object]) -> frozenset[str]:
    return frozenset(str(cell) for cell in cells if isinstance(cell, float))


def settle_marks(columns: Sequence[Column], usual: str | None) -> None:
    """One column's decimal mark speaks for the others. `usual` is one that needs no remark."""
    numbers = [(each, each.figures) for each in columns if each.figures]
    proven = {mark for _, found in numbers if len(found.marks) == 1 for mark in found.marks}
    for column, found in numbers:
        if len(found.marks) == 1 or len(proven) == 1:
            [found.mark] = found.marks if len(found.marks) == 1 else proven
        elif found.doubtful and (proven or not (usual and usual in found.doubtful)):
            either = f"{found.doubtful!r} may have a decimal mark or a thousands mark"
            column.doubt(f"{either}. The point is taken as the decimal mark")


def _spelled_two_ways(values: Sequence[str]) -> list[str]:
    seen: dict[str, str] = {}
    for value in (unicodedata.normalize("NFC", each).replace("\xa0", " ") for each in values):
        plain = re.sub(r"\s+|\.$", "", unicodedata.normalize("NFKC", value).casefold())
        if seen.setdefault(plain, value) != value:
            return [seen[plain], value]
    return []


def _some(values: Sequence[str]) -> str:
    return " and ".join(repr(each[:40]) for each in values[:3])
