"""Visitors who have asked for a person, and staff's answers to them."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter

from threadcrew.conversation.state import Handoff
from threadcrew.crew.catalogue import Catalogue
from threadcrew.engine.log import Log
from threadcrew.inbound.handoffs import Handoffs
from threadcrew.store.index import Summary
from threadcrew.text import clip
from threadcrew.values import Value
from threadcrew_web.access import Caller
from threadcrew_web.bodies import Accepted, NewMessage

PAGE = 50
_GIST_CHARACTERS = 400


class OpenHandoff(Value):
    conversation: Summary
    site: str
    since: datetime
    gist: str
    """The visitor's latest words to staff, or else why staff were called."""
    taken_by: str | None
    is_answered: bool
    """Staff have had the last word."""


class OpenHandoffs(Value):
    handoffs: list[OpenHandoff]
    next: str | None


class Ending(Value):
    how: Literal["handed_back", "closed"]


def add_routes(routes: APIRouter, catalogue: Catalogue, log: Log, handoffs: Handoffs) -> None:
    @routes.get("/handoffs")
    async def list_handoffs(caller: Caller, cursor: str | None = None) -> OpenHandoffs:
        page = await catalogue.read_by(caller).with_staff(cursor, PAGE)
        found = [(each, (await log.state(each.id)).handoff) for each in page.conversations]
        listed = [_listed(conversation, handoff) for conversation, handoff in found if handoff]
        return OpenHandoffs(handoffs=listed, next=page.next)

    @routes.post("/conversations/{id}/handoffs/{number}/take")
    async def take_handoff(id: str, number: int, caller: Caller) -> Accepted:
        await handoffs.take(id, number, caller)
        return Accepted()

    @routes.post("/conversations/{id}/handoffs/{number}/replies")
    async def reply_to_visitor(id: str, number: int, body: NewMessage, caller: Caller) -> Accepted:
        await handoffs.reply(id, number, body.text, await body.contents(), caller, body.key)
        return Accepted()

    @routes.post("/conversations/{id}/handoffs/{number}/end")
    async def end_handoff(id: str, number: int, body: Ending, caller: Caller) -> Accepted:
        await handoffs.end(id, number, body.how, caller)
        return Accepted()


def _listed(conversation: Summary, handoff: Handoff) -> OpenHandoff:
    request, messages = handoff.request, handoff.messages
    written = (each.text for each in reversed(messages) if each.role == "visitor")
    return OpenHandoff(
        conversation=conversation,
        site=request.site,
        since=request.at,
        gist=clip(next(written, request.reason), _GIST_CHARACTERS),
        taken_by=handoff.taken.by if handoff.taken else None,
        is_answered=bool(messages) and messages[-1].role == "staff",
    )
