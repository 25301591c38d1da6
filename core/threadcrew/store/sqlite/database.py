"""One SQLite file, used from one thread that is not the event loop's."""

import asyncio
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from threadcrew.errors import SetupError
from threadcrew.store.codec import FORMAT_VERSION, newer_format
from threadcrew.store.interface import StoreError
from threadcrew.store.sqlite.reserve import Reserve

T = TypeVar("T")

BUSY_SECONDS = 30
_FULL = (
    "The disk that holds the data folder is full, so nothing was changed. "
    "Free some space or delete conversations, then try again."
)
_PRAGMAS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
"""


class Full(StoreError):
    """The disk has no room."""


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._reserve = Reserve(path)
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="sqlite")
        self._connection: sqlite3.Connection | None = None

    async def open(self) -> None:
        try:
            self._connection = await self._in_thread(self._connect)
        except (OSError, sqlite3.DatabaseError) as error:
            raise SetupError(
                f"Cannot open {self.path}: {error}. Set THREADCREW_DATA_DIR to a folder that "
                "Threadcrew can write to, on a disk with free space."
            ) from error

    async def close(self) -> None:
        await self.call(lambda db: db.close())
        await self.keep_reserve()
        self._thread.shutdown()

    async def query(self, sql: str, *parameters: object) -> list[Any]:
        return await self.call(lambda db: db.execute(sql, parameters).fetchall())

    async def column(self, sql: str, *parameters: object) -> list[Any]:
        return [value for (value,) in await self.query(sql, *parameters)]

    async def write(self, sql: str, *parameters: object) -> int:
        """Returns how many rows were changed."""
        return await self.transact(lambda db: db.execute(sql, parameters).rowcount)

    async def remove(self, sql: str, *rows: Sequence[object]) -> int:
        """A write that works on a full disk too, though it then overwrites nothing with zeros."""

        def remove(db: sqlite3.Connection) -> int:
            return db.executemany(sql, rows).rowcount

        with suppress(Full):
            return await self.transact(remove)

        def with_the_reserve(db: sqlite3.Connection) -> int:
            self._reserve.release()
            db.execute("PRAGMA secure_delete = FAST")
            try:
                return self._transact(db, remove, True)
            finally:
                db.execute("PRAGMA secure_delete = ON")
                _empty_log(db)
                self._reserve.top_up()

        return await self.call(with_the_reserve)

    async def keep_reserve(self) -> None:
        await self._in_thread(self._reserve.top_up)

    async def check_room(self) -> None:
        if await self._in_thread(self._reserve.is_disk_full):
            raise Full(_FULL)

    async def transact(self, work: Callable[[sqlite3.Connection], T], *, writes: bool = True) -> T:
        return await self.call(lambda db: self._transact(db, work, writes))

    def _transact(
        self, db: sqlite3.Connection, work: Callable[[sqlite3.Connection], T], writes: bool
    ) -> T:
        db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        with db:
            if writes and self._version(db, StoreError) < FORMAT_VERSION:
                db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            return work(db)

    async def call(self, work: Callable[[sqlite3.Connection], T]) -> T:
        if (db := self._connection) is None:
            raise RuntimeError("The store is not open. Use the Crew inside `async with`.")
        try:
            return await self._in_thread(lambda: work(db))
        except sqlite3.DatabaseError as error:
            if (why := _explain(error)) != _FULL:
                raise StoreError(why) from error
            await self._in_thread(lambda: _empty_log(db))
            raise Full(why) from error

    async def _in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        if self._reserve.is_disk_full():  # Even reading takes a file of 32 KB.
            self._reserve.release()
        # Switching to WAL does not wait for other processes, so first openings take turns.
        with FileLock(self.path.with_name("open.lock")), ExitStack() as on_failure:
            if not self.path.exists():
                self.path.touch(mode=0o600)
            db = sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)
            on_failure.callback(db.close)
            version = self._version(db, SetupError)
            db.executescript(_PRAGMAS)
            if version == 0:
                schema = resources.files(__package__).joinpath("schema.sql").read_text("utf-8")
                db.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
            on_failure.pop_all()
        self._reserve.top_up()
        return db

    def _version(self, db: sqlite3.Connection, refusal: type[Exception]) -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise refusal(newer_format(str(self.path), version))
        return version


def _empty_log(db: sqlite3.Connection) -> None:
    """By itself SQLite waits until the log has 4 MB, which on a full disk it never gets."""
    with suppress(sqlite3.OperationalError):
        db.execute("PRAGMA wal_checkpoint(PASSIVE)")


def _explain(error: sqlite3.DatabaseError) -> str:
    match getattr(error, "sqlite_errorname", None):
        case "SQLITE_FULL":
            return _FULL
        case "SQLITE_BUSY":
            return (
                f"Another program has kept the database locked for {BUSY_SECONDS} seconds, "
                "so nothing was changed. Close that program, then try again."
            )
        case _:
            return (
                f"The database cannot be used just now ({error}), so nothing was changed. "
                "Check the free space and permissions of the data folder, then try again."
            )
