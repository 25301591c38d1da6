"""Whether a message is one for every colleague to read in the console. Unknown is private."""

from threadcrew.conversation.events import Privacy
from threadcrew.effects import database_rules, repositories
from threadcrew.effects.context import Context
from threadcrew.inbound.briefing import scope_of
from threadcrew.memory.notes import Notes
from threadcrew.settings import Settings
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team


async def privacy_of(context: Context, team: Team, by: Person) -> Privacy | None:
    """None where it leaves the conversation as it is."""
    if by.channel:
        return "public" if by.in_public else "private"
    is_first, services = not context.state.seq, context.services
    if by.site is not None:  # A visitor writes to the company.
        return "public" if is_first else None
    scope = context.state.scope or scope_of(by)
    if not scope.startswith("person:"):  # Its channel or its visitor reads the answers anyway.
        return None
    # Its prompts would show the notes that are kept for one person.
    if _reaches_further(services.settings, team, by) or await Notes(services.store.records).of(
        scope
    ):
        return "private"
    if not is_first:
        return None
    return "public" if by.in_public or by.unattended else "private"


def _reaches_further(settings: Settings, team: Team, by: Person) -> bool:
    """Its work may then hold what a reader could not have asked for themselves."""
    granted = database_rules.granted(settings, team, by) or repositories.open_to(settings, by)
    return bool(granted) or any(
        part.allowed or any(agent.tools for agent in part.agents) for part in team.with_subteams()
    )
