"""One SQLite file, used from one thread that is not the event loop's."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from threadcrew.errors import SetupError
from threadcrew.store.codec import FORMAT_VERSION, newer_format
from threadcrew.store.interface import StoreError

T = TypeVar("T")

BUSY_SECONDS = 30
_PRAGMAS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
"""


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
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
        self._thread.shutdown()

    async def query(self, sql: str, *parameters: object) -> list[Any]:
        return await self.call(lambda db: db.execute(sql, parameters).fetchall())

    async def column(self, sql: str, *parameters: object) -> list[Any]:
        return [value for (value,) in await self.query(sql, *parameters)]

    async def write(self, sql: str, *parameters: object) -> int:
        """Returns how many rows were changed."""
        return await self.transact(lambda db: db.execute(sql, parameters).rowcount)

    async def transact(self, work: Callable[[sqlite3.Connection], T], *, writes: bool = True) -> T:
        def in_transaction(db: sqlite3.Connection) -> T:
            db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            with db:
                if writes and self._version(db, StoreError) < FORMAT_VERSION:
                    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                return work(db)

        return await self.call(in_transaction)

    async def call(self, work: Callable[[sqlite3.Connection], T]) -> T:
        if (db := self._connection) is None:
            raise RuntimeError("The store is not open. Use the Crew inside `async with`.")
        try:
            return await self._in_thread(lambda: work(db))
        except sqlite3.DatabaseError as error:
            raise StoreError(_explain(error)) from error

    async def _in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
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
        return db

    def _version(self, db: sqlite3.Connection, refusal: type[Exception]) -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise refusal(newer_format(str(self.path), version))
        return version


def _explain(error: sqlite3.DatabaseError) -> str:
    match getattr(error, "sqlite_errorname", None):
        case "SQLITE_FULL":
            return (
                "The disk that holds the data folder is full, so nothing was changed. "
                "Free some space, then try again."
            )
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
