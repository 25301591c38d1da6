"""MCP over streamable HTTP. It keeps no session, so any process can answer any request."""

from contextlib import AsyncExitStack

from fastapi import APIRouter, Request, Response
from starlette.types import Message, Receive, Scope, Send

from threadcrew.byte_limit import SMALL_BYTES
from threadcrew.crew.crew import Crew
from threadcrew_web.access import MAX_BODY_BYTES_WITH_FILES, ReadRequest, guarded_by, held_by
from threadcrew_web.api.access import ApiAccess, Calling, Client


def mcp_routes(access: ApiAccess) -> APIRouter:
    routes = APIRouter(route_class=guarded_by(access))

    @routes.post("/mcp", include_in_schema=False)
    async def call_mcp(request: Request, client: Calling) -> Response:
        assert isinstance(request, ReadRequest)
        return _Exchange(access.crew, client, request.take(), held_by(request).pop_all())

    return routes


class _Exchange(Response):
    """The SDK writes the answer itself, from a server that knows only this caller."""

    def __init__(
        self, crew: Crew, client: Client, request_body: bytes, held: AsyncExitStack
    ) -> None:
        super().__init__()
        self._crew, self._client, self._held = crew, client, held
        self._is_small = len(request_body) <= SMALL_BYTES
        self._unread: list[Message] = [{"type": "http.request", "body": request_body}]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The SDK is slow to import, and most servers are never asked for it.
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        from threadcrew.mcp_server import mcp_server

        async def replay() -> Message:
            return self._unread.pop() if self._unread else await receive()

        async def answer(message: Message) -> None:
            await self._held.aclose()  # The caller may be slow to read.
            await send(message)

        key = self._client.key
        # The SDK keeps the request until it is answered, so a large one must not wait for its run.
        server = mcp_server(
            self._crew, self._client.person, teams=key.teams if key else (), waits=self._is_small
        )
        manager = StreamableHTTPSessionManager(
            server,
            json_response=True,
            stateless=True,
            max_request_body_size=MAX_BODY_BYTES_WITH_FILES,
        )
        async with self._held, manager.run():
            await manager.handle_request(scope, replay, answer)
