"""Puts the routes together."""

import asyncio
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from threadcrew.adapters import ServeOptions
from threadcrew.errors import NotFound
from threadcrew.runtime.crew import Crew
from threadcrew_web.admin import AdminToken
from threadcrew_web.assets import DEMO_PAGE, WIDGET_SCRIPTS, asset_routes
from threadcrew_web.conversations import conversation_routes
from threadcrew_web.demo import DemoReach, DemoSite
from threadcrew_web.failures import ErrorAnswer, answer_failures_as_json
from threadcrew_web.operations import health_routes, metrics_routes
from threadcrew_web.platforms import platform_routes
from threadcrew_web.request_metrics import RequestMetrics

DEMO_IS_OFF = (
    "The demo is off, because its visitors can run code and this server listens beyond "
    "loopback. Start it with `threadcrew serve --demo` to turn the demo on."
)


def create_app(
    crew: Crew,
    *,
    demo: DemoReach = "off",
    closing: asyncio.Event | None = None,
    options: ServeOptions | None = None,
) -> FastAPI:
    """The web application of a started crew. Setting `closing` ends every event stream."""
    closing = closing or asyncio.Event()
    # FastAPI's documentation pages load their scripts from another host.
    app = FastAPI(title="Threadcrew", version=version("threadcrew"), docs_url=None, redoc_url=None)
    answer_failures_as_json(app)
    app.add_middleware(RequestMetrics)

    app.include_router(health_routes(crew, options.states if options else {}))
    app.include_router(platform_routes(options.receivers if options else {}))
    admin = AdminToken(crew.settings.admin_token)
    for routes in (conversation_routes(crew, admin, closing, "/v1"), metrics_routes(admin)):
        app.include_router(
            routes,
            dependencies=[Depends(HTTPBearer(auto_error=False))],  # Only tells OpenAPI of it.
            responses={"4XX": {"model": ErrorAnswer}, "5XX": {"model": ErrorAnswer}},
        )
    app.router.routes += asset_routes(WIDGET_SCRIPTS)

    if demo == "off":

        @app.get("/", include_in_schema=False)
        @app.post("/widget/demo/session", include_in_schema=False)
        async def explain_missing_demo() -> None:
            raise NotFound(DEMO_IS_OFF)

    else:
        site = DemoSite(crew, demo)
        app.router.routes += asset_routes(DEMO_PAGE, admit=site.admit)
        app.mount(f"/widget/{site.name}", site.create_app(closing))
    return app
