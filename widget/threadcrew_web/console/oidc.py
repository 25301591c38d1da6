"""Signing in through the company's provider. Until that has worked, nothing is stored."""

import hmac
import logging
import secrets
from typing import Literal
from urllib.parse import quote, unquote

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from threadcrew.access.provider import Attempt, Provider
from threadcrew.access.scopes import role_of
from threadcrew.errors import SetupError
from threadcrew.settings.sign_in import CALLBACK_PATH, Oidc
from threadcrew.store.audit import Audit
from threadcrew.teams.people import Person
from threadcrew_web.console.sessions import Sessions, cookie_name, derived

PATH = "/console/oidc"
SECONDS_TO_SIGN_IN = 900
_MAX_PLACE_CHARACTERS = 1000
_HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}

Refusal = Literal["provider", "stale", "declined", "role"]
"""The page has the words for each, so that a link cannot put its own there."""

log = logging.getLogger(__name__)


def oidc_routes(oidc: Oidc, sessions: Sessions, audit: Audit) -> APIRouter:
    routes, provider = APIRouter(), Provider(oidc)

    def attempt_of(secret: str, request: Request) -> Attempt:
        back = oidc.redirect_url or str(request.url.replace(path=CALLBACK_PATH, query=""))
        return Attempt(back, *(derived(secret, use) for use in ("state", "nonce", "verifier")))

    @routes.get(f"{PATH}/start")
    async def start_sign_in(request: Request, to: str = "") -> Response:
        """`to` is the view to come back to. It is only ever put after the console's own `#`."""
        secret = secrets.token_urlsafe(32)
        attempt = attempt_of(secret, request)
        try:
            response = RedirectResponse(await provider.address_for(attempt), 302, _HEADERS)
        except SetupError as error:
            log.warning("%s", error)
            return _refused("provider", to[:_MAX_PLACE_CHARACTERS])
        response.set_cookie(
            _cookie_name(request),
            f"{secret}.{quote(to[:_MAX_PLACE_CHARACTERS], safe='')}",
            max_age=SECONDS_TO_SIGN_IN,
            path=PATH,
            secure=attempt.redirect_url.startswith("https"),
            httponly=True,
            samesite="lax",  # It has to come along on the way back from the provider.
        )
        return response

    @routes.get(CALLBACK_PATH)
    async def finish_sign_in(request: Request, state: str = "", code: str = "") -> Response:
        secret, _, place = request.cookies.get(_cookie_name(request), "").partition(".")
        attempt = attempt_of(secret, request)
        if secret and not code:  # Some providers leave the state out of a refusal.
            response = _turned_away(request.query_params.get("error", ""), unquote(place))
        elif secret and hmac.compare_digest(state.encode(), attempt.state.encode()):
            response = await admit(request, code, attempt, unquote(place))
        else:
            return _refused("stale")
        response.delete_cookie(_cookie_name(request), path=PATH)
        return response

    async def admit(request: Request, code: str, attempt: Attempt, place: str) -> Response:
        try:
            person = await provider.person_behind(code, attempt)
        except SetupError as failure:
            log.warning("%s", failure)
            return _refused("provider", place)
        if not (role := role_of(sessions.settings, person)):
            await audit.refused(person, "Sign in", _why_no_role(person))
            return _refused("role", place)
        response = RedirectResponse(f"/console#{place}", 302, _HEADERS)
        is_https = attempt.redirect_url.startswith("https")
        await sessions.open(person.name, person, request, response, is_https=is_https)
        await audit.signed_in(person, role)
        return response

    return routes


def _why_no_role(person: Person) -> str:
    """For the admin who is asked to let them in."""
    groups = ", ".join(group.removeprefix("oidc:") for group in person.groups)
    address = "an address" if person.id.startswith("console:") else "no verified address"
    return (
        f"No role lists them. The provider gave {address} and "
        f"{f'the groups {groups}' if groups else 'no groups'}."
    )


def _turned_away(error: str, place: str) -> Response:
    if error == "access_denied":
        return _refused("declined", place)
    log.warning("The provider refused a sign-in with the error %r.", error[:100])
    return _refused("provider", place)


def _refused(why: Refusal, place: str = "") -> Response:
    return RedirectResponse(f"/console?refused={why}#{place}", 302, _HEADERS)


def _cookie_name(request: Request) -> str:
    return f"{cookie_name(request)}_attempt"
