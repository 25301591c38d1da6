"""The index in SQL."""

import json
import sqlite3
from collections.abc import Sequence

from threadcrew.store.index import Change, Summary
from threadcrew.store.interface import summary_of

_SAMPLE = 1000


def apply(db: sqlite3.Connection, id: str, change: Change) -> None:
    if change == Change():
        return
    sql = "SELECT place, summary FROM conversations WHERE id = ?"
    position, stored = db.execute(sql, (id,)).fetchone()
    summary = json.loads(stored) | change.fields
    summary |= {name: summary.get(name, 0) + amount for name, amount in change.amounts.items()}
    db.execute("UPDATE conversations SET summary = ? WHERE id = ?", (json.dumps(summary), id))
    db.executemany(
        "DELETE FROM listings WHERE term = ? AND place = ?", [(t, position) for t in change.dropped]
    )
    rows = [*((term, position) for term in change.terms), *change.entries]
    db.executemany("INSERT OR IGNORE INTO listings VALUES (?, ?, ?)", [(*r, id) for r in rows])


def positions(
    db: sqlite3.Connection, terms: Sequence[str], since: str, before: str, limit: int
) -> list[str]:
    in_range = "FROM listings AS found WHERE term = ? AND place >= ? AND place < ?"

    def density(term: str) -> str:
        """The further back its latest thousand positions reach, the rarer a term is."""
        sql = f"SELECT place {in_range} ORDER BY place DESC LIMIT 1 OFFSET {_SAMPLE}"
        return str(next(db.execute(sql, (term, since, before)), ("",))[0])

    rarest, *others = sorted(terms, key=density) if len(terms) > 1 else terms
    also = " AND EXISTS (SELECT 1 FROM listings WHERE term = ? AND place = found.place)"
    sql = f"SELECT place {in_range}{also * len(others)} ORDER BY place DESC LIMIT ?"
    return [found for (found,) in db.execute(sql, (rarest, since, before, *others, limit))]


def summaries(db: sqlite3.Connection, ids: Sequence[str]) -> list[Summary]:
    sql = "SELECT record, summary, seq, active_at FROM conversations WHERE id = ?"
    return [summary_of(*row) for id in ids for row in db.execute(sql, (id,)).fetchall()]
