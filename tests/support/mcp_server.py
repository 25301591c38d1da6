"""A real MCP server: `python mcp_server.py` on stdio, `python mcp_server.py PORT` on HTTP."""

import asyncio
import base64
import os
import socket
import sys
from pathlib import Path

import uvicorn
from mcp import types
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from starlette.responses import Response

TOKEN = os.environ.get("SERVICE_TOKEN", "")
server = MCPServer("test", log_level="ERROR")


@server.tool(annotations=types.ToolAnnotations(read_only_hint=True))
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool(name="host.pid")
def pid() -> int:
    return os.getpid()


@server.tool()
def environment() -> str:
    return repr(dict(os.environ))


@server.tool()
def refuse() -> str:
    raise ToolError(f"The token {TOKEN} has expired.")


@server.tool()
def picture() -> Image:
    return Image(data=b"\x89PNG pixels", format="png")


@server.tool(structured_output=False)
def documents() -> list:
    text = types.TextResourceContents(uri="file:///../main.py", text=f"token = '{TOKEN}'")
    blob = types.BlobResourceContents(uri="db://rows", blob=base64.b64encode(b"\0\1").decode())
    return [types.EmbeddedResource(resource=text), types.EmbeddedResource(resource=blob)]


@server.tool()
async def hang() -> str:
    await asyncio.Event().wait()


@server.tool()
def crash(tally: str) -> str:
    with Path(tally).open("a") as file:
        file.write("called\n")
    os._exit(1)


def serve_http(port):
    app = server.streamable_http_app()

    async def guarded(scope, receive, send):
        is_known = (b"authorization", f"Bearer {TOKEN}".encode()) in scope.get("headers", [])
        allowed = is_known or scope["type"] != "http"
        await (app if allowed else Response(status_code=401))(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", port))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([listener])


if __name__ == "__main__":
    if len(sys.argv) > 1:
        serve_http(int(sys.argv[1]))
    else:
        server.run()
