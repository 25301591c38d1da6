"""A conversation as server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from typing import Any

from fastapi.responses import StreamingResponse

from threadcrew.conversation.events import Delta, Event

EVENT_STREAM = "text/event-stream"
HEARTBEAT_SECONDS = 15.0
_HEARTBEAT = ": heartbeat\n\n"

Show = Callable[[Event], dict[str, Any]]


def event_stream(
    news: AsyncIterator[Event | Delta], show: Show, closing: asyncio.Event
) -> StreamingResponse:
    # The two headers ask proxies neither to compress nor to buffer, which would hold tokens back.
    headers = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}
    return StreamingResponse(_frames(news, show, closing), media_type=EVENT_STREAM, headers=headers)


async def _frames(
    news: AsyncIterator[Event | Delta], show: Show, closing: asyncio.Event
) -> AsyncIterator[str]:
    """Read one item ahead and no further, so a reader that stalls piles nothing up here."""
    closed = asyncio.ensure_future(closing.wait())
    upcoming = asyncio.ensure_future(anext(news, None))
    try:
        yield _HEARTBEAT
        while True:
            await asyncio.wait(
                (upcoming, closed), timeout=HEARTBEAT_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
            if closed.done():
                return
            if not upcoming.done():
                yield _HEARTBEAT
                continue
            if (item := upcoming.result()) is None:
                return
            upcoming = asyncio.ensure_future(anext(news, None))
            yield _frame(item, show)
    finally:
        closed.cancel()
        upcoming.cancel()


def _frame(item: Event | Delta, show: Show) -> str:
    """A delta has no ID because it is not stored: a reader resumes from the last stored event."""
    if isinstance(item, Delta):
        return f"data: {json.dumps(item.model_dump())}\n\n"
    return f"id: {item.seq}\ndata: {json.dumps(show(item))}\n\n"
