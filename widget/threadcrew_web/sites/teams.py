"""A team as a site's visitors get it."""

from typing import Any

from threadcrew.errors import SetupError
from threadcrew.settings import Settings
from threadcrew.teams.agents import Agent
from threadcrew.teams.team import Team
from threadcrew.tools import knowledge


def under_staff(team: Team, channel: str) -> Team:
    """Each piece of code needs a click by someone other than the visitor, whatever the team says.

    The card is posted only in that channel, so unless the team names approvers, it is whoever
    is there. A visitor can steer later code, so no click covers the rest of a run.
    """
    allowed = team.allowed
    changes: dict[str, Any] = {
        "approval": "each",
        "approvers": team.approvers.model_copy(
            update={"not_requester": True, "rest_of_run": False}
        ),
        "allowed": allowed
        and allowed.model_copy(update={"channels": (*allowed.channels, channel)}),
        "participants": tuple(
            under_staff(each, channel) if isinstance(each, Team) else each
            for each in team.participants
        ),
    }
    return team.model_copy(update=changes)


def knowing_only(team: Team, site: str) -> Team:
    """`knowledge` becomes the site's own pages, so that a staff handbook is never searched."""

    def narrowed(member: Agent | Team) -> Agent | Team:
        if isinstance(member, Team):
            return knowing_only(member, site)
        tools = (f"{name}.{site}" if name == knowledge.NAME else name for name in member.tools)
        return member.model_copy(update={"tools": tuple(tools)})

    return team.model_copy(update={"participants": tuple(map(narrowed, team.participants))})


def knowledge_of(team: Team, settings: Settings) -> list[str]:
    """The names of the `knowledge` tables that its agents can search."""
    names: list[str] = []
    for agent in (agent for each in team.with_subteams() for agent in each.agents):
        for kind, _, name in (tool.partition(".") for tool in agent.tools):
            if kind == knowledge.NAME:
                names += [name] if name else settings.knowledge
    if missing := [name for name in names if name not in settings.knowledge]:
        raise SetupError(
            f"The team {team.name} has no pages to search. Add a [knowledge.{missing[0]}] table "
            "with their `folder` to threadcrew.toml."
        )
    return list(dict.fromkeys(names))
