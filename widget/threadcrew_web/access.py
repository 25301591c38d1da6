"""Who is calling. That is settled before a byte of the body is read."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, Protocol

from fastapi import Depends, Request, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect

from threadcrew.conversation.events import Event
from threadcrew.errors import InvalidInput, TooLarge
from threadcrew.teams.people import Person

MAX_BODY_BYTES = 4 * 2**20


class Access(Protocol):
    """One way in: how its callers prove who they are, and what they are shown."""

    async def identify(self, request: Request) -> Person: ...

    def show(self, event: Event, to: Person) -> dict[str, Any]: ...


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def guarded_by(access: Access) -> type[APIRoute]:
    """A route class, since FastAPI reads and parses the whole body before any dependency runs."""

    class GuardedRoute(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def guard(request: Request) -> Response:
                request.state.caller = await access.identify(request)
                response = await handle(await _within_body_limit(request))
                response.headers.setdefault("Cache-Control", "no-store")
                response.headers["X-Content-Type-Options"] = "nosniff"
                return response

            return guard

    return GuardedRoute


async def _within_body_limit(request: Request) -> Request:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise TooLarge(f"The request is over {MAX_BODY_BYTES // 2**20} MiB. Send less.")
    except ClientDisconnect:
        raise InvalidInput("The connection closed before the body was whole. Try again.") from None

    async def replay() -> dict[str, Any]:
        return {"type": "http.request", "body": bytes(body)}

    return Request(request.scope, replay)


async def _caller(request: Request) -> Person:
    caller: Person = request.state.caller
    return caller


Caller = Annotated[Person, Depends(_caller)]
