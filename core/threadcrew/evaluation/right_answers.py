"""Whether an answer states each line of the right answer, and not as one candidate among many."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from threadcrew.agent.figures.claims import figures_in
from threadcrew.agent.figures.numerals import (
    DATE_OR_TIME,
    SPACED,
    UNSPACED,
    Reading,
    plain,
    readings,
)
from threadcrew.agent.figures.units import LETTER, SUFFIX, units_of

MAX_LINES = 20
MAX_LINE_CHARACTERS = 200
MAX_OTHER_ENTRIES = 1
"""Of a list, those that are no part of the right answer."""
MAX_OTHER_FIGURES = 3
"""In one sentence or row."""

_TOKEN = re.compile(
    rf"(?P<date>{DATE_OR_TIME})"
    rf"|(?<![{LETTER}\d])(?<![{LETTER}][-_])(?P<minus>(?<![\w%])-[$€£¥]?)?"
    rf"(?P<numeral>{SPACED}|{UNSPACED})"
    r"|[\u0e00-\u0e7f\u3040-\u9fff]"  # Scripts that put no spaces between words.
    r"|[^\W_\u0e00-\u0e7f\u3040-\u9fff]+"
)
_SUFFIX = re.compile(rf" ?({SUFFIX})")
_MARKER = re.compile(r"\s*+(?:[-*+•]|\d{1,3}[.)])\s")
_HEADING_ROW = re.compile(r"^[^|\n]*+\|.*+\n[ |:]*+-[-|: ]*+$", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|。")
_BETWEEN_ENTRIES = re.compile(r"[,;] (?:and |or )?| (?:and|or) |、")
_YEAR = re.compile(r"(?:19|20)\d\d")
_WORD = "word"
_SHORT_ENTRY = 2  # Words. Anything longer between commas is taken for a clause.


@dataclass(frozen=True)
class _Figure:
    kind: str
    """Only figures of one kind could be taken for each other: not "45 days" for "605.95"."""
    usual: frozenset[Reading]
    exact: frozenset[float]
    """Also as the other notation reads it: "1.234" may be 1234, but is no rounding of 1234.4."""

    def agrees_with(self, other: "_Figure") -> bool:
        return any(math.isclose(a, b) for a in self.exact for b in other.exact) or any(
            _rounds_to(a, b) or _rounds_to(b, a) for a in self.usual for b in other.usual
        )


_Token = str | _Figure


def problem_with_right_answer(right: str) -> str | None:
    """Why nothing could be scored by it."""
    lines = _lines(right)
    if not lines or not all(any(_tokens(line)) for line in lines):
        return "Each line of the right answer needs a word or a figure."
    if len(lines) > MAX_LINES or max(map(len, lines)) > MAX_LINE_CHARACTERS:
        return (
            f"A right answer has at most {MAX_LINES} lines of {MAX_LINE_CHARACTERS} characters. "
            "Keep only the figures and names that matter."
        )
    return None


def problem_with_answer(answer: str, right: str) -> str | None:
    return next(iter(_problems(answer, _lines(right)).values()), None)


def met_by(answer: str, right: str) -> str:
    """`right` without the lines that this answer would fail."""
    lines = _lines(right)
    while problems := _problems(answer, lines):
        lines = [line for line in lines if line not in problems]
    return "\n".join(lines)


def gist(text: str, *, unlike: str = "") -> str:
    """A first draft of a right answer: the figures that `unlike` lacks, or else the first line."""
    old = [token for token in _tokens(unlike) if isinstance(token, _Figure)]
    written = dict.fromkeys(text[it.start : it.end] for it in figures_in(text))
    new = [each for each in written if not any(_among(token, old) for token in _tokens(each))]
    return "\n".join(new[:MAX_LINES]) or "".join(_lines(text)[:1])[:MAX_LINE_CHARACTERS]


def differ(answer: str, other: str) -> bool:
    """In their figures, since a model words each answer anew. With none, in their words."""
    tokens = [list(_tokens(text)) for text in (answer, other)]
    first, second = ([it for it in each if isinstance(it, _Figure)] for each in tokens)
    if not (first or second):
        return tokens[0] != tokens[1]
    return not (all(_among(it, second) for it in first) and all(_among(it, first) for it in second))


@dataclass(frozen=True)
class _Statement:
    """A sentence, or a row of a list."""

    text: str
    tokens: Sequence[_Token]

    @classmethod
    def of(cls, text: str) -> "_Statement":
        return cls(text, list(_tokens(text.replace(", or ", ", "))))  # As in "60, or 12% of all".


def _passages(answer: str, right: Sequence[str]) -> Iterator[list[_Statement]]:
    """The rows of each list, table or block of output together, and each sentence alone."""
    for number, part in enumerate(_HEADING_ROW.sub("", answer).split("```")):
        for kind, lines in groupby(_lines(part), _kind_of_row):
            if kind or number % 2:
                yield [_Statement.of(_without_marker(line)) for line in lines]
            else:
                for line in lines:
                    yield from ([_Statement.of(it)] for it in _split(line, _SENTENCE_END, right))


def _kind_of_row(line: str) -> str | None:
    if "|" in line:
        return "table"
    if _MARKER.match(line):
        return "list"
    return "bare" if len(line.split()) <= _SHORT_ENTRY and line[-1] not in ".:*" else None


def _without_marker(line: str) -> str:
    return line[marker.end() :] if (marker := _MARKER.match(line)) else line


def _problems(answer: str, lines: Sequence[str]) -> dict[str, str]:
    facts = [list(_tokens(line)) for line in lines]
    statements: list[tuple[_Statement, set[str]]] = []
    for passage in _passages(answer, lines):
        crowded = _crowded_kinds(passage, facts)
        statements += [(statement, crowded) for statement in passage]
    problems = {}
    for line, fact in zip(lines, facts, strict=True):
        found = [each for each in statements if _holds(each[0], fact)]
        if not found:
            problems[line] = f"The answer does not state {line!r}."
        elif all(_is_a_candidate(line, facts, *each) for each in found):
            problems[line] = (
                f"The answer has {line!r} only as one candidate among others. If a list will do, "
                "put a name and its figure on one line of the right answer."
            )
    return problems


def _is_a_candidate(
    line: str,
    facts: Sequence[Sequence[_Token]],
    statement: _Statement,
    crowded_in_its_list: set[str],
) -> bool:
    fact, right = list(_tokens(line)), [token for each in facts for token in each]
    kinds = {_kind(token) for token in statement.tokens if _among(token, fact)}
    others = Counter(_kind(token) for token in statement.tokens if not _among(token, right))
    if any(others[kind] > MAX_OTHER_FIGURES for kind in kinds - {_WORD}):
        return True
    if _is_hedged(fact, statement.tokens):
        return True
    if _WORD in kinds and len(kinds) > 1:  # A name with its figure picks out one entry.
        return False
    return bool(
        kinds & (crowded_in_its_list | _crowded_kinds(_listed_with(line, statement), facts))
    )


def _crowded_kinds(entries: Sequence[_Statement], facts: Sequence[Sequence[_Token]]) -> set[str]:
    """The kinds of token that too many entries have, apart from those which are right."""
    others = (it for it in entries if not any(_holds(it, fact) for fact in facts))
    counts = Counter(kind for entry in others for kind in set(map(_kind, entry.tokens)))
    return {kind for kind, count in counts.items() if count > MAX_OTHER_ENTRIES}


def _kind(token: _Token) -> str:
    return _WORD if isinstance(token, str) else token.kind


def _listed_with(line: str, statement: _Statement) -> list[_Statement]:
    """The short entries between commas, which may be a list that it stands in."""
    fact = list(_tokens(line))
    entries = [_Statement.of(part) for part in _split(statement.text, _BETWEEN_ENTRIES, [line])]
    own = next((at for at, entry in enumerate(entries) if _holds(entry, fact)), len(entries))
    if any(len(entry.tokens) > len(fact) + 1 for entry in entries[own : own + 1]):
        entries = entries[own:]  # It ends a clause, which can only begin a list.
    elif own:
        entries[0] = _Statement("", entries[0].tokens[-1:])  # As "It is South, North, East" does.
    return [entry for entry in entries if len(entry.tokens) <= _SHORT_ENTRY]


def _split(text: str, at: re.Pattern[str], right: Sequence[str]) -> Iterator[str]:
    """But not where a right line would split too, as "St. Louis" or "Paris, France" would."""
    kept = [(a[0], b[0]) for line in right for a, b in _beside_gaps(line, at) if a and b]
    start = 0
    for gap, (before, after) in zip(at.finditer(text), _beside_gaps(text, at), strict=True):
        if not any(_among(a, before) and _among(b, after) for a, b in kept):
            yield text[start : gap.start()]
            start = gap.end()
    yield text[start:]


def _beside_gaps(text: str, gaps: re.Pattern[str]) -> list[tuple[list[_Token], list[_Token]]]:
    parts = (list(_tokens(part)) for part in gaps.split(text))
    return [(before[-1:], after[:1]) for before, after in pairwise(parts)]


def _is_hedged(fact: Sequence[_Token], tokens: Sequence[_Token]) -> bool:
    """Wherever it stands, it is beside "or" or after "not"."""
    return any(
        all(
            not {"or", "not"}.isdisjoint(tokens[max(at - 1, 0) : at]) or "or" in tokens[at : at + 2]
            for at, token in enumerate(tokens)
            if _among(wanted, [token])
        )
        for wanted in fact
        if "or" not in fact and "not" not in fact
    )


def _holds(statement: _Statement, fact: Sequence[_Token]) -> bool:
    return all(_among(token, statement.tokens) for token in fact)


def _among(token: _Token, tokens: Sequence[_Token]) -> bool:
    if isinstance(token, str):
        return token in tokens
    return any(isinstance(other, _Figure) and token.agrees_with(other) for other in tokens)


def _rounds_to(fine: Reading, coarse: Reading) -> bool:
    """With two digits left at least, so that 4 is not 4.4."""
    is_near = abs(fine.value - coarse.value) <= coarse.step * 0.500001
    return is_near and fine.step < coarse.step and round(abs(coarse.value) / coarse.step) >= 10


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _tokens(text: str) -> Iterator[_Token]:
    text, at = plain(text), 0
    while match := _TOKEN.search(text, at):
        at = match.end()
        if not (found := readings(match["numeral"] or "")):
            yield match[0].casefold()
            continue
        suffix = _SUFFIX.match(text, at)
        units = units_of(suffix[1]) if suffix else ()
        at = suffix.end() if suffix and units else at
        sizes = {unit.size for unit in units if unit.kind in ("count", "share")}
        if not units or any(unit.kind != "count" for unit in units):
            sizes.add(1)
        sign = -1 if match["minus"] else 1
        value, step = max(found) if "," in match["numeral"] else min(found)
        kind = "year" if _YEAR.fullmatch(match["numeral"]) else "decimal" if step < 1 else "whole"
        yield _Figure(
            min((unit.kind for unit in units if unit.kind in ("share", "time")), default=kind),
            frozenset(Reading(sign * value * size, step * size) for size in sizes),
            frozenset(sign * each.value * size for each in found for size in sizes),
        )
