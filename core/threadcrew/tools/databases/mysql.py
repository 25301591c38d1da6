"""Read-only access to MySQL and MariaDB."""

import re
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, unquote, unquote_to_bytes, urlsplit

from threadcrew.errors import InvalidInput
from threadcrew.sandbox.interface import MAX_FILE_BYTES
from threadcrew.tools.databases.catalogue import Table, quoted, tables_from
from threadcrew.tools.databases.engine import CONNECT_SECONDS, READ_ONLY, Engine, Rows

if TYPE_CHECKING:
    from pymysql import Connection
    from pymysql.cursors import SSCursor

_MAY_BE_A_WRITE = (1064, 1221, 1792)
_CLIENT_ERRORS = range(2000, 3000)
_HARMLESS_PRIVILEGES = {"USAGE", "SELECT", "SHOW VIEW"}
_TABLES = """
SELECT table_name, IF(table_type = 'VIEW', '', table_comment), table_type = 'VIEW',
    NULLIF(table_rows, 0)
FROM information_schema.tables WHERE table_schema = DATABASE()
"""
_COLUMNS = """
SELECT table_name, column_name, column_type, column_comment FROM information_schema.columns
WHERE table_schema = DATABASE() AND FIND_IN_SET('select', privileges) ORDER BY ordinal_position
"""
_KEYS = """
SELECT table_name, constraint_name, column_name, referenced_table_name, referenced_column_name
FROM information_schema.key_column_usage WHERE table_schema = DATABASE()
AND (constraint_name = 'PRIMARY' OR referenced_table_schema = DATABASE())
ORDER BY constraint_name, ordinal_position
"""


class MySql(Engine):
    dialect = "MySQL"

    def rows(self, sql: str) -> Rows:
        sql = sql.strip().rstrip(";")
        with self._cursor() as cursor:
            # A read-only transaction still allows INTO OUTFILE, SET GLOBAL and KILL. None of them
            # can be a subquery, so the server's own parser is asked first whether this could be.
            cursor.execute("PREPARE as_subquery FROM %s", [f"SELECT EXISTS (\n{sql}\n)"])
            cursor.execute(sql)
            yield [column[0] for column in cursor.description]
            yield from iter(cursor.fetchone, None)  # `from cursor` would close it too early.

    def tables(self) -> Sequence[Table]:
        return tables_from(
            _with_quotes(self._all(_TABLES), 0),
            _with_quotes(self._all(_COLUMNS), 0, 1),
            _with_quotes(self._all(_KEYS), 0, 2, 3, 4),
        )

    def risk(self) -> str | None:
        with self._cursor() as cursor:
            cursor.execute("SHOW GRANTS")
            grants = "\n".join(re.sub(r" \([^()]*\)", "", grant) for (grant,) in cursor)
        lists = re.findall(r"^GRANT ([A-Z_, ]+?) ON ", grants, re.M)
        held = dict.fromkeys(name.strip() for names in lists for name in names.split(","))
        more = [name for name in held if name not in _HARMLESS_PRIVILEGES]
        return f"Its user may do more than read: {', '.join(more[:5])}." if more else None

    @contextmanager
    def _cursor(self) -> Iterator["SSCursor"]:
        """In a read-only transaction, on a connection that serves nothing else."""
        from pymysql import MySQLError
        from pymysql.cursors import SSCursor

        with closing(self._connect()) as db:
            deadline = time.monotonic() + self.database.timeout
            connection_id: int = db.thread_id()  # type: ignore[no-untyped-call]
            # A hint in the query can lift the server's own limit.
            timer = threading.Timer(self.database.timeout, self._stop, [connection_id])
            timer.daemon = True
            timer.start()
            try:
                with db.cursor(SSCursor) as cursor:
                    cursor.execute(self._limits(db))
                    cursor.execute("SET SESSION TRANSACTION READ ONLY")
                    cursor.execute("START TRANSACTION READ ONLY")
                    try:
                        yield cursor
                    except GeneratorExit:  # Closing the cursor would read all remaining rows.
                        self._stop(connection_id)
                        with suppress(MySQLError):
                            cursor.close()
                        raise
            except MySQLError as error:
                if time.monotonic() < deadline:
                    raise self._failure(error) from None
            finally:
                timer.cancel()
            if time.monotonic() >= deadline:  # A stopped query can also end as if it were whole.
                raise self._too_slow()

    def _limits(self, db: "Connection[Any]") -> str:
        """Two defaults cut a result short with only a warning. The time is for a worker's crash."""
        seconds = self.database.timeout + 1
        own = f"max_execution_time = {round(seconds * 1000)}"
        if "MariaDB" in db.get_server_info():
            own = f"max_statement_time = {seconds:f}, max_recursive_iterations = {2**32 - 1}"
        return f"SET SESSION group_concat_max_len = {MAX_FILE_BYTES + 1}, {own}"

    def _stop(self, connection_id: int) -> None:
        from pymysql import MySQLError

        with suppress(InvalidInput, MySQLError), closing(self._connect()) as db:
            db.cursor().execute("KILL QUERY %s", [connection_id])

    def _failure(self, error: Exception) -> InvalidInput:
        code, said = error.args[0], error.args[-1]
        if not code or code in _CLIENT_ERRORS:
            return self._unreachable(error)
        said = re.sub(r" (to|for) user '.*?'@'.*?'", "", said)
        advice = READ_ONLY * (code in _MAY_BE_A_WRITE)
        return InvalidInput(f"{self.dialect} says: {said.rstrip('.')}. {advice}")

    def _connect(self) -> "Connection[Any]":
        """The driver's defaults allow one statement at a time, and no LOAD DATA LOCAL."""
        import pymysql
        from pymysql.constants import FIELD_TYPE
        from pymysql.converters import conversions

        url = urlsplit(self.database.url.get_secret_value())
        options: dict[str, Any] = dict(parse_qsl(url.query))
        # Python's own types cannot hold all of these, such as the time 838:59:59.
        as_text = (FIELD_TYPE.DATE, FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP, FIELD_TYPE.TIME)
        try:
            return pymysql.connect(
                host=url.hostname,
                port=url.port or 0,
                user=unquote(url.username or ""),
                password=unquote_to_bytes(url.password or ""),
                database=unquote(url.path[1:]),
                conv={kind: how for kind, how in conversions.items() if kind not in as_text},
                connect_timeout=CONNECT_SECONDS,
                read_timeout=self.database.timeout + CONNECT_SECONDS,
                ssl_verify_cert="ssl_ca" in options,
                ssl_verify_identity="ssl_ca" in options,
                **options,
            )
        except (pymysql.MySQLError, OSError) as error:
            raise self._unreachable(error) from None


class MariaDb(MySql):
    dialect = "MariaDB"


def _with_quotes(rows: Sequence[Sequence[Any]], *places: int) -> Iterator[list[Any]]:
    for row in rows:
        yield [quoted(it, "`") if it and place in places else it for place, it in enumerate(row)]
