"""Read-only access to each kind of database. A failure is an InvalidInput that a model may read."""

import logging
import sqlite3
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from threadcrew.errors import InvalidInput
from threadcrew.sandbox.interface import MAX_FILE_BYTES
from threadcrew.settings.databases import Database

if TYPE_CHECKING:
    import psycopg

log = logging.getLogger(__name__)

Rows = Generator[Sequence[Any]]
"""The columns' names, and then the rows."""

CONNECT_SECONDS = 10
_BATCH = 1000
_READ_ONLY = "The database is read-only here. Send one SELECT statement."
_SQLITE_READS = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)


class Engine(Protocol):
    @property
    def dialect(self) -> str: ...

    def rows(self, sql: str) -> Rows: ...

    def columns(self) -> Sequence[Sequence[str]]:
        """Each with its table, its name and its type."""

    def risk(self) -> str | None:
        """What a query could do here besides reading."""


def engine_for(name: str, database: Database) -> Engine:
    is_a_file = database.url.get_secret_value().startswith("sqlite:")
    return (Sqlite if is_a_file else Postgres)(name, database)


@dataclass(frozen=True)
class _Named:
    name: str
    database: Database

    def _unreachable(self, error: Exception) -> InvalidInput:
        """The driver's own words name the host, the user or the path."""
        log.warning("The database %s cannot be reached. %s", self.name, error)
        return InvalidInput(
            f"The database {self.name!r} cannot be reached. Its operator should check "
            f"databases.{self.name}.url, and the server's log has the cause."
        )

    def _too_slow(self) -> InvalidInput:
        limit = self.database.timeout
        return InvalidInput(f"The query was stopped at the limit of {limit:g} s. Make it narrower.")


class Sqlite(_Named):
    dialect = "SQLite"

    def rows(self, sql: str) -> Rows:
        deadline = time.monotonic() + self.database.timeout
        with self._connection() as db:
            # Opening it read-only would still allow ATTACH and VACUUM INTO, which write elsewhere.
            db.set_authorizer(lambda action, *_: action not in _SQLITE_READS)
            db.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_FILE_BYTES)
            try:
                cursor = db.execute(sql)
                if cursor.description is None:
                    raise InvalidInput(_READ_ONLY)
                yield [column[0] for column in cursor.description]
                yield from cursor
            except sqlite3.Error as error:
                if time.monotonic() > deadline:
                    raise self._too_slow() from None
                is_refused = "authoriz" in str(error) or "one statement" in str(error)
                raise InvalidInput(_READ_ONLY if is_refused else f"SQLite says: {error}") from None

    def columns(self) -> Sequence[Sequence[str]]:
        with self._connection() as db:
            return db.execute(
                "SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c "
                "WHERE t.type IN ('table', 'view') AND t.name NOT LIKE 'sqlite_%' ORDER BY 1, c.cid"
            ).fetchall()

    def risk(self) -> None:
        self.columns()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        path = Path(self.database.url.get_secret_value().removeprefix("sqlite:///")).expanduser()
        try:
            with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
                db.text_factory = lambda stored: stored.decode(errors="replace")
                db.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall()
                yield db
        except sqlite3.Error as error:
            raise self._unreachable(error) from None


class Postgres(_Named):
    dialect = "PostgreSQL"

    def rows(self, sql: str) -> Rows:
        import psycopg
        from psycopg import errors

        deadline = time.monotonic() + self.database.timeout

        def limit_time() -> None:
            """Before every fetch, since each is a statement, and a query can change the setting."""
            left = max(round((deadline - time.monotonic()) * 1000), 1)
            db.execute("SELECT set_config('statement_timeout', %s, true)", [str(left)])

        # A named cursor takes one query and nothing else, so no COMMIT can end the transaction.
        with closing(self._connect()) as db:
            try:
                with db.cursor("result") as cursor:
                    limit_time()
                    cursor.execute(sql.strip().rstrip(";").encode())
                    yield [column.name for column in cursor.description or ()]
                    while time.monotonic() < deadline:
                        limit_time()
                        if not (batch := cursor.fetchmany(_BATCH)):
                            return
                        yield from batch
                    raise self._too_slow()
            except errors.QueryCanceled:
                raise self._too_slow() from None
            except psycopg.Error as error:
                if error.sqlstate is None:
                    raise self._unreachable(error) from None
                said = " ".join(filter(None, [error.diag.message_primary, error.diag.message_hint]))
                may_be_a_write = error.sqlstate in ("25006", "42601", "0A000")
                raise InvalidInput(
                    f"PostgreSQL says: {said}. {_READ_ONLY * may_be_a_write}"
                ) from None

    def columns(self) -> Sequence[Sequence[str]]:
        return list(
            self.rows(
                "SELECT c.oid::regclass::text, quote_ident(attname), "
                "format_type(atttypid, atttypmod) "
                "FROM pg_class c JOIN pg_attribute ON attrelid = c.oid "
                "WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND NOT relispartition AND attnum > 0 "
                "AND NOT attisdropped AND has_column_privilege(c.oid, attnum, 'SELECT') "
                "AND relnamespace::regnamespace::text !~ '^(pg_|information_schema$)' "
                "ORDER BY 1, attnum"
            )
        )[1:]

    def risk(self) -> str | None:
        _, (is_superuser,) = self.rows("SELECT current_setting('is_superuser') = 'on'")
        return (
            "Its user is a superuser, so a query can read the server's files."
            if is_superuser
            else None
        )

    def _connect(self) -> "psycopg.Connection[Any]":
        import psycopg
        from psycopg.types.string import TextLoader

        try:
            url = self.database.url.get_secret_value()
            db = psycopg.connect(url, connect_timeout=CONNECT_SECONDS, client_encoding="utf8")
        except psycopg.Error as error:
            raise self._unreachable(error) from None
        db.read_only = True
        # Python's own types cannot hold all of these, such as the date 'infinity'.
        for kind in ("json", "jsonb", "date", "timestamp", "timestamptz", "interval"):
            db.adapters.register_loader(kind, TextLoader)
        return db
