"""A schema as a model is shown it: in full where that fits, and else as a way to find a table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from textwrap import shorten

from threadcrew.text import counted
from threadcrew.tools.databases.catalogue import Column, Key, Table

MAX_CHARACTERS = 8000
MAX_COMMENT_CHARACTERS = 500
MAX_TERMS = 20
_SHORT_COMMENT = 80
_MOST_REFERRERS = 20
_HOW_TO_GO_ON = (
    "For columns and keys, call again with some tables' names, with commas between them. Any "
    "other word is looked for in the names and comments of all tables and columns."
)


def listing(tables: Sequence[Table], wanted: str) -> str:
    known = {table.name: table for table in sorted(tables, key=lambda table: table.name)}
    terms = [term for part in wanted.split(",") if (term := _bare(part))][:MAX_TERMS]
    named = [table for table in known.values() if not _spellings(table).isdisjoint(terms)]
    words = [term for term in terms if not any(term in _spellings(table) for table in named)]
    found = [t for t in known.values() if t not in named and (not terms or _matches(t, words))]
    if not named and not found:
        return "No table matches."
    shown = [_in_full(table, known) + _referrers(table, known) for table in named]
    if len(named) > 1 and sum(map(len, shown)) > MAX_CHARACTERS:
        shown, found = [], [*named, *found]
    return "\n".join([*shown, _as_fully_as_fits(found, known, words)] if found else shown)


def _as_fully_as_fits(found: Sequence[Table], known: Mapping[str, Table], words: list[str]) -> str:
    if len(text := "\n".join(_in_full(table, known) for table in found)) <= MAX_CHARACTERS:
        return text
    opening = f"{counted(len(found), 'table')}, too much to show in full. {_HOW_TO_GO_ON}"
    for lines in ((_in_brief(table, words) for table in found), (table.name for table in found)):
        if len(text := "\n".join([opening, *lines])) <= MAX_CHARACTERS:
            return text
    return f"{opening}\n{_overview(found, words)}"


def _overview(tables: Sequence[Table], words: Sequence[str]) -> str:
    """The tables that are most likely to matter, and the words by which to find the others."""
    links = Counter(key.target for table in tables for key in table.keys)

    def weight(table: Table) -> tuple[bool, int, int]:
        return _holds(words, table.name), links[table.name], table.rows or 0

    ranked = sorted(tables, key=weight, reverse=True)
    first = _within(MAX_CHARACTERS // 2, [_in_brief(table, words) for table in ranked])
    rest = ranked[len(first) :]
    uses = Counter(word for table in rest for word in re.findall(r"[^\W\d_]{2,}", table.name))
    common = _within(MAX_CHARACTERS // 3, [word for word, _ in uses.most_common()])
    others = f"The names of the other {len(rest)} hold these words: {', '.join(common)}"
    return "\n".join(["The most linked to, and then the largest:", *first, others])


def _in_full(table: Table, known: Mapping[str, Table]) -> str:
    keys = [key for key in table.keys if _may_be_read(key, table, known)]
    lines = [_heading(table, MAX_COMMENT_CHARACTERS)]
    for column in table.columns:
        own = [_key(key) for key in keys if key.columns == (column.name,)]
        lines.append(" ".join(filter(None, [column.name, column.type, *own])) + _comment(column))
    lines += [f"({', '.join(key.columns)}) {_key(key)}" for key in keys if len(key.columns) > 1]
    return "\n  ".join(lines)


def _in_brief(table: Table, words: Sequence[str]) -> str:
    columns = ", ".join(_matching_columns(table, words))
    return _heading(table, _SHORT_COMMENT) + (columns and f" [has {shorten(columns, 100)}]")


def _heading(table: Table, comment_limit: int) -> str:
    facts = " (view)" * table.is_view
    if table.rows is not None:
        about = "at least" if table.may_have_more_rows else "about"
        facts = f" ({about} {counted(table.rows, 'row')})"
    return table.name + facts + _comment(table, comment_limit)


def _comment(subject: Table | Column, limit: int = MAX_COMMENT_CHARACTERS) -> str:
    text = " ".join(subject.comment.split())
    return text and f" -- {text[:limit]}{'…' * (len(text) > limit)}"


def _key(key: Key) -> str:
    if key.target is None:
        return "primary key"
    columns = ", ".join(key.target_columns)
    return f"references {key.target}{columns and f'({columns})'}"


def _may_be_read(key: Key, table: Table, known: Mapping[str, Table]) -> bool:
    """A key must not name a table or a column that is hidden from the database's user."""
    target = known.get(key.target) if key.target else table
    return target is not None and _has(table, key.columns) and _has(target, key.target_columns)


def _has(table: Table, columns: Iterable[str]) -> bool:
    return set(map(_bare, columns)) <= {_bare(column.name) for column in table.columns}


def _referrers(table: Table, known: Mapping[str, Table]) -> str:
    names = [t.name for t in known.values() if any(key.target == table.name for key in t.keys)]
    more = len(names) - _MOST_REFERRERS
    shown = ", ".join(names[:_MOST_REFERRERS]) + f" and {more} more" * (more > 0)
    return shown and f"\n  Referred to by: {shown}"


def _matches(table: Table, words: Sequence[str]) -> bool:
    return _holds(words, table.name, table.comment) or any(_matching_columns(table, words))


def _matching_columns(table: Table, words: Sequence[str]) -> Iterator[str]:
    return (each.name for each in table.columns if _holds(words, each.name, each.comment))


def _holds(words: Sequence[str], *texts: str) -> bool:
    return any(word in text.casefold() for word in words for text in texts)


def _spellings(table: Table) -> set[str]:
    """With and without its schema."""
    return {name := _bare(table.name), name.rpartition(".")[2]}


def _bare(name: str) -> str:
    return name.strip().casefold().replace('"', "").replace("`", "")


def _within(limit: int, parts: Sequence[str]) -> Sequence[str]:
    return parts[: sum(size <= limit for size in accumulate(len(part) + 2 for part in parts))]
