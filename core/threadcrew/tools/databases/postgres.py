"""Read-only access to PostgreSQL."""

import time
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from threadcrew.errors import InvalidInput
from threadcrew.tools.databases.catalogue import Table, tables_from
from threadcrew.tools.databases.engine import CONNECT_SECONDS, READ_ONLY, Engine, Rows

if TYPE_CHECKING:
    import psycopg

_BATCH = 1000
# A table that was never analysed has no estimate, and a partitioned one has no rows of its own.
_TABLES = """
SELECT c.oid::regclass::text, obj_description(c.oid, 'pg_class'), relkind = 'v', (
    SELECT nullif(sum(
        CASE WHEN reltuples > 0 THEN reltuples ELSE pg_stat_get_live_tuples(p.oid) END
    ), 0)::bigint
    FROM pg_class p WHERE p.relkind != 'p'
    AND p.oid = ANY(ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid)) || c.oid)
)
FROM pg_class c WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND NOT relispartition
AND has_schema_privilege(relnamespace, 'USAGE')
AND relnamespace::regnamespace::text !~ '^(pg_|information_schema$)'
"""
_COLUMNS = """
SELECT attrelid::regclass::text, quote_ident(attname), format_type(atttypid, atttypmod) || coalesce(
    (SELECT ' enum(' || string_agg(quote_literal(enumlabel), ',' ORDER BY enumsortorder) || ')'
    FROM pg_enum WHERE enumtypid = atttypid), ''
), col_description(attrelid, attnum)
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND NOT relispartition AND attnum > 0
AND NOT attisdropped AND has_column_privilege(attrelid, attnum, 'SELECT')
ORDER BY attrelid, attnum
"""
_KEYS = """
SELECT conrelid::regclass::text, k.oid, quote_ident(own.attname),
    nullif(confrelid, 0)::regclass::text, quote_ident(other.attname)
FROM pg_constraint k CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY part(own, other, place)
JOIN pg_attribute own ON (own.attrelid, own.attnum) = (conrelid, part.own)
LEFT JOIN pg_attribute other ON (other.attrelid, other.attnum) = (confrelid, part.other)
WHERE contype IN ('p', 'f') ORDER BY k.oid, place
"""


class Postgres(Engine):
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
                    f"PostgreSQL says: {said}. {READ_ONLY * may_be_a_write}"
                ) from None

    def tables(self) -> Sequence[Table]:
        return tables_from(self._all(_TABLES), self._all(_COLUMNS), self._all(_KEYS))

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
