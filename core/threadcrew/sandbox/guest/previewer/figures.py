"""Numbers as people write them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

MISSING = frozenset(
    {"", "-", "--", "\u2013", "\u2014", "?", "n/a", "N/A", "NA", "na", "n.a.", "nan", "NaN", "null"}
    | {"NULL", "None", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)

_PLAIN = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[iI]nf(?:inity)?)", re.ASCII)
_CURRENCY = r"[$€£¥₹₩₽₺]|R\$|US\$|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR"
_WRITTEN = re.compile(
    rf"(?P<open>\()?[-+]? ?(?P<before>{_CURRENCY})? ?(?P<inner>[-(])?"
    r"(?P<digits>\d(?:[\d.,' ]*\d)?)"
    rf"(?P<after> ?(?:{_CURRENCY}|%|°[CF]?)| [^\W\d_]{{1,5}}\.?)?(?P<close>[-)])?"
)
_GROUPED = {
    ".": re.compile(r"(?:\d+|\d{1,3}(?:[,' ]\d{2,3})*[,' ]\d{3})(?:\.\d+)?"),
    ",": re.compile(r"(?:\d+|\d{1,3}(?:[.' ]\d{3})+)(?:,\d+)?"),
}
_EXPONENT = re.compile(r"(?<=\d)[eE][-+]?\d")
_AN_IDENTIFIER = re.compile(r"0\d+|\d{16,}|\+\d{7,}")


@dataclass(frozen=True)
class Figures:
    """How the numbers of one column are written."""

    marks: frozenset[str]
    """The decimal marks under which all of them can be read."""
    doubtful: str | None
    """A value that the two marks read differently, if both are possible."""
    units: frozenset[str]
    bare: str | None
    """A value that lacks the unit of the others, where that may change what it means."""
    grouping: frozenset[str]
    is_dressed: bool
    """They have something that pandas would not read, be it told the two marks."""
    has_odd_signs: bool
    has_exponents: bool


def are_identifiers(values: Sequence[str]) -> bool:
    is_digits = all(value.lstrip("+").isdigit() for value in values)
    return is_digits and any(map(_AN_IDENTIFIER.fullmatch, values))


def is_a_figure(value: str) -> bool:
    return bool(_PLAIN.fullmatch(value) or _parts(value))


def read_figures(values: Sequence[str]) -> Figures:
    """All of them must be figures."""
    marks, units, grouping = {".", ","}, set[str](), set[str]()
    doubtful, is_dressed, has_odd_signs = None, False, False
    for value in values:
        if _PLAIN.fullmatch(value):
            if "." not in value or marks == {"."}:
                continue
            digits = value.lstrip("+-")
            fitting = {"."} | (_marks_of(digits) & {","})
        else:
            parts = _parts(value)
            assert parts
            digits, fitting = parts["digits"], _marks_of(parts["digits"])
            units |= {unit.strip() for unit in (parts["before"], parts["after"]) if unit}
            has_odd_signs |= bool(parts["open"] or parts["inner"] or parts["close"])
            is_dressed |= value.lstrip("+-") != digits
        marks &= fitting
        grouping |= set(digits) & set(".,' ")
        if len(fitting) == 2 and set(digits) & set(".,"):
            doubtful = doubtful or value
    return Figures(
        marks=frozenset(marks),
        doubtful=doubtful,
        units=frozenset(units),
        bare=_without_the_unit(values, units),
        grouping=frozenset(grouping),
        is_dressed=is_dressed,
        has_odd_signs=has_odd_signs,
        has_exponents=any(map(_EXPONENT.search, values)),
    )


def conversion(column: str, figures: Figures, mark: str) -> str:
    """Code that makes numbers of a column that was read as text."""
    code = f"{column}.str.normalize('NFKC').str.replace('\\u2212', '-')"
    if figures.has_odd_signs:
        code += r".str.replace(r'^[^\d(]*\((.*)\)$|^(.*)-$', r'-\1\2', regex=True)"
    but_exponents = f"(?!{_EXPONENT.pattern})" * figures.has_exponents
    code += rf".str.replace(r'{but_exponents}[^\d{mark}-]|\.$', '', regex=True)"
    return f"pd.to_numeric({code}" + (".str.replace(',', '.'))" if mark == "," else ")")


def _without_the_unit(values: Sequence[str], units: set[str]) -> str | None:
    """Accounts give the currency on some rows only, but `1.5 M` is not less than `300`."""
    if all(re.fullmatch(_CURRENCY, unit) for unit in units):
        return None
    return next((each for each in values if each[-1].isdigit() and each.strip("0.,")), None)


def _parts(value: str) -> re.Match[str] | None:
    found = _WRITTEN.fullmatch(unicodedata.normalize("NFKC", value).replace("\u2212", "-"))
    is_balanced = value.count("(") == value.count(")")
    return found if found and is_balanced and _marks_of(found["digits"]) else None


def _marks_of(digits: str) -> set[str]:
    fitting = {mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(digits)}
    # Nobody writes a thousand as 0,125.
    return fitting & {digits[1]} if digits.startswith(("0.", "0,")) else fitting
