"""The conversation routes that only the API has, beside those that it shares with the widget."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from threadcrew.conversation.events import File
from threadcrew.crew.catalogue import MAX_PAGE, Catalogue, Page
from threadcrew.crew.status import RunStatus
from threadcrew.errors import NotAllowed
from threadcrew.inbound.reception import InboundMessage, Reception
from threadcrew.store.audit import Audit
from threadcrew.store.index import Status
from threadcrew.store.interface import Store
from threadcrew.values import Value
from threadcrew_web.access import guarded_by
from threadcrew_web.api.access import ApiAccess, Calling
from threadcrew_web.api.retries import Retry
from threadcrew_web.api.waiting import Wait, Waiter
from threadcrew_web.bodies import NewConversation, NewMessage
from threadcrew_web.conversations import MAX_SEQ, add_shared_routes


class Files(Value):
    files: list[File]


def conversation_routes(
    access: ApiAccess, waiter: Waiter, store: Store, reception: Reception, catalogue: Catalogue
) -> APIRouter:
    crew = access.crew
    routes = APIRouter(
        prefix="/v1/conversations", tags=["Conversations"], route_class=guarded_by(access)
    )

    async def visible(id: str, client: Calling, request: Request) -> str:
        is_a_readers = request.method == "GET" or request.scope["route"].name == "rate_run"
        return await access.visible(id, client, to_act=not is_a_readers)

    Visible = Annotated[str, Depends(visible)]

    @routes.post("")
    async def start_conversation(
        body: NewConversation, client: Calling, retry: Retry, wait: Wait = 0
    ) -> RunStatus:
        """Give a task to a team."""
        only = client.key.teams if client.key else ()
        team = body.team or (only[0] if len(only) == 1 else crew.settings.default_team)
        client.must_cover(team)
        async with retry.once(store.records, body) as key:
            by, to = client.asker, client.post_to
            id = await reception.begin(
                InboundMessage(by, body.text, await body.contents(), key, team, post_to=to)
            )
        return await waiter.status(id, wait)

    @routes.get("")
    async def list_conversations(
        client: Calling,
        owner: Annotated[str | None, Query(description="Such as `key:NAME`.")] = None,
        team: str | None = None,
        status: Status | None = None,
        text: Annotated[str | None, Query(description="Words in a message or an answer.")] = None,
        since: Annotated[datetime | None, Query(description="Begun at or after this.")] = None,
        until: Annotated[datetime | None, Query(description="Begun before this.")] = None,
        cursor: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 50,
    ) -> Page:
        """Those that the caller can see and that meet every condition, the latest begun first."""
        if not client.has("read"):
            if owner not in (None, client.person.id):
                raise NotAllowed("Listing others' conversations needs a key with the scope read.")
            owner = client.person.id
        page = await catalogue.conversations(
            owner=owner,
            team=team,
            status=status,
            text=text,
            since=since,
            until=until,
            cursor=cursor,
            limit=limit,
        )
        covered = tuple(each for each in page.conversations if client.covers(each.team))
        return Page(conversations=covered, next=page.next)

    @routes.get("/{id}")
    async def get_conversation(
        conversation: Visible,
        wait: Wait = 0,
        after: Annotated[
            int, Query(ge=0, le=MAX_SEQ, description="Wait on past a card with a `seq` up to this.")
        ] = 0,
    ) -> RunStatus:
        """The status of its latest run: at work, waiting for a person, or over with its result."""
        return await waiter.status(conversation, wait, after)

    @routes.post("/{id}/messages")
    async def send_message(
        conversation: Visible, body: NewMessage, client: Calling, retry: Retry, wait: Wait = 0
    ) -> RunStatus:
        """Start a new run, or join the one under way."""
        if client.key and (await store.conversation(conversation)).owner != client.person.id:
            raise NotAllowed("A key can write only in its own conversations. Start one.")
        async with retry.once(store.records, body) as key:
            await crew.say(
                conversation, body.text, by=client.asker, files=await body.contents(), key=key
            )
        return await waiter.status(conversation, wait)

    @routes.get("/{id}/files")
    async def list_files(conversation: Visible) -> Files:
        """The workspace as it is now: what was sent, and what was made."""
        return Files(files=await crew.files(conversation))

    add_shared_routes(
        routes,
        crew,
        reception,
        Audit(store.records),
        access,
        waiter.closing,
        visible,
        is_revocable=True,
    )
    return routes
