"""Numbers as people write them."""

import re
import unicodedata
from collections.abc import Sequence

MISSING = frozenset(
    {"", "-", "--", "\u2013", "\u2014", "?", "n/a", "N/A", "NA", "na", "n.a.", "nan", "NaN", "null"}
    | {"NULL", "None", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)

_PLAIN = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[iI]nf(?:inity)?)", re.ASCII)
_CURRENCY = r"[$€£¥₹₩₽₺]|R\$|US\$|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR"
_WRITTEN = re.compile(
    rf"(?P<open>\()?[-+]? ?(?P<before>{_CURRENCY})? ?(?P<inner>[-(])?"
    r"(?P<digits>[0-9](?:[0-9.,' ]*[0-9])?)"
    rf"(?P<after> ?(?:{_CURRENCY}|%|°[CF]?)| [^\W\d_]{{1,5}}\.?)?(?P<close>[-)])?"
)
_GROUPED = {
    ".": re.compile(r"(?:\d+|\d{1,3}(?:[,' ]\d{2,3})*[,' ]\d{3})(?:\.\d+)?"),
    ",": re.compile(r"(?:\d+|\d{1,3}(?:[.' ]\d{3})+)(?:,\d+)?"),
}
_EXPONENT = re.compile(r"(?<=\d)[eE][-+]?\d")
_AN_IDENTIFIER = re.compile(r"0\d+|\d{16,}|\+\d{7,}")


class Figures:
    """How the numbers of one column are written."""

    def __init__(self, values: Sequence[str]) -> None:
        self.marks, self.mark = {".", ","}, "."
        """The decimal marks under which all of them can be read, and the one that is taken."""
        self.units, self.grouping = set[str](), set[str]()
        self.doubtful = self.odd = self.bare = ""
        """One that the marks read differently, one like `(20)`, and one that lacks the unit."""
        self.is_dressed = False
        """They have something that pandas would not read, be it told the two marks."""
        self.has_exponents = any(map(_EXPONENT.search, values))
        for value in values:
            self._take(value)
        # Accounts give the currency on some rows only, but `1.5 M` is not less than `300`.
        if not all(re.fullmatch(_CURRENCY, unit) for unit in self.units):
            self.bare = next((it for it in values if it[-1].isdigit() and it.strip("0.,")), "")

    def conversion(self, column: str) -> str:
        """Code that makes numbers of a column that was read as text."""
        code = f"{column}.str.normalize('NFKC').str.replace('\\u2212', '-')"
        if self.odd:
            code += r".str.replace(r'^[^\d(]*\((.*)\)$|^(.*)-$', r'-\1\2', regex=True)"
        but_exponents = f"(?!{_EXPONENT.pattern})" * self.has_exponents
        code += rf".str.replace(r'{but_exponents}[^\d{self.mark}-]|\.$', '', regex=True)"
        return f"pd.to_numeric({code}" + (".str.replace(',', '.'))" if self.mark == "," else ")")

    def _take(self, value: str) -> None:
        digits = value.lstrip("+-")
        if _PLAIN.fullmatch(value):
            if "." not in value or self.marks == {"."}:
                return
            fitting = {"."} | _marks_of(digits)
        else:
            parts = _parts(value)
            assert parts
            self.is_dressed |= digits != parts["digits"]
            digits, fitting = parts["digits"], _marks_of(parts["digits"])
            self.units |= {unit.strip() for unit in (parts["before"], parts["after"]) if unit}
            self.odd = value if parts["open"] or parts["inner"] or parts["close"] else self.odd
        self.marks &= fitting
        self.grouping |= set(digits) & set(".,' ")
        if len(fitting) == 2 and set(digits) & set(".,"):
            self.doubtful = self.doubtful or value


def are_identifiers(values: Sequence[str]) -> bool:
    is_digits = all(value.lstrip("+").isdigit() for value in values)
    return is_digits and any(map(_AN_IDENTIFIER.fullmatch, values))


def is_a_figure(value: str) -> bool:
    return bool(_PLAIN.fullmatch(value) or _parts(value))


def _parts(value: str) -> re.Match[str] | None:
    found = _WRITTEN.fullmatch(unicodedata.normalize("NFKC", value).replace("\u2212", "-"))
    is_balanced = value.count("(") == value.count(")")
    return found if found and is_balanced and _marks_of(found["digits"]) else None


def _marks_of(digits: str) -> set[str]:
    fitting = {mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(digits)}
    # Nobody writes a thousand as 0,125.
    return fitting & {digits[1]} if digits.startswith(("0.", "0,")) else fitting
