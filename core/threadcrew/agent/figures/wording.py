"""The words around a number that say it is approximate, or that it claims nothing."""

import re

from threadcrew.agent.figures.numerals import DATE_OR_TIME
from threadcrew.agent.figures.units import LETTER, any_of


def _words(listed: str) -> str:
    """A pattern for one of these words, in which an underscore stands for a space."""
    words = any_of(word.replace("_", " ") for word in listed.split())
    return rf"(?<![{LETTER}]){words}(?![{LETTER}])"


def _before(words: str, signs: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{_words(words)}|{signs})[ *_]{{0,4}}$", re.IGNORECASE)


ABOUT = _before(
    "about around roughly approximately approx. some circa ca. near close_to between rund etwa "
    "ungefähr environ près_de unos unas cerca_de alrededor_de aproximadamente ongeveer około "
    "около примерно حوالي نحو लगभग करीब",
    "[~≈約约약]|およそ",
)
OVER = _before(
    "over above more_than at_least exceeds exceeded über mehr_als gut plus_de más_de mais_de "
    "oltre più_di meer_dan ponad более больше свыше أكثر_من",
    "[>≥]|超过",
)
UNDER = _before(
    "under below nearly almost less_than fewer_than within up_to at_most knapp fast unter "
    "weniger_als presque moins_de casi quase quasi menos_de bijna почти менее",
    "[<≤近]",
)
ABOUT_AFTER = re.compile(r"\+|-ish| or so|.?(?:左右|前後|ほど|程度|以上|余|多)")

ADVICE = re.compile(
    _words(
        "suggest recommend consider try propose keep aim e.g. "
        "for_example say i_would i'd you_could "
        "empfehle recommande recomiendo recomendo"
    )
    + r"(?:[^.\n]|\.\d){0,80}$",
    re.IGNORECASE,
)
OUTCOME = re.compile(r"\** (?:\w+ )?(?:pass|fail|skip|error|warning)", re.IGNORECASE)

_MONTH = _words(
    "january february march april may june july august september october november december "
    "jan feb mar apr jun jul aug sep sept oct nov dec "
    "januar februar märz mai juni juli oktober dezember okt dez "
    "janvier février mars avril juin juillet août septembre octobre novembre décembre "
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre "
    "janeiro fevereiro março maio junho julho setembro outubro novembro dezembro "
    "gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre "
    "januari februari maart mei augustus "
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października "
    "listopada grudnia "
    "ocak şubat mart nisan may\u0131s haziran temmuz ağustos eylül ekim kas\u0131m aral\u0131k "
    "يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر "
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря"
)
_LABEL = _words(
    "line lines row column page pages step item id issue ticket pr port pid http status code "
    "error exit rfc iso pep sprint epoch seed fold cluster s&p ftse fortune "
    "zeile zeilen seite ligne lignes línea líneas linha riga строка строке"
)
_PERIOD = _words("week weeks kw day hour age ages aged woche semaine semana")
_VERSIONED = _words(
    "version release section chapter figure table "
    "python node java rust ruby php swift kotlin macos ios android "
    "postgres postgresql mysql ubuntu debian django pandas numpy react tls"
)
_CHOICE = _words(
    "top bottom first last past next previous latest every per letzten derniers últimos"
)
TO = r"(?: ?[-\u2013~〜] ?| (?:to|and|bis|und|à|au|et|a|al|y|e|tot|do|до) )"
"""What joins the ends of a range."""
_DAY = r"(?<![\d.,])(?:3[01]|[0-2]?\d)(?![.,]?\d)(?:st|nd|rd|th|er|\.)?"
_DAYS = rf"{_DAY}(?:{TO}{_DAY})?"
_WHOLE = r"(?![.,]?\d| ?%| \d{3})"

NO_CLAIM = re.compile(
    "|".join(
        (
            r"`[^`\n]*+`",
            r"(?:https?://|www\.)[^\s|]++|\]\([^)\s]{1,500}+\)|\[\^?\d{1,2}\]",
            r"\.[a-z]{1,5}:\d++(?:[-:]\d++)?",  # A place in a file.
            r"(?<!\w)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
            r"(?<!\w)\+\d{1,3}(?:[ -]\(?\d{2,4}\)?){3,4}",  # A telephone number.
            r"^[ \t>*#]{0,12}\d{1,3}(?:[.)]|(?:\.\d{1,2}){1,3}\.)[ *]",  # A numbered item.
            r"^#{1,6} \d{1,2}(?:\.\d{1,2}){1,3} ",
            DATE_OR_TIME,
            rf"{_DAYS} (?:of |de )?{_MONTH}|{_MONTH}\.? {_DAYS}(?! ?%)",
            rf"{_DAY} [^\s\d]{{3,12}} 20\d\d(?!\d)(?<! in 20\d\d)",  # In any other language.
            r"(?<![\d.])[0-3]?\d\.[01]?\d\.(?= (?-i:[a-z]))",
            rf"{_words('on since until by le el')} [0-3]?\d/[0-3]?\d(?!\d)|24/7",
            r"(?<!\d)\d{1,4} ?(?:[年月日号時点년월일시](?![間间])|[ap]\.?m\b|uhr\b|o'clock|行目)",
            r"(?<!\d)(?:19|20)\d\d[-/\u2013]\d\d(?!\d)|(?<!\d)(?:19|20)\d0s|'\d\d(?!\d)",
            rf"{_LABEL} \d++(?:(?:, \d++){{0,9}}{TO}\d++)?{_WHOLE}",
            rf"{_PERIOD} \d\d?(?:{TO}\d\d?)?{_WHOLE}",
            rf"{_VERSIONED} \d\d?(?:\.\d\d?)?{_WHOLE}",
            rf"{_CHOICE}[ -](?:10{{1,2}},?000|\d{{1,3}}){_WHOLE}",
            r"(?:top|bottom) (?:[15]|[125]0|25) ?%",
            r"(?<![\d.,])\d{1,3}-(?:day|week|month|year|hour|minute|bit|fold|tage)",
            r"(?<![\d.,])(?:(?:2[89]|3[01]|36[56]) days|24 hours|52 weeks)",  # The calendar.
            r"(?<![\d.])\d\d?\.\d\d? (?:or|and) (?:later|newer)",
            r"\bp ?[<>≤] ?0?[.,]0{0,4}[15](?!\d)|(?:alpha|\u03b1) ?= ?0?\.\d{1,3}",
            r"(?<![\d.])(?:90|95|99) ?%[ -](?:ci\b|confidence|interval|level|konfidenz)",
            r"(?<![\d.])[15] ?% (?:level|significance)|\b(?:to|of) 100(?: ?%)?(?![.,]?\d)",
        )
    ),
    re.IGNORECASE | re.MULTILINE,
)
"""Code, addresses, dates, labels such as "line 40", and choices such as "top 20" or "95% CI"."""
