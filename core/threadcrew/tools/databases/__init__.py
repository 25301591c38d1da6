"""The built-in tools for the operator's databases: one shows a schema, and one runs a query.

Both run in the worker. Neither the model nor the sandbox ever holds a connection's address.
"""

from collections.abc import Iterator
from contextlib import closing
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import Field

from threadcrew.errors import InvalidInput
from threadcrew.models.tool_names import wire_name
from threadcrew.sandbox.names import plain_name
from threadcrew.settings import Settings
from threadcrew.settings.databases import Database
from threadcrew.tools.databases import engines, results
from threadcrew.tools.interface import Tool, ToolResult, tool

NAME = "databases"
MAX_SQL_CHARACTERS = 50_000
_GRACE_SECONDS = 15


def database_tools(settings: Settings) -> dict[str, Tool]:
    return dict(pair for entry in settings.databases.items() for pair in _tools(*entry))


def query_tool_name(name: str) -> str:
    return wire_name(f"query_{name}")


def _tools(name: str, database: Database) -> Iterator[tuple[str, Tool]]:
    engine = engines.engine_for(name, database)

    def schema(
        table: Annotated[str, Field(description="Part of a table's name, or empty for all.")] = "",
    ) -> ToolResult:
        try:
            return ToolResult(results.schema(engine.columns(), table))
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
    schema.__doc__ = f"List the tables and columns of {about}"
    query.__doc__ = f"Run a read-only query, and save its result in the working folder, on {about}"
    timeout = database.timeout + _GRACE_SECONDS
    yield name, tool(query, name=query_tool_name(name), timeout=timeout)
    yield (
        f"{name}.schema",
        tool(schema, name=wire_name(f"schema_{name}"), safe=True, timeout=timeout),
    )
