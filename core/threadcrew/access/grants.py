"""What a team typed into the console may use: only what the operator has set up on the server."""

import re
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import NamedTuple

from threadcrew.effects.context import Services
from threadcrew.effects.database_rules import ANALYST
from threadcrew.errors import ThreadcrewError
from threadcrew.hosts import Host
from threadcrew.models.local.find import PREFIX as LOCAL_PREFIX
from threadcrew.settings import Settings
from threadcrew.teams import endings
from threadcrew.teams.agents import Agent
from threadcrew.teams.team import Team
from threadcrew.text import suggestion

# Some providers take a whole address in place of a model's name, and would send the key there.
_PLAIN_MODEL_NAME = re.compile(r"\w[\w.:@-]*(/\w[\w.:@-]*)*", re.ASCII)
UNGUARDED = Team(name="new", participants=["CodeGenAgent"])


class Excess(NamedTuple):
    value: str
    """As it is written in the team."""
    problem: str


def named_models(settings: Settings, file_teams: Iterable[Team]) -> list[str]:
    """Those in the operator's settings and team files."""
    names = (name for team in file_teams for agent in _agents(team) for name in _models(agent))
    return list(dict.fromkeys(filter(None, (settings.model, *names))))


async def excesses(team: Team, services: Services, models: list[str]) -> AsyncIterator[Excess]:
    """The ceilings and `always_ask` need no check here, since they bind each run."""
    settings = services.settings
    for agent in _agents(team):
        for model in _models(agent):
            if model not in models and not _is_of_the_same_provider(model, settings.model):
                yield Excess(
                    model,
                    f"model: {model!r} is not among the server's models. Use one from the default "
                    "model's provider, or name it in a team file on the server first.",
                )
        for tool in agent.tools:
            try:
                await services.toolbox.resolve([tool])
            except ThreadcrewError as error:
                yield Excess(tool, f"tools: {error}")
    for each in team.with_subteams():
        for host in each.sandbox.hosts:
            if not Host.parse(host).is_among(settings.sandbox_hosts):
                yield Excess(host, f"hosts: {host} is not in the server's setting sandbox_hosts.")
        for ending in endings.conditions(each.until):
            known = services.predicates
            if isinstance(ending, endings.Predicate) and (name := ending.predicate) not in known:
                yield Excess(name, f"until: {name!r} is no predicate. {suggestion(name, known)}")


def admins_part(
    old: Team | None, new: Team, teams: Sequence[Team], files: Sequence[Team], settings: Settings
) -> str | None:
    """What in that change only an admin may do, if anything. `teams` are those in use.

    A copy of a guarded team under a new name would be as good as unguarding it. So a team gains
    only what another has that is guarded in just the same way.
    """
    terms = _terms(new)
    for key, before in _terms(old or UNGUARDED).items():
        if terms[key] != before:
            return f"change the `{key}` of the team {new.name}"
    on_sites = {name.casefold() for site in settings.sites.values() for name in site.teams}
    is_for_visitors = new.name.casefold() in on_sites
    has_databases = new.name == ANALYST and any(it.allowed for it in settings.databases.values())
    peers = [] if is_for_visitors or has_databases else [t for t in teams if _terms(t) == terms]
    alike = [team for team in (old, *peers) if team]
    gained = _reach(new).difference(*map(_reach, alike))
    if owner := lender_to(new, alike, (*teams, *files)):
        gained.add(f"a file of the team {owner.name}")
    if is_for_visitors:  # Any other team has every skill by default.
        had = old.skills if old and old.skills else ()
        gained |= {f"the skill {skill}" for skill in new.skills or () if skill not in had}
    return next((f"give the team {new.name} {each}" for each in sorted(gained)), None)


def lender_to(team: Team, known: Iterable[Team], others: Iterable[Team]) -> Team | None:
    """One of the `others` whose reference or check's file it has, and no `known` team has."""
    texts = _texts(team).difference(*map(_texts, known))
    return next((other for other in others if texts & _texts(other)), None)


def _texts(team: Team) -> set[str]:
    checks = (check for part in team.with_subteams() for check in part.checks)
    files = (text for check in checks for text in getattr(check, "files", {}).values())
    return set(filter(None, (*files, *(agent.reference for agent in _agents(team)))))


def _terms(team: Team) -> dict[str, object]:
    return {
        "approval": team.approval,
        "approvers": team.approvers,
        "allowed": {part.allowed for part in team.with_subteams() if part.allowed},
    }


def _reach(team: Team) -> set[str]:
    tools = {f"the tool {tool}" for agent in _agents(team) for tool in agent.tools}
    return tools | {f"the host {host}" for it in team.with_subteams() for host in it.sandbox.hosts}


def _is_of_the_same_provider(model: str, default: str | None) -> bool:
    """Then it is called with the same key at the same address. A local model is a file."""
    provider, slash, _ = (default or "").partition("/")
    is_hosted = bool(slash) and provider + slash != LOCAL_PREFIX
    return (
        is_hosted and model.startswith(f"{provider}/") and bool(_PLAIN_MODEL_NAME.fullmatch(model))
    )


def _agents(team: Team) -> list[Agent]:
    listed = (member for each in team.with_subteams() for member in each.participants)
    return [member for member in listed if isinstance(member, Agent)]


def _models(agent: Agent) -> list[str]:
    return list(filter(None, (agent.model, *agent.fallback_models)))
