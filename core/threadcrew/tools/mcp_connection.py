"""One connection to an MCP server, over stdio or streamable HTTP."""

import asyncio
import os
import re
import tempfile
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import TextIO
from urllib.parse import parse_qsl, urlsplit

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import SecretStr

from threadcrew.errors import SetupError
from threadcrew.redaction import redact
from threadcrew.sandbox.interface import MAX_FILE_BYTES
from threadcrew.settings.tools import McpServer

VARIABLE = re.compile(r"\$\{(\w+)\}")
MAX_EVENT_BYTES = 2 * MAX_FILE_BYTES  # Room for the largest file, in base64.
MAX_STDERR_BYTES = 64 * 2**10
HTTP_TIMEOUT = 10


@dataclass(repr=False)
class Credentials:
    """A server's settings with each `${VARIABLE}` filled in, and the secrets among them."""

    env: dict[str, str] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    url: str = ""
    secrets: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, name: str, server: McpServer) -> "Credentials":
        secrets: set[str] = set()

        def variable(match: re.Match[str]) -> str:
            if not (value := os.environ.get(match[1])):
                raise SetupError(f"The MCP server {name!r} needs {match[1]}. Export it.")
            secrets.add(value)
            return value

        def filled(values: Mapping[str, SecretStr]) -> dict[str, str]:
            return {
                key: VARIABLE.sub(variable, value.get_secret_value())
                for key, value in values.items()
            }

        env, headers = filled(server.env), filled(server.headers)
        url = VARIABLE.sub(variable, server.url.get_secret_value()) if server.url else ""
        parts = urlsplit(url)
        secrets.update(env.values(), headers.values(), [url, parts.password or ""])
        secrets.update(value.rpartition(" ")[2] for value in headers.values())  # After "Bearer".
        secrets.update(value for _, value in parse_qsl(parts.query))
        return cls(env, headers, url, secrets)


class Connection:
    """The SDK's client must be entered and left by one task, so a task of its own holds it."""

    def __init__(self, server: McpServer, credentials: Credentials) -> None:
        self._server = server
        self._credentials = credentials
        self._stderr: TextIO = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        self._refusal: int | None = None
        self._ready: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        self._holder = asyncio.create_task(self._hold())

    async def client(self) -> Client:
        either: list[asyncio.Future[Client] | asyncio.Future[None]] = [self._ready, self._holder]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self._holder.done():
            error = None if self._holder.cancelled() else self._holder.exception()
            raise error or ConnectionError("the connection was closed")
        if os.fstat(self._stderr.fileno()).st_size > MAX_STDERR_BYTES:
            self._stderr.truncate(0)
        return self._ready.result()

    def explain(self, error: BaseException) -> str:
        """The cause and the server's last words, with no secret in them."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        cause = "no answer in time" if isinstance(error, TimeoutError) else str(error)
        cause = f"HTTP {self._refusal}" if self._refusal else cause or type(error).__name__
        said = redact(self._stderr_tail(), self._credentials.secrets).strip().rpartition("\n")[2]
        cause = redact(cause, self._credentials.secrets)[:300]
        return f"{cause}; its last words were: {said[:300]}" if said else cause

    async def close(self) -> None:
        self._closing.set()
        if not self._ready.done():
            self._holder.cancel()
        await asyncio.wait([self._holder])
        if not self._holder.cancelled():
            self._holder.exception()  # Whoever was using the connection has reported it.
        self._stderr.close()

    def _stderr_tail(self) -> str:
        if self._stderr.closed:
            return ""
        self._stderr.seek(max(os.fstat(self._stderr.fileno()).st_size - MAX_STDERR_BYTES, 0))
        return self._stderr.read()

    async def _hold(self) -> None:
        async with AsyncExitStack() as stack:
            if self._server.command:
                # The SDK passes on PATH, HOME and a few such variables, and no others.
                parameters = StdioServerParameters(
                    command=self._server.command,
                    args=list(self._server.args),
                    env=self._credentials.env,
                )
                transport = stdio_client(parameters, errlog=self._stderr)
            else:
                http = httpx2.AsyncClient(
                    headers=self._credentials.headers,
                    timeout=httpx2.Timeout(HTTP_TIMEOUT, read=self._server.timeout + HTTP_TIMEOUT),
                    event_hooks={"response": [self._note_refusal]},
                )
                transport = streamable_http_client(
                    self._credentials.url,
                    http_client=await stack.enter_async_context(http),
                    max_sse_event_size=MAX_EVENT_BYTES,
                )
            self._ready.set_result(await stack.enter_async_context(Client(transport, cache=None)))
            await self._closing.wait()

    async def _note_refusal(self, response: httpx2.Response) -> None:
        """The SDK's errors leave out the status, which tells a wrong token from a wrong path."""
        if response.request.method == "POST":
            self._refusal = response.status_code if response.is_error else None
