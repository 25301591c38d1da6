"""The `demo` site. Its visitors may run code, so it is careful about where they come from."""

import asyncio
import re
from typing import Any, Literal

from fastapi import FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse

from threadcrew.conversation.events import Event
from threadcrew.errors import NotAllowed
from threadcrew.runtime.crew import Crew
from threadcrew.teams.people import Person
from threadcrew_web.access import bearer_token
from threadcrew_web.conversations import conversation_routes
from threadcrew_web.failures import Unauthenticated, answer_failures_as_json
from threadcrew_web.visitor_view import visitor_view
from threadcrew_web.visitors import VisitorTokens

DemoReach = Literal["off", "local", "shared"]
"""`local` serves this machine only. `shared` adds `allowed_hosts` and accepts a proxy."""

_LOOPBACK_NAMES = (r"localhost", r"127(\.\d{1,3}){3}", r"\[::1\]")
_PROXY_HEADERS = (
    "forwarded",
    "via",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-real-ip",
)
_HOW_TO_SHARE = (
    "To share the demo with people you trust, add the name that they use to "
    "THREADCREW_ALLOWED_HOSTS and start the server with `--demo`."
)


class DemoSite:
    name = "demo"

    def __init__(self, crew: Crew, reach: DemoReach) -> None:
        self._crew = crew
        self._tokens = VisitorTokens(crew, self.name)
        self._shared = reach == "shared"
        listed = crew.settings.allowed_hosts if self._shared else ()
        names = "|".join([*_LOOPBACK_NAMES, *(re.escape(name.strip()) for name in listed)])
        self._host = rf"(?i:{names})(:\d+)?"
        self._origin = rf"https?://{self._host}"

    def create_app(self, closing: asyncio.Event) -> FastAPI:
        """An application of its own, so that its CORS rules cover no other route."""
        app = FastAPI(openapi_url=None)
        answer_failures_as_json(app)
        app.add_middleware(
            CORSMiddleware,
            allow_origin_regex=self._origin,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "Last-Event-ID"],
        )
        app.add_api_route("/session", self._open_session, methods=["POST"])
        app.include_router(conversation_routes(self._crew, self, closing))
        return app

    def admit(self, request: Request) -> None:
        """Refuse other sites' pages, a name rebound to this machine, and an unexpected proxy."""
        if not self._shared and _came_through_proxy(request):
            raise NotAllowed(f"The demo does not answer through a proxy. {_HOW_TO_SHARE}")
        if not re.fullmatch(self._host, request.headers.get("host", "")):
            raise NotAllowed(f"The demo does not answer to this host name. {_HOW_TO_SHARE}")
        origin = request.headers.get("origin")
        if origin is not None and not re.fullmatch(self._origin, origin):
            raise NotAllowed(f"The demo does not answer pages from this origin. {_HOW_TO_SHARE}")

    async def identify(self, request: Request) -> Person:
        self.admit(request)
        if visitor := await self._tokens.visitor(bearer_token(request)):
            return visitor
        raise Unauthenticated("The visitor token is missing or has expired. Reload the page.")

    def show(self, event: Event, to: Person) -> dict[str, Any]:
        return visitor_view(event, to)

    async def _open_session(self, request: Request) -> JSONResponse:
        self.admit(request)
        token = await self._tokens.renew(bearer_token(request))
        return JSONResponse({"token": token}, headers={"Cache-Control": "no-store"})


def _came_through_proxy(request: Request) -> bool:
    """A bare nginx adds no header, but has long spoken HTTP/1.0, which no browser does."""
    is_announced = any(header in request.headers for header in _PROXY_HEADERS)
    return is_announced or request.scope["http_version"] == "1.0"
