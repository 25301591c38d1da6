"""Records in SQL."""

import sqlite3
import time
from datetime import UTC, datetime

from threadcrew.store.codec import decode, encode
from threadcrew.store.interface import NoConversation
from threadcrew.store.records import Conflict, Record
from threadcrew.store.sqlite.database import Database

_LIVE = "SELECT body, due_at FROM records WHERE (expires_at IS NULL OR expires_at > ?) AND kind = ?"


class SqliteRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def put(self, record: Record) -> Record:
        return await self._database.transact(lambda db: _put(db, record))

    async def get(self, kind: str, name: str) -> Record | None:
        return next(iter(await self._select("AND name = ?", kind, name)), None)

    async def delete(self, kind: str, name: str) -> None:
        await self._database.remove("DELETE FROM records WHERE kind = ? AND name = ?", (kind, name))

    async def of_kind(self, kind: str) -> list[Record]:
        return await self._select("ORDER BY name", kind)

    async def kinds(self) -> list[str]:
        return await self._database.column("SELECT DISTINCT kind FROM records ORDER BY kind")

    async def due(self, kind: str, now: datetime, limit: int) -> list[Record]:
        rest = "AND due_at <= ? ORDER BY due_at LIMIT ?"
        return await self._select(rest, kind, now.timestamp(), limit)

    async def _select(self, rest: str, *parameters: object) -> list[Record]:
        rows = await self._database.query(f"{_LIVE} {rest}", time.time(), *parameters)
        return [_with_due_mark(decode(Record, body), due_at) for body, due_at in rows]


def wake_followers(db: sqlite3.Connection, conversation: str) -> None:
    db.execute(
        "UPDATE records SET due_at = ? WHERE conversation = ? AND follows AND due_at IS NULL",
        (time.time(), conversation),
    )


def _put(db: sqlite3.Connection, record: Record) -> Record:
    db.execute("DELETE FROM records WHERE expires_at <= ?", (time.time(),))
    due_at = record.due_at.timestamp() if record.due_at else None
    if record.conversation:
        sql = "SELECT seq FROM conversations WHERE id = ?"
        if (log := db.execute(sql, (record.conversation,)).fetchone()) is None:
            raise NoConversation(record.conversation)
        if due_at is None and record.cursor is not None and record.cursor < log[0]:
            due_at = time.time()
    sql = "SELECT total(version) FROM records WHERE kind = ? AND name = ?"
    if db.execute(sql, (record.kind, record.name)).fetchone()[0] != record.version:
        raise Conflict
    record = record.model_copy(update={"version": record.version + 1})
    db.execute(
        "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            record.kind,
            record.name,
            encode(record, exclude={"due_at"}),
            record.version,
            record.conversation,
            record.cursor is not None,
            due_at,
            record.expires_at.timestamp() if record.expires_at else None,
        ),
    )
    return _with_due_mark(record, due_at)


def _with_due_mark(record: Record, due_at: float | None) -> Record:
    mark = None if due_at is None else datetime.fromtimestamp(due_at, UTC)
    return record.model_copy(update={"due_at": mark})
