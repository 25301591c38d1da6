"""The two ways in which Slack reaches the app: a socket that we open, or signed requests."""

import asyncio
import logging
import time
from functools import partial

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.adapter.starlette.async_handler import to_starlette_response
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
from starlette.requests import Request
from starlette.responses import Response

from threadcrew.waiting import first_of
from threadcrew_bots.failures import Refused, Unreachable, keep_trying
from threadcrew_bots.slack.api import SDK_LOG, Api, BadToken, sorted_errors

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 2**20
STALL_SECONDS = 15.0
"""How long the SDK gets to mend a socket itself."""
_LOOK_SECONDS = 0.5


async def answer_request(app: AsyncApp, request: Request) -> Response:
    body = bytearray()
    async for chunk in request.stream():
        if len(body) + len(chunk) > MAX_BODY_BYTES:
            return Response(status_code=413)
        body += chunk
    try:
        parsed = AsyncBoltRequest(body=body.decode(), headers=dict(request.headers))
        return to_starlette_response(await app.async_dispatch(parsed))
    except (ValueError, TypeError, AttributeError, KeyError):  # Bolt parses before it verifies.
        return Response(status_code=401)


async def socket_address(api: Api, app_token: str) -> str:
    try:
        with sorted_errors("SLACK_APP_TOKEN"):
            return str((await api.client.apps_connections_open(app_token=app_token))["url"])
    except (Refused, Unreachable) as error:
        raise BadToken(f"SLACK_APP_TOKEN does not work. {error}") from None


class Socket:
    def __init__(self, app: AsyncApp, api: Api, app_token: str) -> None:
        self._app, self._api, self._app_token = app, api, app_token
        self.is_connected = False

    async def keep_open(self) -> None:
        """Until cancelled. Raises BadToken, since trying that again would not help."""
        ask = partial(socket_address, self._api, self._app_token)
        while True:
            address = await keep_trying(ask, "The socket to Slack opens later.", unless=BadToken)
            await self._connect(address)
            log.warning("The socket to Slack stalled, and a new one is being opened.")

    async def _connect(self, address: str) -> None:
        """A handler that has stalled cannot be trusted again, so each socket has its own."""
        handler = AsyncSocketModeHandler(
            self._app, self._app_token, logger=SDK_LOG, web_client=self._api.client
        )
        handler.client.wss_uri = address

        async def connect() -> None:
            await handler.connect_async()  # type: ignore[no-untyped-call]
            await asyncio.Event().wait()

        try:
            await first_of(connect(), self._until_stalled(handler))
        finally:
            self.is_connected = False
            await handler.close_async()  # type: ignore[no-untyped-call]

    async def _until_stalled(self, handler: AsyncSocketModeHandler) -> None:
        alive_at = time.monotonic()
        while time.monotonic() - alive_at < STALL_SECONDS:
            await asyncio.sleep(_LOOK_SECONDS if self.is_connected else _LOOK_SECONDS / 10)
            self.is_connected = await handler.client.is_connected()
            alive_at = time.monotonic() if self.is_connected else alive_at
