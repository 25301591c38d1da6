"""Puts the console together. Only its page, its scripts and signing in need no session."""

import asyncio
from importlib.resources import files

from fastapi import APIRouter, FastAPI

from threadcrew.crew.crew import Crew, internals
from threadcrew.errors import NotFound
from threadcrew.store.audit import Audit
from threadcrew_web.access import guarded_by
from threadcrew_web.assets import Asset, asset_routes
from threadcrew_web.console import (
    audit,
    automation,
    handoffs,
    keys,
    notes,
    overview,
    ratings,
    sign_in,
    tasks,
    teams,
    traces,
)
from threadcrew_web.console.access import ConsoleAccess, Doorstep
from threadcrew_web.console.sessions import COOKIE_PATH, Sessions
from threadcrew_web.conversations import conversation_routes

_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' blob:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
}


def add_console(app: FastAPI, crew: Crew, closing: asyncio.Event) -> None:
    for routes in console_routes(crew, closing):
        app.include_router(routes, include_in_schema=False)
    app.router.routes += asset_routes(_assets())


def console_routes(crew: Crew, closing: asyncio.Event) -> list[APIRouter]:
    parts = internals(crew)
    sessions, trail = (
        Sessions(crew.settings, parts.records, parts.admin_token),
        Audit(parts.records),
    )
    access = ConsoleAccess(crew, sessions, parts.catalogue, trail)
    doorstep = Doorstep(crew, sessions, parts.catalogue, trail)
    outside = APIRouter(prefix=COOKIE_PATH, route_class=guarded_by(doorstep))
    sign_in.add_open_routes(outside, sessions, trail)

    guarded = APIRouter(prefix=COOKIE_PATH, route_class=guarded_by(access))
    sign_in.add_routes(guarded, sessions, trail)
    overview.add_routes(guarded, parts.catalogue, parts.log)
    handoffs.add_routes(guarded, parts.catalogue, parts.log, parts.handoffs)
    audit.add_routes(guarded, parts.catalogue)
    ratings.add_routes(guarded, parts.catalogue, parts.store)
    traces.add_routes(guarded, access, parts.store)
    tasks.add_routes(guarded, crew)
    teams.add_routes(guarded, crew, parts.records, parts.teams, parts.saved_teams)
    automation.add_routes(guarded, access, parts.recipes, parts.schedules)
    notes.add_routes(guarded, parts.notes, crew.settings)
    keys.add_routes(guarded, parts.keys)
    conversations = conversation_routes(
        crew, parts.reception, trail, access, closing, prefix=COOKIE_PATH, is_revocable=True
    )
    if crew.settings.oidc is None:
        return [outside, guarded, conversations, _without_a_provider()]

    from threadcrew_web.console.oidc import oidc_routes  # Authlib is slow to import.

    return [outside, guarded, conversations, oidc_routes(crew.settings.oidc, sessions, trail)]


def _without_a_provider() -> APIRouter:
    routes = APIRouter()

    @routes.get("/console/oidc/start")
    async def start_sign_in() -> None:
        raise NotFound("No provider is set up. See docs/sign-in.md, or use the admin token.")

    return routes


def _assets() -> tuple[Asset, ...]:
    folder = files("threadcrew_web").joinpath("static", "console-parts")
    parts = [part.name for part in folder.iterdir()] if folder.is_dir() else []
    return (
        Asset("/console", "console.html", "text/html", _PAGE_HEADERS),
        Asset("/console/icon.svg", "icon.svg", "image/svg+xml", _PAGE_HEADERS),
        *(Asset(f"/console/parts/{p}", f"console-parts/{p}", "text/javascript", {}) for p in parts),
    )
