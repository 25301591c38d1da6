"""Every tool that the operator offers, found by the names in an agent's `tools:` list."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from threadcrew.errors import SetupError
from threadcrew.importing import import_function
from threadcrew.settings import Settings
from threadcrew.text import suggestion
from threadcrew.threads import in_daemon_thread
from threadcrew.tools import databases, knowledge
from threadcrew.tools.interface import Tool, tool

if TYPE_CHECKING:
    from threadcrew.tools.mcp_tools import McpTools

BUILT_IN: Mapping[str, Callable[[Settings], Mapping[str, Tool]]] = {
    databases.NAME: databases.database_tools,
    knowledge.NAME: knowledge.search_tools,
}
"""Each kind is set up by the settings' table of the same name, and has tools for each entry."""


class Toolbox:
    def __init__(self, settings: Settings, tools: Iterable[Tool | Callable[..., Any]] = ()) -> None:
        """Imports the tools that the settings name. An MCP server is started on first use."""
        self._configured = settings.mcp_servers
        self._servers: dict[str, McpTools] = {}
        self._functions: dict[str, Tool] = {}
        self._built_in = {kind: make(settings) for kind, make in BUILT_IN.items()}
        named = [import_function(reference, "tool") for reference in settings.tools]
        for given in (*named, *tools):
            made = given if isinstance(given, Tool) else tool(given)
            if made.spec.name in self._functions or made.spec.name in self._configured:
                raise _name_taken(made.spec.name)
            self._functions[made.spec.name] = made
        if taken := self._built_in.keys() & {*self._functions, *self._configured}:
            raise SetupError(f"{taken.pop()!r} is a built-in tool's name. Rename yours.")
        if dotted := [name for name in self._configured if "." in name]:
            raise SetupError(f"The MCP server {dotted[0]!r} has a dot in its name. Rename it.")

    async def resolve(self, names: Sequence[str]) -> Mapping[str, Tool]:
        """Each name is a function's, an MCP server's or a built-in kind's, or `group.tool`."""
        found: dict[str, Tool] = {}
        for name in names:
            if name in self._functions:
                found[name] = self._functions[name]
        for group, wanted in self._by_group(names).items():
            offered = await self._offered_by(group)
            for name in wanted:
                if name != group and name not in offered:
                    raise _unknown(name, offered)
            for name, each in offered.items():
                is_wanted = not {group, name, name.rpartition(".")[0]}.isdisjoint(wanted)
                if is_wanted and found.setdefault(each.spec.name, each) is not each:
                    raise _name_taken(each.spec.name)
        return found

    async def close(self) -> None:
        servers, self._servers = self._servers, {}
        await asyncio.gather(*(server.close() for server in servers.values()))

    def _by_group(self, names: Sequence[str]) -> dict[str, list[str]]:
        wanted: dict[str, list[str]] = {}
        for name in names:
            group = name.partition(".")[0]
            if group in self._configured or group in self._built_in:
                wanted.setdefault(group, []).append(name)
            elif name not in self._functions:
                set_up = [kind for kind, tools in self._built_in.items() if tools]
                raise _unknown(group, [*self._functions, *self._configured, *set_up])
        return wanted

    async def _offered_by(self, group: str) -> Mapping[str, Tool]:
        if group in self._configured:
            return await (await self._server(group)).tools()
        if not self._built_in[group]:
            raise SetupError(
                f"The tool {group!r} is not set up. Add a [{group}.NAME] table to "
                "threadcrew.toml, as docs/tools.md shows."
            )
        return {f"{group}.{name}": each for name, each in self._built_in[group].items()}

    async def _server(self, name: str) -> "McpTools":
        if name not in self._servers:
            mcp_tools = await in_daemon_thread(_import_mcp_tools)
            self._servers.setdefault(name, mcp_tools(name, self._configured[name]))
        return self._servers[name]


def _import_mcp_tools() -> "type[McpTools]":
    from threadcrew.tools.mcp_tools import McpTools  # The SDK takes a second to import.

    return McpTools


def _unknown(name: str, known: Iterable[str]) -> SetupError:
    if names := list(known):
        return SetupError(f"There is no tool called {name!r}. {suggestion(name, names)}")
    return SetupError(
        f"There is no tool called {name!r}. Add it under `tools` or `mcp_servers` in "
        "threadcrew.toml."
    )


def _name_taken(name: str) -> SetupError:
    return SetupError(f"Two tools or MCP servers are called {name!r}. Rename one of them.")
