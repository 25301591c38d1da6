"""A conversation as server-sent events."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from datetime import UTC, datetime, timedelta
from typing import Any

from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from threadcrew.conversation.events import Delta, Event, Message, RunStarted
from threadcrew.errors import OverLimit, ThreadcrewError
from threadcrew.teams.people import Person
from threadcrew.waiting import first_of

EVENT_STREAM = "text/event-stream"
HEARTBEAT_SECONDS = 15.0
RECHECK_SECONDS = 1.0
MAX_STREAMS = 64
"""For one address or signed-in user, in one process."""
_HEARTBEAT = ": heartbeat\n\n"

Show = Callable[[Event], dict[str, Any]]


class Streams:
    """Each holds a bounded amount of memory, and this bounds how many a visitor holds."""

    def __init__(self, closing: asyncio.Event) -> None:
        self._closing = closing
        self._open = Counter[str]()

    def open(
        self, reader: Person, news: AsyncGenerator[Event | Delta], show: Show
    ) -> StreamingResponse:
        whose = reader.address or reader.id
        if self._open[whose] >= MAX_STREAMS and not reader.admin:
            soon = datetime.now(UTC) + timedelta(seconds=HEARTBEAT_SECONDS)
            raise OverLimit(f"{MAX_STREAMS} streams are open. Close one.", soon, first=True)
        self._open[whose] += 1

        def release() -> None:
            self._open[whose] -= 1
            if not self._open[whose]:
                del self._open[whose]

        return _Stream(_frames(news, show), self._closing, release)


async def while_admitted(
    news: AsyncGenerator[Event | Delta], identify: Callable[[], Awaitable[object]]
) -> AsyncGenerator[Event | Delta]:
    """Ends the news once `identify` refuses, so that a stream does not outlast its key."""
    checked = time.monotonic()
    async with aclosing(news):
        async for item in news:
            if _may_shut_out(item) or time.monotonic() - checked >= RECHECK_SECONDS:
                try:
                    await identify()
                except ThreadcrewError:
                    return
                checked = time.monotonic()
            yield item


def _may_shut_out(item: Event | Delta) -> bool:
    """A private message closes its conversation, and a run's start is written along with it."""
    return isinstance(item, RunStarted) or (isinstance(item, Message) and item.privacy == "private")


class _Stream(StreamingResponse):
    """Takes the next item only once the last is sent, so a reader that stalls piles nothing up.

    FastAPI's event stream takes seven times the CPU for each token, and needs a route of its own,
    where ours shares one with the page of events.
    """

    def __init__(
        self, frames: AsyncGenerator[str], closing: asyncio.Event, on_end: Callable[[], None]
    ) -> None:
        # These ask proxies neither to compress nor to buffer, which would hold tokens back.
        headers = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}
        super().__init__(frames, media_type=EVENT_STREAM, headers=headers)
        self._frames, self._closing, self._on_end = frames, closing, on_end

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(text: str) -> None:
            await send({"type": "http.response.body", "body": text.encode(), "more_body": True})

        async def relay() -> None:
            async with aclosing(self._frames):
                async for frame in self._frames:
                    await write(frame)

        async def keep_alive() -> None:
            while True:
                await asyncio.sleep(HEARTBEAT_SECONDS)
                await write(_HEARTBEAT)

        try:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await write(_HEARTBEAT)
            await first_of(
                relay(), keep_alive(), self._closing.wait(), self.listen_for_disconnect(receive)
            )
            await send({"type": "http.response.body"})
        finally:
            self._on_end()


async def _frames(news: AsyncGenerator[Event | Delta], show: Show) -> AsyncGenerator[str]:
    async with aclosing(news):
        async for item in news:
            yield _frame(item, show)


def _frame(item: Event | Delta, show: Show) -> str:
    """A delta has no ID because it is not stored: a reader resumes from the last stored event."""
    if isinstance(item, Delta):
        return f"data: {item.model_dump_json()}\n\n"
    return f"id: {item.seq}\ndata: {json.dumps(show(item))}\n\n"
