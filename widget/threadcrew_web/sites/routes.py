"""The routes below /widget/NAME."""

import asyncio
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse

from threadcrew.errors import NotAllowed, ThreadcrewError
from threadcrew.inbound.handoffs import Handoffs
from threadcrew.settings.web import Look
from threadcrew.store.audit import Audit
from threadcrew_web.access import TIMEZONE_HEADER, Caller, bearer_token, guarded_by
from threadcrew_web.bodies import MAX_UPLOAD_BYTES, MAX_UPLOADS
from threadcrew_web.conversations import conversation_routes
from threadcrew_web.failures import Unauthenticated, answer_failures_as_json, readable_refusal
from threadcrew_web.sites import handoffs, history
from threadcrew_web.sites.access import SiteAccess
from threadcrew_web.sites.visitors import is_jwt, is_signed_in
from threadcrew_web.transfers import Transfers

PREFLIGHT_SECONDS = 7200


def site_app(
    access: SiteAccess, to_staff: Handoffs, transfers: Transfers, closing: asyncio.Event
) -> FastAPI:
    """An application of its own, so that its CORS rules cover no other route."""
    app = FastAPI(openapi_url=None)
    app.state.transfers = transfers
    answer_failures_as_json(app)
    app.add_middleware(
        CORSMiddleware,
        allow_origin_regex=access.origins,
        allow_methods=["GET", "POST"],
        allow_headers=["Authorization", "Last-Event-ID", TIMEZONE_HEADER],
        max_age=PREFLIGHT_SECONDS,
    )

    @app.get("/look")
    async def look(request: Request) -> JSONResponse:
        """Every page view asks for this, so it makes no visitor and reads no store."""
        try:
            access.admit(request)
        except NotAllowed as error:
            return readable_refusal(request, error)
        shown = access.site.model_dump(include=set(Look.model_fields), exclude_none=True)
        if (pages := access.crew.settings.knowledge.get(access.name)) and pages.contact:
            shown["contact"] = pages.contact
        return JSONResponse(shown, headers={"Cache-Control": "private, max-age=60"})

    @app.post("/session")
    async def open_session(request: Request) -> JSONResponse:
        access.admit(request)
        return JSONResponse(await _session(access, request), headers={"Cache-Control": "no-store"})

    guarded = APIRouter(route_class=guarded_by(access))

    @guarded.get("/conversations")
    async def list_conversations(caller: Caller) -> dict[str, list[history.Past]]:
        return {"conversations": await history.past_conversations(access.store, caller)}

    handoffs.add_routes(guarded, access, to_staff)
    app.include_router(guarded)
    app.include_router(
        conversation_routes(
            access.crew, access.reception, Audit(access.store.records), access, closing
        )
    )
    return app


async def _session(access: SiteAccess, request: Request) -> dict[str, Any]:
    """A signed-in user keeps their site's token, so they are signed out when it expires."""
    token = bearer_token(request)
    token = token if is_jwt(token) else await access.identities.renew(token)
    visitor = await access.identities.visitor(token, access.address(request))
    await access.teams.refresh()
    try:
        teams = access.teams_for(visitor)
    except ThreadcrewError as error:
        raise access.explain(error, visitor) from None
    if not teams:
        raise Unauthenticated("No team here is open to you. Sign in, and try again.")
    return {
        **({"user": history.pseudonym(visitor.id)} if is_signed_in(visitor) else {"token": token}),
        "teams": [{"name": team.name, "description": team.description} for team in teams],
        "upload_bytes": MAX_UPLOAD_BYTES if access.may_upload(visitor) else 0,
        **({"handoff": True} if access.site.handoff else {}),
        "upload_files": MAX_UPLOADS,
    }
