"""One streamed request to an OpenAI-compatible server."""

import asyncio
import json
from collections.abc import AsyncGenerator, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from aiohttp.http import HttpProcessingError

from threadcrew.models import catalogue
from threadcrew.models.compatible import region_of
from threadcrew.models.direct.chunks import read_chunk, read_refusal
from threadcrew.models.direct.events import EventReader
from threadcrew.models.direct.route import Route
from threadcrew.models.transport import (
    SIGNATURE_MARK,
    Chunk,
    ConnectionFailed,
    Counts,
    EndedEarly,
    Refusal,
    Unreadable,
    UntrustedCertificate,
    bytes_came,
    is_broken_off,
    refuse_redirect_elsewhere,
)

MAX_REFUSAL_BYTES = 65_536
LINGER = 0.1  # Seconds to wait for the body's end after [DONE], which frees the connection.


class DirectTransport:
    def __init__(
        self,
        base: str,
        key: str,
        model: str,
        facts: catalogue.Facts,
        headers: Mapping[str, str],
        route: Route,
    ) -> None:
        parts = urlsplit(base)
        self._url = parts._replace(path=f"{parts.path.rstrip('/')}/chat/completions").geturl()
        self._headers = {**headers, "Content-Type": "application/json", "User-Agent": "threadcrew"}
        if "@" not in parts.netloc:  # A password in the address takes the same header.
            self._headers["Authorization"] = f"Bearer {key}"
        self._model = model
        self._facts = facts
        self._route = route
        self._session: aiohttp.ClientSession | None = None

    async def stream(self, body: dict[str, Any]) -> AsyncGenerator[Chunk]:
        try:
            async with self._post(body) as response:
                if response.status >= 300:
                    raise await _refusal(response)
                reader, has_events, finish_reason, is_done = EventReader(), False, "", False
                while not is_done and (received := await response.content.readany()):
                    bytes_came()
                    for data in reader.feed(received):
                        has_events, is_done = True, data == "[DONE]"
                        if is_done:
                            break
                        chunk = read_chunk(data)
                        finish_reason = chunk.finish_reason or finish_reason
                        yield chunk
                if not has_events and response.content_type != "text/event-stream":
                    raise Unreadable
                if not finish_reason or is_broken_off(finish_reason):
                    raise EndedEarly
                await _linger(response)
        except aiohttp.ClientConnectorCertificateError:
            raise UntrustedCertificate from None
        except (aiohttp.ClientError, HttpProcessingError, OSError, ValueError):
            raise ConnectionFailed from None

    def cost(self, counts: Counts) -> float | None:
        return catalogue.cost(self._facts, counts, region_of(self._url))

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    def _post(self, body: dict[str, Any]) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._route.tls),  # Runs have a limit.
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            middlewares=(_staying_on_the_server,),
        )
        if "gemini" not in self._model.lower():  # A LiteLLM proxy may lead to Gemini.
            body = {**body, "messages": [_unsigned(message) for message in body["messages"]]}
        # The headers are not the session's, which aiohttp would also show to a proxy.
        return self._session.post(
            self._url,
            data=json.dumps({"model": self._model, **body}).encode(),
            headers=self._headers,
            proxy=self._route.proxy,
        )


def _unsigned(message: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1.0 stored Gemini's signature in a call's ID, and others find that too long."""
    if call_id := message.get("tool_call_id"):
        return {**message, "tool_call_id": call_id.partition(SIGNATURE_MARK)[0]}
    if calls := message.get("tool_calls"):
        calls = [{**call, "id": call["id"].partition(SIGNATURE_MARK)[0]} for call in calls]
        return {**message, "tool_calls": calls}
    return message


async def _staying_on_the_server(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    response = await send(request)
    try:
        refuse_redirect_elsewhere(str(request.url), response.status, response.headers)
    except Exception:
        response.close()
        raise
    return response


async def _refusal(response: aiohttp.ClientResponse) -> Refusal:
    body = b""
    while received := await response.content.read(MAX_REFUSAL_BYTES - len(body)):
        body += received
    words = body.decode(errors="replace")
    return read_refusal(response.status, words, response.headers.get("Retry-After"))


async def _linger(response: aiohttp.ClientResponse) -> None:
    with suppress(TimeoutError, aiohttp.ClientError, HttpProcessingError):
        async with asyncio.timeout(LINGER):
            await response.content.readany()
