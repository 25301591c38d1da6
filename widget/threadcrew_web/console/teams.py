"""The routes behind the canvas. A team's name may hold a slash, so it is never in a path."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import yaml
from fastapi import APIRouter
from pydantic import Field

from threadcrew.crew.crew import Crew
from threadcrew.crew.saved_teams import Point, SavedTeams, Version, latest_versions
from threadcrew.errors import InvalidInput, NotFound
from threadcrew.store.records import Records
from threadcrew.teams.files.folder import BUILT_IN
from threadcrew.teams.files.saved import Mistakes
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.team import Team
from threadcrew.typed_text import read_exact_text
from threadcrew.values import Value
from threadcrew_web.access import Caller
from threadcrew_web.bodies import Created, Name, NewMessage


class Tile(Value):
    name: str
    description: str | None
    members: list[str]
    origin: str


class TeamList(Value):
    teams: list[Tile]
    broken: list[str]
    withdrawn: list[str]
    """Those that live on only in their versions."""
    problems: list[str]


class Stored(Value):
    name: str
    yaml: str
    origin: str
    versions: list[Version]


class Typed(Value):
    yaml: str


class Mistake(Value):
    line: int
    text: str


class Verdict(Value):
    mistakes: list[Mistake] = []
    plain: str | None = None


class Base(Value):
    name: Name | None = None
    number: int


class Save(Typed):
    base: Base
    note: str = Field(default="", max_length=500)
    layout: dict[Annotated[str, Field(max_length=40)], Point] = Field(default={}, max_length=200)


class Restore(Value):
    name: Name
    number: int
    base: int


class Diagnostic(NewMessage):
    yaml: str


def add_routes(
    routes: APIRouter, crew: Crew, records: Records, library: TeamLibrary, saved: SavedTeams
) -> None:
    @routes.get("/teams")
    async def list_teams() -> TeamList:
        await library.refresh()
        return await asyncio.to_thread(_team_list, library, await latest_versions(records))

    @routes.get("/team")
    async def read_team(name: Name) -> Stored:
        versions = await saved.versions(name)
        return await asyncio.to_thread(_stored, library, name, versions)

    @routes.get("/team/suggestions")
    async def suggest() -> dict[str, list[str]]:
        teams = [tile.name for tile in (await list_teams()).teams]
        return {"models": await saved.models(), "teams": teams}

    @routes.post("/team/check")
    async def check_team(body: Typed, caller: Caller) -> Verdict:
        try:
            team = await saved.check(body.yaml)
        except Mistakes as mistakes:
            return Verdict(mistakes=[Mistake(line=n, text=text) for n, text in mistakes.by_line])
        # The plain form has its files' text written out.
        return Verdict(plain=_plain(team) if await saved.may_read_whole(team, caller) else None)

    @routes.post("/team/trials")
    async def try_team(body: Diagnostic, caller: Caller) -> Created:
        with _as_bad_input():
            team = await saved.check(body.yaml)
        await saved.must_be_open_to_change(team, body.yaml, caller)
        return Created(id=await crew.start(team, body.text, by=caller, files=await body.contents()))

    @routes.post("/team")
    async def save_team(body: Save, caller: Caller) -> Stored:
        after = (body.base.name, body.base.number) if body.base.name else None
        with _as_bad_input():
            version = await saved.save(
                body.yaml, by=caller, after=after, note=body.note, layout=body.layout
            )
        return await read_team(version.name)

    @routes.post("/team/restore")
    async def restore_team(body: Restore, caller: Caller) -> Version:
        with _as_bad_input():
            return await saved.restore(body.name, body.number, by=caller, after=body.base)

    @routes.delete("/team")
    async def withdraw_team(name: Name, base: int, caller: Caller) -> Version:
        return await saved.withdraw(name, by=caller, after=base)


@contextmanager
def _as_bad_input() -> Iterator[None]:
    try:
        yield
    except Mistakes as mistakes:
        raise InvalidInput(str(mistakes)) from None


def _team_list(library: TeamLibrary, latest: list[Version]) -> TeamList:
    listing = library.listing()
    in_use = {version.name.casefold(): version for version in latest if version.yaml}
    tiles = [
        Tile(
            name=team.name,
            description=team.description,
            members=[member.name for member in team.members],
            origin=_origin(library, team.name, in_use.pop(team.name.casefold(), None)),
        )
        for team in listing.teams
    ]
    broken = [version.name for version in in_use.values()]
    listed = {tile.name.casefold() for tile in tiles}
    withdrawn = [it.name for it in latest if not (it.yaml or it.name.casefold() in listed)]
    return TeamList(
        teams=tiles, broken=broken, withdrawn=withdrawn, problems=list(listing.problems)
    )


def _stored(library: TeamLibrary, name: str, versions: list[Version]) -> Stored:
    if versions and (latest := versions[0]).yaml:
        origin = _origin(library, name, latest)
        return Stored(name=latest.name, yaml=latest.yaml, origin=origin, versions=versions)
    try:
        text, origin = read_exact_text(library.file(name)), _origin(library, name, None)
    except NotFound:
        if not versions:
            raise
        text, origin = next((each.yaml for each in versions if each.yaml), ""), "Withdrawn"
    return Stored(name=name, yaml=text, origin=origin, versions=versions)


def _origin(library: TeamLibrary, name: str, version: Version | None) -> str:
    if version:
        return f"Version {version.number}"
    return "Built in" if library.file(name).parent == BUILT_IN else "Team file"


def _plain(team: Team) -> str:
    return yaml.safe_dump(_written_out(team), sort_keys=False, allow_unicode=True, width=100)


def _written_out(team: Team) -> dict[str, Any]:
    """The pattern is always given, since its default depends on how many agents there are."""
    fields = team.model_dump(mode="json", exclude_defaults=True)
    fields["participants"] = [
        _written_out(member) if isinstance(member, Team) else written
        for member, written in zip(team.participants, fields["participants"], strict=True)
    ]
    return {"name": team.name, "pattern": team.pattern} | fields
