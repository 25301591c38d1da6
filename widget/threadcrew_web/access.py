"""Who is calling. That is settled before a byte of the body is read."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Annotated, Any, Protocol

from fastapi import Depends, Request, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect

from threadcrew.conversation.events import Event, HandoffAddress, RunRated
from threadcrew.errors import InvalidInput, ThreadcrewError, TooLarge
from threadcrew.teams.people import Person
from threadcrew_web.bodies import NewConversation, NewMessage

MAX_BODY_BYTES = 64 * 2**10
"""A budget is charged after the model call, so this bounds how far a crowd can pass it."""
MAX_BODY_BYTES_WITH_FILES = 38 * 2**20
"""Base64 adds a third to the largest upload."""
TIMEZONE_HEADER = "X-Timezone"
"""The widget and the console send the browser's."""

ADMIN = Person(id="admin", name="Admin", admin=True)
"""The operator, who holds the admin token and sees everything."""


class Gate(Protocol):
    """One way in: how its callers prove who they are, and what they may do and see."""

    async def identify(self, request: Request) -> Person: ...

    def show(self, event: Event, to: Person) -> dict[str, Any]: ...

    def explain(self, error: ThreadcrewError, to: Person) -> ThreadcrewError:
        """The error as this caller may hear it."""

    def may_upload(self, caller: Person) -> bool: ...

    def check_may_approve(self, caller: Person) -> None:
        """Raises NotAllowed. The team's own rules apply too."""

    async def file(self, conversation: str, sha256: str, to: Person) -> bytes:
        """One that is kept from this caller looks exactly like one that does not exist."""


class Access(Gate, Protocol):
    """A way in that also has rules of its own about what is said."""

    async def visible(self, id: str, to: Person) -> bool:
        """Whether that conversation exists and is theirs to see."""

    async def start(self, body: NewConversation, by: Person) -> str: ...

    async def say(self, conversation: str, body: NewMessage, by: Person) -> None: ...


def without_comment(event: Event, reader: Person) -> Event:
    """Someone else's comment on a run was written for those who look after the teams."""
    is_anothers = isinstance(event, RunRated) and event.person_id not in reader.ids
    return event.model_copy(update={"comment": ""}) if is_anothers else event


def without_address(event: Event, reader: Person) -> Event:
    """A visitor left it for those who can answer them."""
    is_hidden = isinstance(event, HandoffAddress) and not (reader.admin or reader.is_approver)
    return event.model_copy(update={"address": ""}) if is_hidden else event


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def network_of(address: str) -> str:
    """One IPv6 subscriber has a whole /64 to choose from."""
    with suppress(ValueError):
        if isinstance(parsed := ip_address(address), IPv6Address):
            return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return address


def source_of(request: Request) -> str:
    return network_of(request.client.host if request.client else "")


def guarded_by(access: Gate) -> type[APIRoute]:
    """A route class, since FastAPI reads and parses the whole body before any dependency runs."""

    class GuardedRoute(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def guard(request: Request) -> Response:
                request.state.caller = caller = await access.identify(request)
                limit = MAX_BODY_BYTES_WITH_FILES if access.may_upload(caller) else MAX_BODY_BYTES
                try:
                    response = await handle(await _within(limit, request))
                except ThreadcrewError as error:
                    raise access.explain(error, caller) from None
                response.headers.setdefault("Cache-Control", "no-store")
                response.headers["X-Content-Type-Options"] = "nosniff"
                return response

            return guard

    return GuardedRoute


async def body_within(limit: int, request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                size = f"{limit // 2**20} MB" if limit >= 2**20 else f"{limit // 2**10} KB"
                raise TooLarge(f"That is over the limit of {size}. Send less.")
    except ClientDisconnect:
        raise InvalidInput("The connection closed before the body was whole. Try again.") from None
    return bytes(body)


async def _within(limit: int, request: Request) -> Request:
    body = await body_within(limit, request)

    async def replay() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    return Request(request.scope, replay)


async def _caller(request: Request) -> Person:
    caller: Person = request.state.caller
    return caller


Caller = Annotated[Person, Depends(_caller)]
