"""Whether a message is one for every colleague to read in the console. Unknown is private."""

from threadcrew.conversation.events import Privacy
from threadcrew.effects import database_rules, repositories
from threadcrew.settings import Settings
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team


def privacy_of(settings: Settings, team: Team, by: Person, *, is_first: bool) -> Privacy | None:
    """None where it says nothing about the place that the conversation is in."""
    if by.channel:
        return "public" if by.in_public else "private"
    if not is_first:
        return None
    if by.site is not None:  # A visitor writes to the company.
        return "public"
    is_the_companys = by.in_public or by.unattended
    return "public" if is_the_companys and not _reaches_further(settings, team, by) else "private"


def _reaches_further(settings: Settings, team: Team, by: Person) -> bool:
    """Its work may then hold what a reader could not have asked for themselves."""
    granted = database_rules.granted(settings, team, by) or repositories.open_to(settings, by)
    return bool(granted) or any(
        part.allowed or any(agent.tools for agent in part.agents) for part in team.with_subteams()
    )
