"""Who may use the console: whoever has traded the admin token for a session."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import Field

from threadcrew.access.admin_token import AdminToken
from threadcrew.conversation import events as ev
from threadcrew.crew.crew import Crew
from threadcrew.errors import NotAllowed, ThreadcrewError
from threadcrew.store.codec import decode, encode
from threadcrew.store.records import Record, Records
from threadcrew.teams.people import Person
from threadcrew.values import Value
from threadcrew_web.access import ADMIN, TIMEZONE_HEADER, Caller, guarded_by, source_of
from threadcrew_web.bodies import NewConversation, NewMessage
from threadcrew_web.failures import Unauthenticated

KIND = "console-session"
LIFETIME = timedelta(hours=12)
COOKIE_PATH = "/console/api"
_STRANGER = Person(id="stranger", name="Stranger")


class SignIn(Value):
    token: str
    name: str = Field(default="", max_length=50, pattern=r"^[^\x00-\x1f]*$")


class Session(Value):
    name: str
    csrf: str


class _Stored(Value):
    name: str
    seal: str
    """Ties it to the admin token, so that a new token ends it. It tells nothing of the token."""


@dataclass(frozen=True)
class ConsoleAccess:
    crew: Crew
    records: Records
    admin_token: AdminToken

    async def identify(self, request: Request) -> Person:
        secret = _secret_in(request)
        record = await self.records.get(KIND, _derived(secret, "name")) if secret else None
        stored = decode(_Stored, record.value) if record else None
        if not stored or stored.seal != await self._seal(secret):
            raise Unauthenticated("You are not signed in. Sign in with the admin token.")
        sent = request.headers.get("x-csrf-token", "").encode("latin-1")
        if request.method != "GET" and not hmac.compare_digest(sent, _csrf(secret).encode()):
            raise NotAllowed("This page is from another session. Reload it, and try again.")
        admin = ADMIN.model_copy(update={"name": stored.name})
        return admin.in_zone(request.headers.get(TIMEZONE_HEADER))

    async def open(self, sign_in: SignIn, source: str) -> tuple[str, Session]:
        """Returns the cookie's value too."""
        if await self.admin_token.digest() is None:
            raise Unauthenticated(
                "The server has no admin token. Run `threadcrew admin-token` on it to make one."
            )
        if not await self.admin_token.accepts(
            sign_in.token.strip().encode(errors="replace"), source
        ):
            raise Unauthenticated("That is not the admin token. Copy it again, whole.")
        secret, given = secrets.token_urlsafe(32), sign_in.name.strip()
        # Nothing vouches for the name, so it must not pass for that of someone in a chat.
        name = f"{given} (admin)" if given else ADMIN.name
        value = encode(_Stored(name=name, seal=await self._seal(secret)))
        until = datetime.now(UTC) + LIFETIME
        record = Record(kind=KIND, name=_derived(secret, "name"), value=value, expires_at=until)
        await self.records.put(record)
        return secret, Session(name=name, csrf=_csrf(secret))

    def show(self, event: ev.Event, to: Person) -> dict[str, Any]:
        """With the `actor` that the widget's components want. Prompts come with the trace."""
        view = event.model_dump(mode="json", exclude={"prompt", "team"})
        if isinstance(event, ev.Message | ev.ApprovalSettled | ev.InputGiven):
            view["actor"] = "person" if event.person_id else "policy"
        if isinstance(event, ev.Message) and (event.person_id, event.author) == (to.id, to.name):
            view["actor"] = "you"
        if isinstance(event, ev.RunRated) and event.person_id == to.id:
            view["actor"] = "you"
        return view

    def explain(self, error: ThreadcrewError, to: Person) -> ThreadcrewError:
        return error

    def may_upload(self, caller: Person) -> bool:
        return caller.admin

    def check_may_approve(self, caller: Person) -> None:
        """Only a team's own rules bind the operator."""

    async def file(self, conversation: str, sha256: str, to: Person) -> bytes:
        return await self.crew.file(conversation, sha256)

    async def start(self, body: NewConversation, by: Person) -> str:
        files = body.contents()
        return await self.crew.start(body.team, body.text, by=by, files=files, key=body.key)

    async def say(self, conversation: str, body: NewMessage, by: Person) -> None:
        await self.crew.say(conversation, body.text, by=by, files=body.contents(), key=body.key)

    async def _seal(self, secret: str) -> str:
        digest = await self.admin_token.digest()
        return _derived(secret, f"seal:{digest}")


class _Doorstep(ConsoleAccess):
    """Anyone may try to sign in, with a small body, from the console's own page."""

    async def identify(self, request: Request) -> Person:
        if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            raise NotAllowed("Sign in from the console's own page.")
        return _STRANGER


def session_routes(access: ConsoleAccess) -> list[APIRouter]:
    outside = APIRouter(
        route_class=guarded_by(_Doorstep(access.crew, access.records, access.admin_token))
    )
    inside = APIRouter(route_class=guarded_by(access))

    @outside.post("/session")
    async def sign_in(body: SignIn, request: Request, response: Response) -> Session:
        secret, session = await access.open(body, source_of(request))
        # Behind a proxy that ends TLS, only the browser's Origin tells that it is in use.
        is_secure = request.headers.get("origin", request.url.scheme).startswith("https")
        response.set_cookie(
            _cookie_name(request),
            secret,
            max_age=int(LIFETIME.total_seconds()),
            path=COOKIE_PATH,
            secure=is_secure,
            httponly=True,
            samesite="strict",
        )
        return session

    @inside.get("/session")
    async def read_session(request: Request, caller: Caller) -> Session:
        return Session(name=caller.name, csrf=_csrf(_secret_in(request)))

    @inside.delete("/session")
    async def sign_out(request: Request, response: Response) -> None:
        await access.records.delete(KIND, _derived(_secret_in(request), "name"))
        response.delete_cookie(_cookie_name(request), path=COOKIE_PATH)

    return [outside, inside]


def _cookie_name(request: Request) -> str:
    """Cookies ignore ports, and two servers on one machine must not sign each other's out."""
    _, _, port = request.headers.get("host", "").rpartition(":")
    return (
        f"threadcrew_console_{port}" if port.isascii() and port.isdigit() else "threadcrew_console"
    )


def _secret_in(request: Request) -> str:
    return request.cookies.get(_cookie_name(request), "")


def _csrf(secret: str) -> str:
    return _derived(secret, "csrf")


def _derived(secret: str, purpose: str) -> str:
    """The store holds only such values, so reading it gives nobody a session."""
    return hmac.new(secret.encode(), purpose.encode(), hashlib.sha256).hexdigest()
