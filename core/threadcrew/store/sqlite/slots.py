"""Slots in SQL."""

import asyncio
import sqlite3
import time
from collections import Counter
from typing import NamedTuple

from threadcrew.store.sqlite.database import Database


class _Request(NamedTuple):
    pool: str
    holder: str
    limit: int
    seconds: float


class Slots:
    """Requests that come together, as renewals do, share one transaction and one sync."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._requests: list[_Request] = []
        self._answers: asyncio.Task[list[bool]] | None = None

    async def take(self, pool: str, holder: str, limit: int, seconds: float) -> bool:
        position = len(self._requests)
        self._requests.append(_Request(pool, holder, limit, seconds))
        self._answers = self._answers or asyncio.create_task(self._answer_all())
        return (await asyncio.shield(self._answers))[position]

    async def _answer_all(self) -> list[bool]:
        requests, self._requests, self._answers = self._requests, [], None

        def answer(db: sqlite3.Connection) -> list[bool]:
            now = time.time()
            db.execute("DELETE FROM slots WHERE expires_at <= ?", (now,))
            return [_renew(db, each, now) or _line_up(db, each, now) for each in requests]

        return await self._database.transact(answer)


def _renew(db: sqlite3.Connection, request: _Request, now: float) -> bool:
    sql = "UPDATE slots SET expires_at = ? WHERE pool = ? AND holder = ? AND held"
    return db.execute(sql, (now + request.seconds, request.pool, request.holder)).rowcount > 0


def _line_up(db: sqlite3.Connection, request: _Request, now: float) -> bool:
    pool, holder, limit, seconds = request
    db.execute(
        "INSERT INTO slots (pool, holder, expires_at) VALUES (?, ?, ?) "
        "ON CONFLICT (pool, holder) DO UPDATE SET expires_at = excluded.expires_at",
        (pool, holder, now + seconds),
    )
    if holder not in next_in_line(db, pool, limit):
        return False
    db.execute("UPDATE slots SET held = TRUE WHERE pool = ? AND holder = ?", (pool, holder))
    return True


def next_in_line(db: sqlite3.Connection, pool: str, limit: int) -> list[str]:
    if len(holders := _holders(db, pool, held=True)) >= limit:
        return []
    held = Counter(party for holder in holders for party in _parties(holder))
    line = _holders(db, pool, held=False)
    line.sort(key=lambda waiter: [held[party] for party in _parties(waiter)])
    return line[: limit - len(holders)]


def free(db: sqlite3.Connection, pool: str, holder: str) -> None:
    that_one = "WHERE pool = ? AND holder = ?"
    was_held = db.execute(f"DELETE FROM slots {that_one} AND held", (pool, holder)).rowcount
    db.execute(f"DELETE FROM slots {that_one}", (pool, holder))
    sql = f"UPDATE slots SET ticket = (SELECT max(ticket) + 1 FROM slots) {that_one}"
    for party in _parties(holder) if was_held else ():
        line = _holders(db, pool, held=False)
        db.executemany(sql, [(pool, waiter) for waiter in line if party in _parties(waiter)])


def _holders(db: sqlite3.Connection, pool: str, *, held: bool) -> list[str]:
    sql = "SELECT holder FROM slots WHERE pool = ? AND held = ? AND expires_at > ? ORDER BY ticket"
    return [holder for (holder,) in db.execute(sql, (pool, held, time.time()))]


def _parties(holder: str) -> tuple[str, str]:
    parts = holder.split("/")
    return parts[0], "/".join(parts[:2]) + "/"
