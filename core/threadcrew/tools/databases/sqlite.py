"""Read-only access to a SQLite file."""

import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from threadcrew.errors import InvalidInput
from threadcrew.sandbox.interface import MAX_FILE_BYTES
from threadcrew.tools.databases.catalogue import Column, Table, keys_from, quoted
from threadcrew.tools.databases.engine import READ_ONLY, Engine, Rows

MAX_COUNTED_ROWS = 100_000
_READS = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
_COMMENTED_LINE = re.compile(r"""^[ \t,"`\[]*(\w+)\b(?:[^'\n]|'[^'\n]*')*?--(.*)""", re.M)


class Sqlite(Engine):
    dialect = "SQLite"

    def rows(self, sql: str) -> Rows:
        deadline = time.monotonic() + self.database.timeout
        with self._connection() as db:
            # Opening it read-only would still allow ATTACH and VACUUM INTO, which write elsewhere.
            db.set_authorizer(lambda action, *_: action not in _READS)
            db.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_FILE_BYTES)
            try:
                cursor = db.execute(sql)
                if cursor.description is None:
                    raise InvalidInput(READ_ONLY)
                yield [column[0] for column in cursor.description]
                yield from cursor
            except sqlite3.Error as error:
                if time.monotonic() > deadline:
                    raise self._too_slow() from None
                is_refused = "authoriz" in str(error) or "one statement" in str(error)
                raise InvalidInput(READ_ONLY if is_refused else f"SQLite says: {error}") from None

    def tables(self) -> Sequence[Table]:
        tables = []
        with self._connection() as db:
            for name, kind, sql in db.execute(
                "SELECT name, type, sql FROM sqlite_master WHERE type IN ('table', 'view') "
                "AND name NOT GLOB 'sqlite_*'"
            ).fetchall():
                with suppress(sqlite3.OperationalError):  # Such as a view of a dropped table.
                    tables.append(_table(db, name, sql, is_view=kind == "view"))
        return tables

    def risk(self) -> None:
        with self._connection():
            return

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


def _table(db: sqlite3.Connection, name: str, sql: str, *, is_view: bool) -> Table:
    """SQLite keeps no comments but those in the text that made the table, and no estimates."""
    comments = dict(_COMMENTED_LINE.findall(sql))
    columns = db.execute("SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1", [name])
    keys = db.execute(
        "SELECT -1, name, NULL, NULL, pk FROM pragma_table_info(?1) WHERE pk UNION ALL "
        'SELECT id, "from", coalesce(t.name, "table"), "to", seq FROM pragma_foreign_key_list(?1) '
        "LEFT JOIN sqlite_master t ON t.type = 'table' AND t.name = \"table\" COLLATE NOCASE "
        "ORDER BY 1, 5",
        [name],
    )
    escaped = name.replace('"', '""')
    count = f'SELECT count(*) FROM (SELECT 1 FROM "{escaped}" LIMIT {MAX_COUNTED_ROWS})'
    rows = None if is_view else db.execute(count).fetchone()[0]
    return Table(
        quoted(name),
        [Column(quoted(column), kind, comments.get(column, "")) for column, kind in columns],
        keys_from((id, *(name and quoted(name) for name in names)) for id, *names, _ in keys),
        comments.get("CREATE", ""),
        rows,
        is_view,
        may_have_more_rows=rows == MAX_COUNTED_ROWS,
    )
