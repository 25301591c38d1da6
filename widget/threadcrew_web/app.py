"""Puts the routes together."""

import asyncio
from contextlib import AsyncExitStack
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from starlette.types import Message

from threadcrew.adapters import ServeOptions
from threadcrew.crew.crew import Crew, internals
from threadcrew.errors import NotFound
from threadcrew.settings.web import DEMO_SITE
from threadcrew_web.access import MAX_BODY_BYTES_WITH_FILES, unsigned_share
from threadcrew_web.api.routes import add_api
from threadcrew_web.assets import DEMO_PAGE, asset_routes, widget_scripts
from threadcrew_web.console.routes import add_console
from threadcrew_web.failures import answer_failures_as_json, readable_refusal
from threadcrew_web.operations import health_routes
from threadcrew_web.request_metrics import RequestMetrics
from threadcrew_web.sites.access import SiteAccess
from threadcrew_web.sites.demo import DemoAccess, DemoReach
from threadcrew_web.sites.routes import site_app
from threadcrew_web.transfers import Transfers
from threadcrew_web.webhooks.routes import webhook_routes

DESCRIPTION = (
    "Send an API key or the admin token as `Authorization: Bearer TOKEN`. A key needs one of a "
    "route's scopes. Every failure is an `ErrorAnswer`."
)
DEMO_IS_OFF = (
    "The demo is off, because its visitors can run code and this server listens beyond "
    "loopback. Start it with `threadcrew serve --demo` to turn the demo on."
)
NO_SUCH_SITE = "There is no site of that name. Add a [sites.NAME] table to threadcrew.toml."


def create_app(
    crew: Crew,
    *,
    demo: DemoReach = "off",
    closing: asyncio.Event | None = None,
    options: ServeOptions | None = None,
) -> FastAPI:
    """The web application of a started crew. Setting `closing` ends every event stream."""
    closing, parts = closing or asyncio.Event(), internals(crew)
    app = FastAPI(
        title="Threadcrew",
        version=version("threadcrew"),
        description=DESCRIPTION,
        docs_url=None,  # FastAPI's own pages load their scripts from another host.
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    answer_failures_as_json(app)
    app.add_middleware(RequestMetrics)
    app.state.transfers = transfers = Transfers(parts.store, crew.settings.data_dir)

    # Routes are tried in order, and FastAPI builds each router when a request first reaches it.
    app.router.routes += asset_routes(widget_scripts())
    for_sites = (crew, parts.store, parts.teams, parts.reception)
    for name, site in crew.settings.sites.items():
        access = SiteAccess(*for_sites, name, site, site.limits)
        access.check_setup()
        app.mount(f"/widget/{name}", site_app(access, parts.handoffs, transfers, closing))
    if demo == "off":

        @app.get("/", include_in_schema=False)
        @app.post(f"/widget/{DEMO_SITE}/session", include_in_schema=False)
        async def explain_missing_demo() -> None:
            raise NotFound(DEMO_IS_OFF)

    else:
        access = DemoAccess(*for_sites, demo)
        app.router.routes += asset_routes(DEMO_PAGE, admit=access.admit)
        app.mount(f"/widget/{DEMO_SITE}", site_app(access, parts.handoffs, transfers, closing))

    app.include_router(health_routes(crew.settings, parts.ready, options.states if options else {}))
    add_api(app, crew, closing)
    app.include_router(webhook_routes(crew.settings, parts.teams, parts.reception, parts.recipes))
    add_console(app, crew, closing)

    @app.post("/{platform}/events", include_in_schema=False)
    async def pass_to_bot(platform: str, request: Request) -> Response:
        """The bot checks the request's signature."""
        if not (options and platform in options.receivers):
            raise NotFound("No bot listens here. For Slack over HTTP, see docs/slack.md.")
        async with AsyncExitStack() as held:
            share = unsigned_share(request)
            body = await transfers.receive(request, MAX_BODY_BYTES_WITH_FILES, share, held)

            async def replay() -> Message:
                return {"type": "http.request", "body": body}

            return await options.receivers[platform](Request(request.scope, replay))

    @app.get("/widget/{name}/look", include_in_schema=False)
    async def explain_missing_site(name: str, request: Request) -> Response:
        why = DEMO_IS_OFF if name == DEMO_SITE else NO_SUCH_SITE
        return readable_refusal(request, NotFound(why))

    return app
