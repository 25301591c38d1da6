"""The conversation routes. The API and the widget share them, and differ only in their Access."""

import asyncio
import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Response

from threadcrew.conversation.events import InputRequested
from threadcrew.errors import NotAllowed, NotFound
from threadcrew.runtime.crew import Crew
from threadcrew_web.access import Access, Caller, guarded_by
from threadcrew_web.bodies import (
    Accepted,
    ApprovalDecision,
    Created,
    EventPage,
    InputAnswer,
    NewConversation,
    NewMessage,
    Stopped,
)
from threadcrew_web.downloads import inert_download
from threadcrew_web.streaming import EVENT_STREAM, Streams

MAX_EVENTS_PER_PAGE = 1000
FULL_PAGE_BYTES = 2**20
MAX_SEQ = 2**53


def conversation_routes(
    crew: Crew, access: Access, closing: asyncio.Event, prefix: str = ""
) -> APIRouter:
    routes = APIRouter(prefix=f"{prefix}/conversations", route_class=guarded_by(access))
    streams = Streams(closing)

    async def visible(id: str, caller: Caller) -> str:
        """Someone else's conversation looks exactly like one that does not exist."""
        try:
            if (await crew.conversation(id)).owner == caller.id or caller.admin:
                return id
        except NotFound:
            pass
        raise NotFound("There is no such conversation. Check its ID, or start a new one.")

    Visible = Annotated[str, Depends(visible)]

    @routes.post("")
    async def start_conversation(body: NewConversation, caller: Caller) -> Created:
        return Created(id=await access.start(body, caller))

    @routes.delete("/{id}")
    async def delete_conversation(conversation: Visible, caller: Caller) -> Accepted:
        """Remove it for good, with its events and files. A run under way ends."""
        if not caller.admin:  # The log is also the record of what a visitor approved.
            raise NotAllowed("Only the operator can delete a conversation. Ask them to.")
        await crew.delete(conversation)
        return Accepted()

    @routes.post("/{id}/messages")
    async def send_message(conversation: Visible, body: NewMessage, caller: Caller) -> Accepted:
        """Start a new run, or join the one under way."""
        await access.say(conversation, body, caller)
        return Accepted()

    @routes.get(
        "/{id}/events", response_model=EventPage, responses={200: {"content": {EVENT_STREAM: {}}}}
    )
    async def read_events(
        conversation: Visible,
        caller: Caller,
        after: Annotated[int, Query(ge=0, le=MAX_SEQ)] = 0,
        limit: Annotated[int, Query(ge=1, le=MAX_EVENTS_PER_PAGE)] = MAX_EVENTS_PER_PAGE,
        accept: Annotated[str, Header()] = "",
        last_event_id: Annotated[int | None, Header(ge=0, le=MAX_SEQ)] = None,
    ) -> EventPage | Response:
        """A page of events or, with `Accept: text/event-stream`, all of them as they happen."""
        show = partial(access.show, to=caller)
        if EVENT_STREAM in accept.lower():
            start = after if last_event_id is None else last_event_id
            return streams.open(caller, crew.follow(conversation, start), show)
        events = await crew.events(conversation, after, limit + 1)
        page = list(_until_full(map(show, events[:limit])))
        return EventPage(events=page, more=len(events) > len(page))

    @routes.post("/{id}/approvals/{approval_id}")
    async def decide_approval(
        conversation: Visible, approval_id: str, body: ApprovalDecision, caller: Caller
    ) -> Accepted:
        access.check_may_approve(caller)
        await crew.decide(
            conversation,
            approval_id,
            body.decision,
            by=caller,
            code=body.code,
            path=body.path,
            reason=body.reason,
            rest_of_run=body.rest_of_run,
        )
        return Accepted()

    @routes.post("/{id}/inputs/{request_id}")
    async def answer_request(
        conversation: Visible, request_id: str, body: InputAnswer, caller: Caller
    ) -> Accepted:
        request = await crew.waiting(conversation, request_id, by=caller)
        if isinstance(request, InputRequested) and request.kind == "interrupted":
            access.check_may_approve(caller)  # To retry is to approve it again.
        await crew.answer(conversation, request_id, body.choice, by=caller, text=body.text)
        return Accepted()

    @routes.post("/{id}/stop")
    async def stop_run(conversation: Visible, caller: Caller) -> Stopped:
        return Stopped(stopped=await crew.stop(conversation, by=caller))

    @routes.get("/{id}/files/{sha256}", response_class=Response)
    async def download_file(conversation: Visible, sha256: str) -> Response:
        return inert_download(await crew.file(conversation, sha256))

    return routes


def _until_full(events: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A page stays in memory for as long as its reader takes."""
    size = 0
    for event in events:
        yield event
        if (size := size + len(json.dumps(event))) >= FULL_PAGE_BYTES:
            return
