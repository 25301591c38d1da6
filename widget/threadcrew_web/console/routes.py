"""Puts the console together. Only its page, its scripts and signing in need no session."""

import asyncio
from importlib.resources import files

from fastapi import APIRouter, FastAPI

from threadcrew.crew.crew import Crew, internals
from threadcrew_web.access import guarded_by
from threadcrew_web.assets import Asset, asset_routes
from threadcrew_web.console import automation, keys, notes, overview, ratings, tasks, teams, traces
from threadcrew_web.console.sessions import COOKIE_PATH, ConsoleAccess, session_routes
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
        app.include_router(routes, prefix=COOKIE_PATH, include_in_schema=False)
    app.router.routes += asset_routes(_assets())


def console_routes(crew: Crew, closing: asyncio.Event) -> list[APIRouter]:
    parts = internals(crew)
    access = ConsoleAccess(crew, parts.records, parts.admin_token)
    guarded = APIRouter(route_class=guarded_by(access))
    overview.add_routes(guarded, parts.catalogue, parts.log)
    ratings.add_routes(guarded, parts.catalogue, parts.store)
    traces.add_routes(guarded, crew, parts.store)
    tasks.add_routes(guarded, crew)
    teams.add_routes(guarded, crew, parts.records, parts.teams, parts.saved_teams)
    automation.add_routes(guarded, parts.recipes, parts.schedules)
    notes.add_routes(guarded, parts.notes, crew.settings)
    keys.add_routes(guarded, parts.keys)
    conversations = conversation_routes(
        crew, parts.store, parts.reception, access, closing, is_revocable=True
    )
    return [*session_routes(access), guarded, conversations]


def _assets() -> tuple[Asset, ...]:
    folder = files("threadcrew_web").joinpath("static", "console-parts")
    parts = [part.name for part in folder.iterdir()] if folder.is_dir() else []
    return (
        Asset("/console", "console.html", "text/html", _PAGE_HEADERS),
        Asset("/console/icon.svg", "icon.svg", "image/svg+xml", _PAGE_HEADERS),
        *(Asset(f"/console/parts/{p}", f"console-parts/{p}", "text/javascript", {}) for p in parts),
    )
