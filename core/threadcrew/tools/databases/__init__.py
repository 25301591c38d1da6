"""The built-in tools for the operator's databases: one shows a schema, and one runs a query.

Both run in the worker. Neither the model nor the sandbox ever holds a connection's address.
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import Field

from threadcrew.errors import InvalidInput
from threadcrew.models.tool_names import wire_name
from threadcrew.sandbox.names import plain_name
from threadcrew.settings import Settings
from threadcrew.settings.databases import Database
from threadcrew.tools.databases import results
from threadcrew.tools.databases.engine import Engine
from threadcrew.tools.databases.listing import listing
from threadcrew.tools.databases.mysql import MariaDb, MySql
from threadcrew.tools.databases.postgres import Postgres
from threadcrew.tools.databases.sqlite import Sqlite
from threadcrew.tools.interface import FunctionTool, Tool, ToolResult, tool

NAME = "databases"
MAX_SQL_CHARACTERS = 50_000
_GRACE_SECONDS = 15
_ENGINES: dict[str, type[Engine]] = {
    "postgresql": Postgres,
    "postgres": Postgres,
    "mysql": MySql,
    "mariadb": MariaDb,
    "sqlite": Sqlite,
}
_WANTED = (
    "Tables' names, or words to look for in names and comments, with commas between them. "
    "Empty for all."
)


@dataclass(frozen=True, kw_only=True)
class DatabaseTool(FunctionTool):
    database: str
    """Its name in the settings, which say who may use it and when a person is asked."""


def engine_for(name: str, database: Database) -> Engine:
    return _ENGINES[database.url.get_secret_value().partition(":")[0]](name, database)


def database_tools(settings: Settings) -> dict[str, Tool]:
    return dict(pair for entry in settings.databases.items() for pair in _tools(*entry))


def query_tool_name(name: str) -> str:
    return wire_name(f"query_{name}")


def _tools(name: str, database: Database) -> Iterator[tuple[str, Tool]]:
    engine = engine_for(name, database)

    def schema(
        table: Annotated[str, Field(description=_WANTED)] = "",
    ) -> ToolResult:
        try:
            return ToolResult(listing(engine.tables(), table))
        except InvalidInput as error:
            return ToolResult(str(error), failed=True)

    def query(
        sql: Annotated[str, Field(max_length=MAX_SQL_CHARACTERS, description="One SELECT.")],
        save_as: Annotated[str, Field(description="The CSV file to write.")] = "result.csv",
    ) -> ToolResult:
        path = str(PurePosixPath(plain_name(save_as)).with_suffix(".csv"))
        try:
            with closing(engine.rows(sql)) as rows:
                return results.saved(rows, path, database.max_rows)
        except InvalidInput as error:
            return ToolResult(str(error), failed=True)

    about = f"the {engine.dialect} database {name!r}. {database.description}".strip()
    schema.__doc__ = f"List the tables, columns and keys of {about}"
    query.__doc__ = f"Run a read-only query, and save its result in the working folder, on {about}"
    timeout = database.timeout + _GRACE_SECONDS
    queries = tool(query, name=query_tool_name(name), timeout=timeout)
    lists = tool(schema, name=wire_name(f"schema_{name}"), safe=True, timeout=timeout)
    yield name, DatabaseTool(**vars(queries), database=name)
    yield f"{name}.schema", DatabaseTool(**vars(lists), database=name)
