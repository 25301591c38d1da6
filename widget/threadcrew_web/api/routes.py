"""Puts the API's routes together, with the OpenAPI file and the page that is made from it."""

import asyncio
from functools import cache
from typing import Any

from fastapi import Depends, FastAPI, Response
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer

from threadcrew.crew.crew import Crew, internals
from threadcrew_web.api import reference
from threadcrew_web.api.access import ApiAccess
from threadcrew_web.api.conversations import conversation_routes
from threadcrew_web.api.mcp import mcp_routes
from threadcrew_web.api.recipes import recipe_routes
from threadcrew_web.api.schedules import schedule_routes
from threadcrew_web.api.teams import team_routes
from threadcrew_web.api.waiting import Waiter
from threadcrew_web.failures import FAILURES
from threadcrew_web.operations import metrics_routes
from threadcrew_web.scopes import SCOPES_BY_ROUTE


def add_api(app: FastAPI, crew: Crew, closing: asyncio.Event) -> None:
    parts = internals(crew)
    access = ApiAccess(crew, parts.store, parts.runs, parts.keys, parts.admin_token)
    waiter = Waiter(parts.runs, closing)
    bearer = HTTPBearer(auto_error=False, description="An API key, or the admin token.")
    for routes in (
        conversation_routes(access, waiter, parts.store, parts.reception, parts.catalogue),
        team_routes(access, parts.teams),
        recipe_routes(access, waiter, parts.records, parts.recipes),
        schedule_routes(access, parts.records, parts.schedules, parts.recipes),
        mcp_routes(access),
        metrics_routes(access),
    ):
        # The dependency only tells OpenAPI of the token.
        app.include_router(routes, dependencies=[Depends(bearer)], responses=FAILURES)

    describe = app.openapi

    @cache
    def described() -> dict[str, Any]:
        return _with_scopes(describe())

    @cache
    def page() -> str:
        return reference.page(described())

    app.openapi = described  # type: ignore[method-assign]

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return HTMLResponse(page(), headers={"Content-Security-Policy": reference.POLICY})


def _with_scopes(description: dict[str, Any]) -> dict[str, Any]:
    for path in description["paths"].values():
        for operation in path.values():
            if "security" in operation:
                operation["x-scopes"] = list(SCOPES_BY_ROUTE.get(operation["operationId"], ()))
    return description
