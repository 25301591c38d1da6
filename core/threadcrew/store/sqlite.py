"""The default store: one SQLite file, used from one thread that is not the event loop's."""

import asyncio
import hashlib
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from threadcrew.conversation.events import EVENT, Event
from threadcrew.errors import NotFound, SetupError
from threadcrew.store.interface import (
    FORMAT_VERSION,
    Batch,
    Conflict,
    Conversation,
    Duplicate,
    StoreError,
)
from threadcrew.store.signals import Draft, Signals, Watch

T = TypeVar("T")

_BUSY_SECONDS = 30
_SCHEMA = f"""
BEGIN;
CREATE TABLE conversations (
    id TEXT PRIMARY KEY, record TEXT NOT NULL, swept INTEGER NOT NULL,
    seq INTEGER NOT NULL DEFAULT 0, due_at REAL
);
CREATE INDEX conversations_due ON conversations (due_at) WHERE due_at IS NOT NULL AND swept;
CREATE TABLE events (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    seq INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (conversation, seq)
);
CREATE TABLE keys (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    key TEXT NOT NULL, PRIMARY KEY (conversation, key)
) WITHOUT ROWID;
CREATE TABLE files (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    sha256 TEXT NOT NULL, content BLOB NOT NULL, PRIMARY KEY (conversation, sha256)
);
CREATE TABLE records (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE counters (name TEXT PRIMARY KEY, value REAL NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class SqliteStore:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "threadcrew.db"
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="sqlite")
        self._signals = Signals()
        self._connection: sqlite3.Connection | None = None

    @property
    def _db(self) -> sqlite3.Connection:
        if self._connection is None:
            raise RuntimeError("The store is not open. Use the Crew inside `async with`.")
        return self._connection

    async def open(self) -> None:
        try:
            self._connection = await self._call(self._connect)
        except (OSError, StoreError) as error:
            raise SetupError(
                f"Cannot open {self._path}: {error.__cause__ or error}. "
                "Set THREADCREW_DATA_DIR to a folder that Threadcrew can write to."
            ) from error

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        # Switching to WAL does not wait for other processes, so first openings take turns.
        with FileLock(self._path.with_name("open.lock")):
            if not self._path.exists():
                self._path.touch(mode=0o600)
            db = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None)
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                db.close()
                raise SetupError(
                    f"{self._path} is in format {version}, and this Threadcrew reads up to "
                    f"format {FORMAT_VERSION}. Upgrade Threadcrew. The file was not changed."
                )
            db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
            )
            if version == 0:
                db.executescript(_SCHEMA)
        return db

    async def close(self) -> None:
        await self._call(self._db.close)
        self._thread.shutdown()

    async def create(self, conversation: Conversation) -> None:
        await self._query(
            "INSERT OR IGNORE INTO conversations (id, record, swept) VALUES (?, ?, ?)",
            conversation.id,
            conversation.model_dump_json(),
            conversation.swept,
        )

    async def conversation(self, id: str) -> Conversation:
        for (record,) in await self._query("SELECT record FROM conversations WHERE id = ?", id):
            return Conversation.model_validate_json(record)
        raise _no_conversation(id)

    async def delete(self, id: str) -> None:
        await self._query("DELETE FROM conversations WHERE id = ?", id)

    async def append(self, id: str, batch: Batch) -> None:
        await self._call(lambda: self._append(id, batch))
        self._signals.appended(id)

    def _append(self, id: str, batch: Batch) -> None:
        with self._transaction() as db:
            row = db.execute("SELECT seq FROM conversations WHERE id = ?", (id,)).fetchone()
            if row is None:
                raise _no_conversation(id)
            if batch.key is not None:
                added = db.execute("INSERT OR IGNORE INTO keys VALUES (?, ?)", (id, batch.key))
                if not added.rowcount:
                    raise Duplicate
            if row[0] != batch.expected_seq:
                raise Conflict
            db.executemany(
                "INSERT INTO events VALUES (?, ?, ?)",
                [(id, event.seq, event.model_dump_json()) for event in batch.events],
            )
            db.execute(
                "UPDATE conversations SET seq = seq + ?, due_at = ? WHERE id = ?",
                (len(batch.events), batch.due_at and batch.due_at.timestamp(), id),
            )
            db.executemany(
                "INSERT INTO counters VALUES (?, ?) "
                "ON CONFLICT (name) DO UPDATE SET value = value + excluded.value",
                (batch.counts or {}).items(),
            )

    async def read(self, id: str, after: int = 0, limit: int | None = None) -> list[Event]:
        sql = "SELECT body FROM events WHERE conversation = ? AND seq > ? ORDER BY seq LIMIT ?"
        parameters = (id, after, -1 if limit is None else limit)
        return await self._call(
            lambda: [EVENT.validate_json(body) for (body,) in self._db.execute(sql, parameters)]
        )

    async def due(self, now: datetime, limit: int) -> list[str]:
        sql = "SELECT id FROM conversations WHERE due_at <= ? AND swept ORDER BY due_at LIMIT ?"
        return [id for (id,) in await self._query(sql, now.timestamp(), limit)]

    async def put_file(self, id: str, content: bytes) -> str:
        def put() -> str:
            sha256 = hashlib.sha256(content).hexdigest()
            sql = "INSERT OR IGNORE INTO files VALUES (?, ?, ?)"
            try:
                self._db.execute(sql, (id, sha256, content))
            except sqlite3.IntegrityError:
                raise _no_conversation(id) from None
            return sha256

        return await self._call(put)

    async def get_file(self, id: str, sha256: str) -> bytes:
        sql = "SELECT content FROM files WHERE conversation = ? AND sha256 = ?"
        for (content,) in await self._query(sql, id, sha256):
            return bytes(content)
        raise NotFound("This conversation has no such file.")

    async def keep_record(self, name: str, value: str) -> str:
        await self._query("INSERT OR IGNORE INTO records VALUES (?, ?)", name, value)
        [(kept,)] = await self._query("SELECT value FROM records WHERE name = ?", name)
        return str(kept)

    async def counter(self, name: str) -> float:
        rows = await self._query("SELECT value FROM counters WHERE name = ?", name)
        return float(rows[0][0]) if rows else 0.0

    def broadcast(self, id: str, draft: Draft | None) -> None:
        self._signals.drafted(id, draft)

    def watch(self, id: str) -> AbstractContextManager[Watch]:
        return self._signals.watch(id)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield self._db

    async def _query(self, sql: str, *parameters: object) -> list[Any]:
        return await self._call(lambda: self._db.execute(sql, parameters).fetchall())

    async def _call(self, function: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, function)
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"The database cannot be used just now ({error}), so nothing was changed. "
                "Check the free space and permissions of the data folder, then try again."
            ) from error


def _no_conversation(id: str) -> NotFound:
    return NotFound(f"There is no conversation {id!r}.")
