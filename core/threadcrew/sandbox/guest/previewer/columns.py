"""Works out what each column holds, and the code that makes that of it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from . import dates, figures
from .figures import MISSING, Figures
from .layout import may_be_a_total

_MOST = 0.6
_MAX_CATEGORIES = 200
_MARKS = {".": "point", ",": "comma"}


@dataclass
class Column:
    name: str | int
    raw: Sequence[str]
    """Its distinct values as they stand in the file."""
    kind: Literal["text", "code", "number", "date", "truth"] = "text"
    conversion: str | None = None
    """Code for its values, given that it was read as text."""
    written: Figures | None = None
    mark: str = "."
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.values = [each for each in map(str.strip, self.raw) if each not in MISSING]
        self.code = f"df[{self.name!r}]"
        self._stripped = self.code
        if any(each != each.strip() for each in self.raw):
            self._stripped += ".str.strip()"

    @property
    def missing(self) -> set[str]:
        return {each for each in self.raw if each.strip() in MISSING}

    def classify(self) -> None:
        values = self.values
        if not values:
            return
        if all(len(each) < 6 and each.lower() in ("true", "false") for each in values):
            self.kind = "truth"
        elif counted := dates.conversion_of_counts(str(self.name), self._stripped, values):
            self.kind, self.conversion = "date", counted
            self.notes.append(f"{self.name!r} holds numbers, which are read as dates.")
        elif figures.are_identifiers(values):
            self.kind = "code"
        elif all(map(dates.looks_like_one, values)):
            self._as_dates()
        elif all(map(figures.is_a_figure, values)):
            self.kind, self.written = "number", figures.read_figures(values)
        else:
            self._as_text()

    def settle_mark(self, elsewhere: set[str], usual: str | None) -> None:
        """`elsewhere` are the marks that other columns prove, `usual` one that needs no remark."""
        written = self.written
        assert written
        if not written.marks or len(written.units) > 1 or written.bare:
            units = _some(sorted(written.units))
            if not written.marks:
                mixed = "both decimal points and decimal commas"
            elif len(written.units) > 1:
                mixed = f"the units {units}"
            else:
                mixed = f"numbers in {units} with bare ones, such as {written.bare!r}"
            self.kind, self.written = "code", None
            self.doubts.append(f"{self.name!r} mixes {mixed}, so it is left as text.")
            return
        if len(written.marks) == 1 or len(elsewhere) == 1:
            [self.mark] = written.marks if len(written.marks) == 1 else elsewhere
        elif written.doubtful and not (usual and usual in written.doubtful):
            self.doubts.append(
                f"In {self.name!r}, {written.doubtful!r} may have a decimal mark or a thousands "
                f"mark. The {_MARKS[self.mark]} is taken as the decimal mark."
            )
        self.notes += [f"{self.name!r} is in {unit}." for unit in written.units]

    def convert_figures(self) -> None:
        assert self.written
        self.conversion = figures.conversion(self._stripped, self.written, self.mark)

    def _as_dates(self) -> None:
        match dates.formats_of(self.values):
            case [only]:
                zone = ", utc=True" * dates.has_a_zone(self.values)
                self.kind = "date"
                self.conversion = f"pd.to_datetime({self._stripped}, format={only!r}{zone})"
                self.notes += [f"The times in {self.name!r} are changed to UTC."] * bool(zone)
                if "%y" in only and (late := dates.in_the_future(self.values, only)):
                    self.doubts.append(
                        f"In {self.name!r}, {late[0]!r} is read as {late[1]}, but its year has "
                        "only two digits."
                    )
            case [day_first, month_first, *_]:
                self.doubts.append(
                    f"The dates in {self.name!r}, such as {self.values[0]!r}, may be day first "
                    f"(format={day_first!r}) or month first (format={month_first!r}), so they are "
                    "left as text."
                )
            case _:
                self.doubts.append(
                    f"No one date format fits all of {self.name!r} ({_some(self.values)}), so it "
                    "is left as text."
                )

    def _as_text(self) -> None:
        values, code = self.values, self._stripped
        if not all(unicodedata.is_normalized("NFC", each) for each in values):
            code += ".str.normalize('NFC')"
        if any("\xa0" in each for each in values):
            code += ".str.replace('\\xa0', ' ')"
        self.conversion = code if code != self.code else None
        for what, fits in (("numbers", figures.is_a_figure), ("dates", dates.looks_like_one)):
            sample = values[:1000]
            if sum(map(fits, sample)) >= _MOST * len(sample):
                odd = _some([each for each in values if not fits(each)])
                self.doubts.append(
                    f"{self.name!r} holds {what} but also {odd}, so it is left as text."
                )
        if totals := [each for each in values if may_be_a_total(each)]:
            self.doubts.append(f"Rows with {_some(totals)} in {self.name!r} may repeat other rows.")
        if len(values) <= _MAX_CATEGORIES and (twins := _spelled_two_ways(values)):
            self.doubts.append(f"In {self.name!r}, {_some(twins)} may be the same thing.")


def _spelled_two_ways(values: Sequence[str]) -> list[str]:
    seen: dict[str, str] = {}
    for value in (unicodedata.normalize("NFC", each).replace("\xa0", " ") for each in values):
        plain = re.sub(r"\s+|\.$", "", unicodedata.normalize("NFKC", value).casefold())
        if seen.setdefault(plain, value) != value:
            return [seen[plain], value]
    return []


def _some(values: Sequence[str]) -> str:
    return " and ".join(repr(each[:40]) for each in values[:3])
