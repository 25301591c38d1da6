"""What may follow a number and change its size: scales, percent signs and units."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

Kind = Literal["count", "share", "time", "data", "length", "mass", "energy", "money"]


class Unit(NamedTuple):
    kind: Kind
    size: float


ONE = Unit("count", 1)
PERCENT = Unit("share", 0.01)
SECOND = Unit("time", 1)
BYTE = Unit("data", 1)
MONEY = Unit("money", 1)

_SPELLINGS = {
    Unit("count", 1e3): "k thousand thousands tsd tausend tys mila mil mille "
    "тыс тысяч ألف آلاف हज़ार हजार 千 천",
    Unit("count", 1e4): "万 萬 만",
    Unit("count", 1e5): "lakh lakhs lac लाख",
    Unit("count", 1e6): "m mm mn mio mln млн مليون ملايين 百万",
    Unit("count", 1e7): "crore crores cr करोड़ 千万",
    Unit("count", 1e8): "億 亿 억",
    Unit("count", 1e9): "b g bn billion billions mrd md mds mld bilhão bilhões млрд مليار",
    Unit("count", 1e12): "t tn trillion billionen трлн 兆 万亿 조",
    PERCENT: "% pct pp",
    Unit("share", 1e-3): "‰",
    Unit("share", 1e-4): "bp bps",
    Unit("time", 1e-9): "ns nanoseconds",
    Unit("time", 1e-6): "µs μs us usec microseconds",
    Unit("time", 1e-3): "ms msec millis millisecond milliseconds millisekunden мс ミリ秒 毫秒",
    SECOND: "s sec secs second seconds sekunden secondes segundos secondi секунд 秒",
    Unit("time", 60): "m min mins minute minutes minuten minutos minuti мин минут 分 分钟",
    Unit("time", 3600): "h hr hrs hour hours std stunden heures horas ore часов 時間 小时",
    Unit("time", 86400): "d day days tage tagen jours días dias giorni дней",
    BYTE: "b byte bytes octets",
    Unit("data", 1e3): "kb ko kilobytes кб",
    Unit("data", 1e6): "mb mo megabytes мб",
    Unit("data", 1e9): "gb go gigabytes гб",  # noqa: RUF001
    Unit("data", 1e12): "tb terabytes",
    Unit("data", 2**10): "kb ko kib kilobytes кб",
    Unit("data", 2**20): "mb mo mib megabytes мб",
    Unit("data", 2**30): "gb go gib gigabytes гб",  # noqa: RUF001
    Unit("data", 2**40): "tb tib terabytes",
    Unit("length", 1e-3): "mm",
    Unit("length", 1e-2): "cm",
    Unit("length", 1): "m meters metres",
    Unit("length", 1e3): "km kilometers kilometres",
    Unit("mass", 1): "g grams",
    Unit("mass", 1e3): "kg kilograms",
    Unit("mass", 1e6): "t tonnes tons",
    Unit("energy", 1): "wh",
    Unit("energy", 1e3): "kwh",
    Unit("energy", 1e6): "mwh",
    Unit("energy", 1e9): "gwh",
    Unit("money", 0.01): "cent cents ¢",
    MONEY: "€ $ £ ₽ usd eur gbp chf euro euros dollars 円 元 원",
    ONE: "x \N{MULTIPLICATION SIGN}",
}

_UNITS: dict[str, tuple[Unit, ...]] = {}
"""Each spelling, in lower case, with all its meanings: "m" is a million, a minute or a metre."""
for _unit, _spellings in _SPELLINGS.items():
    for _spelling in _spellings.split():
        _UNITS[_spelling] = (*_UNITS.get(_spelling, ()), _unit)

_STEMS = (  # Many languages share these words, each with its own endings.
    (re.compile(r"mil[lijy]{1,2}ar|миллиард"), Unit("count", 1e9)),
    (re.compile(r"mil[lijyh]{1,2}(?:[oóõã]|una)|миллион"), Unit("count", 1e6)),
    (re.compile(r"p(?:er|ro|or|our) ?(?:[czs]ent|ciento)|процент"), PERCENT),
)

LETTER = "A-Za-zÀ-ÖØ-öø-ɏЀ-ӿ"
"""The letters of scripts that put a space between a word and a number."""


def any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of `words`."""
    return "(?:" + "|".join(map(re.escape, sorted(words, key=lambda w: (-len(w), w)))) + ")"


_SIGNS = any_of(s for s in _UNITS if not re.match(f"[{LETTER}]", s))
_PER = r"(?:p(?:er|or|our) (?=ci?ento?\b))?"  # "Per cent" is the one unit of two words.
SUFFIX = rf"(?:(?![$€£]\d){_SIGNS}|{_PER}[{LETTER}]{{1,20}}+(?![&'\d]|-[a-z]{{3}}))"
"""A pattern for what may be a unit. `units_of` says whether it is one."""


def units_of(suffix: str) -> tuple[Unit, ...]:
    word = suffix.lower()
    return _UNITS.get(word) or tuple(unit for stem, unit in _STEMS if stem.match(word))
