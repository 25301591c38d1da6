"""An MCP server's tools as ours. Connecting is repeated as needed; a call never is."""

import asyncio
import logging
from functools import partial
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.validators import validator_for
from mcp import Client, types
from referencing import Registry

from threadcrew.errors import SetupError
from threadcrew.models.interface import ToolSpec
from threadcrew.models.tool_names import wire_name
from threadcrew.redaction import redact
from threadcrew.settings.tools import McpServer
from threadcrew.text import suggestion
from threadcrew.tools.arguments import Arguments, wrong_arguments
from threadcrew.tools.bounds import MAX_DESCRIPTION_CHARACTERS
from threadcrew.tools.interface import Tool, ToolResult
from threadcrew.tools.mcp_connection import Connection, Credentials
from threadcrew.tools.mcp_results import as_tool_result

log = logging.getLogger(__name__)

SHORTEST_START_TIMEOUT = 30
PROBE_TIMEOUT = 10
MAX_PAGES = 100
REFUSED_AT_TOP_LEVEL = ("oneOf", "anyOf", "allOf", "not", "enum", "$schema")


class McpTools:
    def __init__(self, name: str, server: McpServer) -> None:
        self._name = name
        self._server = server
        self._credentials = Credentials.of(name, server)
        self._connection: Connection | None = None
        self._listed: list[types.Tool] = []
        self._connecting = asyncio.Lock()
        self._calls_in_flight = 0
        self._is_closed = False

    async def tools(self) -> dict[str, Tool]:
        """By `server.tool`."""
        await self._live_connection()
        names = [listed.name for listed in self._listed]
        marked = () if isinstance(self._server.safe, bool) else self._server.safe
        if unknown := [name for name in marked if name not in names]:
            raise SetupError(
                f"The MCP server {self._name!r} has no tool {unknown[0]!r} to mark as safe. "
                + suggestion(unknown[0], names)
            )
        return {f"{self._name}.{listed.name}": self._tool(listed) for listed in self._listed}

    async def close(self) -> None:
        self._is_closed = True
        await self._disconnect()

    async def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()

    def _tool(self, listed: types.Tool) -> Tool:
        safe = self._server.safe
        description = redact(listed.description or listed.name, self._credentials.secrets)
        return Tool(
            spec=ToolSpec(
                name=wire_name(f"{self._name}__{listed.name}"),
                description=description[:MAX_DESCRIPTION_CHARACTERS],
                parameters=_schema_for_models(listed.input_schema),
            ),
            safe=safe if isinstance(safe, bool) else listed.name in safe,
            timeout=self._server.timeout,
            check=partial(_checked, listed),
            run=partial(self._call, listed.name),
        )

    async def _call(self, name: str, arguments: Arguments) -> ToolResult:
        try:
            connection = await self._live_connection()
        except SetupError as error:
            return ToolResult(f"The call was not made. {error}", failed=True)
        self._calls_in_flight += 1
        try:
            result = await (await connection.client()).call_tool(name, arguments)
        except Exception as error:
            return ToolResult(
                f"The call to the MCP server {self._name!r} failed ({connection.explain(error)}). "
                "It may still have had an effect, so it was not repeated.",
                failed=True,
            )
        finally:
            self._calls_in_flight -= 1
        return as_tool_result(result, wire_name(name), self._credentials.secrets)

    async def _live_connection(self) -> Connection:
        """Listing is harmless to repeat, so it finds a dead server before a call is risked."""
        async with self._connecting:
            if self._connection and (
                self._calls_in_flight or await self._answers(self._connection)
            ):
                return self._connection
            await self._disconnect()
            if self._is_closed:
                raise SetupError(f"The connection to the MCP server {self._name!r} was closed.")
            self._connection = connection = Connection(self._server, self._credentials)
            try:
                await self._list(connection, max(self._server.timeout, SHORTEST_START_TIMEOUT))
            except Exception as error:
                cause = connection.explain(error)
                await self._disconnect()
                check = "command, args and env" if self._server.command else "url and headers"
                raise SetupError(
                    f"Cannot use the MCP server {self._name!r} ({cause}). Check its {check} "
                    "under mcp_servers."
                ) from None
            return connection

    async def _answers(self, connection: Connection) -> bool:
        try:
            await self._list(connection, min(PROBE_TIMEOUT, self._server.timeout / 2))
        except Exception as error:
            log.info("Reconnecting to %s: %s", self._name, connection.explain(error))
            return False
        return True

    async def _list(self, connection: Connection, seconds: float) -> None:
        async with asyncio.timeout(seconds):
            self._listed = await _every_page(await connection.client())


async def _every_page(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            return tools
    raise ValueError(f"its list of tools has over {MAX_PAGES} pages")


def _schema_for_models(schema: dict[str, Any]) -> dict[str, Any]:
    """What providers refuse is left out here, and still binds when arguments are checked."""
    kept = {key: value for key, value in schema.items() if key not in REFUSED_AT_TOP_LEVEL}
    return {"properties": {}, **kept, "type": "object"}


def _checked(listed: types.Tool, arguments: Arguments) -> Arguments:
    schema = listed.input_schema
    try:
        # With an empty registry, a `$ref` to a web address is never fetched.
        validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
        errors = list(validator.iter_errors(arguments))
    except Exception:
        log.warning("The schema of %s is unusable, so only its server checks calls.", listed.name)
        return arguments
    if errors:
        raise wrong_arguments((error.absolute_path, error.message) for error in errors)
    return arguments
