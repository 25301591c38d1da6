"""The teams that a caller can give a task to."""

from fastapi import APIRouter
from pydantic import Field

from threadcrew.errors import NotFound
from threadcrew.inbound.user_proxy import teams_open_to
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.team import Team
from threadcrew.text import suggestion
from threadcrew.values import Value
from threadcrew_web.access import guarded_by
from threadcrew_web.api.access import ApiAccess, Calling, Client


class TeamFacts(Value):
    name: str
    description: str | None
    pattern: str
    members: list[str]
    runs_code: bool
    approval: str = Field(description="When running code needs a person: each, once or never.")
    human_input_mode: str
    checks: list[str]


class Teams(Value):
    teams: list[TeamFacts]


def team_routes(access: ApiAccess, library: TeamLibrary) -> APIRouter:
    routes = APIRouter(prefix="/v1/teams", tags=["Teams"], route_class=guarded_by(access))

    async def open_to(client: Client) -> list[Team]:
        return [it for it in await teams_open_to(library, client.person) if client.covers(it.name)]

    @routes.get("")
    async def list_teams(client: Calling) -> Teams:
        """Those that are open to the caller, by name."""
        return Teams(teams=list(map(_facts, await open_to(client))))

    @routes.get("/{name}")
    async def get_team(name: str, client: Calling) -> TeamFacts:
        """One of those."""
        teams = {team.name.casefold(): team for team in await open_to(client)}
        if name.casefold() not in teams:
            raise NotFound(f"No team of that name is open to you. {suggestion(name[:100], teams)}")
        return _facts(teams[name.casefold()])

    return routes


def _facts(team: Team) -> TeamFacts:
    return TeamFacts(
        name=team.name,
        description=team.description,
        pattern=team.pattern,
        members=[member.name for member in team.members],
        runs_code=team.runs_code,
        approval=team.approval,
        human_input_mode=team.human_input_mode,
        checks=[check.label for check in team.checks],
    )
