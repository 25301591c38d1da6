"""Signing in with the admin token, signing out, and ending other people's sessions."""

from datetime import datetime
from itertools import groupby
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import AfterValidator, Field

from threadcrew.access.scopes import ROLES, Scope
from threadcrew.errors import NotFound
from threadcrew.settings.sign_in import Role
from threadcrew.store.audit import Audit
from threadcrew.text import counted
from threadcrew.values import Value
from threadcrew_web.access import ADMIN, Caller, source_of
from threadcrew_web.bodies import Accepted
from threadcrew_web.console.access import SignedIn
from threadcrew_web.console.sessions import Sessions, csrf_token
from threadcrew_web.failures import Unauthenticated


def _on_one_line(name: str) -> str:
    if min(name, default=" ") < " ":
        raise ValueError("write it on one line, without control characters.")
    return name


class SignIn(Value):
    token: str
    name: Annotated[str, Field(max_length=50), AfterValidator(_on_one_line)] = ""


class Me(Value):
    id: str
    name: str
    role: Role
    scopes: tuple[Scope, ...]
    csrf: str


class Present(Value):
    id: str
    names: list[str]
    """Several only for the admin token, whose holders type their own."""
    role: Role
    aliases: tuple[str, ...]
    sessions: int
    since: datetime
    """Their latest sign-in."""


def add_open_routes(routes: APIRouter, sessions: Sessions, audit: Audit) -> None:
    @routes.get("/ways-in")
    async def list_ways_in() -> dict[str, bool]:
        return {"provider": sessions.settings.oidc is not None}

    @routes.post("/session")
    async def sign_in(body: SignIn, request: Request, response: Response) -> Me:
        token = sessions.admin_token
        if await token.digest() is None:
            raise Unauthenticated(
                "The server has no admin token. Run `threadcrew admin-token` on it to make one."
            )
        if not await token.accepts(body.token.strip().encode(errors="replace"), source_of(request)):
            raise Unauthenticated("That is not the admin token. Copy it again, whole.")
        # Nothing vouches for the name, so it must not pass for that of someone in a chat.
        name = f"{body.name.strip()} (admin)" if body.name.strip() else ADMIN.name
        # Behind a proxy that ends TLS, only the browser's Origin tells that it is in use.
        is_https = request.headers.get("origin", request.url.scheme).startswith("https")
        csrf = await sessions.open(name, None, request, response, is_https=is_https)
        await audit.signed_in(ADMIN.model_copy(update={"name": name}), "admin, with the token")
        return Me(id=ADMIN.id, name=name, role="admin", scopes=ROLES["admin"], csrf=csrf)


def add_routes(routes: APIRouter, sessions: Sessions, audit: Audit) -> None:
    @routes.get("/session")
    async def read_session(request: Request, session: SignedIn) -> Me:
        me, role = session.person, session.role
        return Me(id=me.id, name=me.name, role=role, scopes=ROLES[role], csrf=csrf_token(request))

    @routes.delete("/session")
    async def sign_out(request: Request, response: Response) -> None:
        await sessions.close(request, response)

    @routes.get("/people")
    async def list_people() -> list[Present]:
        people, every = [], sorted(await sessions.all(), key=lambda it: (it.person.id, it.since))
        for id, group in groupby(every, lambda it: it.person.id):
            *_, latest = theirs = list(group)
            people.append(
                Present(
                    id=id,
                    names=sorted({it.person.name for it in theirs}),
                    role=latest.role,
                    aliases=latest.person.aliases,
                    sessions=len(theirs),
                    since=latest.since,
                )
            )
        return people

    @routes.delete("/people/sessions")
    async def end_sessions(person: str, caller: Caller) -> Accepted:
        if not (ended := await sessions.end_all_of(person)):
            raise NotFound("They have no session. It may have ended since the page was loaded.")
        await audit.changed(caller, f"Ended {counted(ended, 'session')} of {person}")
        return Accepted()
