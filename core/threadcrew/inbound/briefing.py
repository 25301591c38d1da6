"""Which notes and skills a run is given, and whether it may add a note.

A conversation keeps the scope of its first run. Whoever began it can go on reading it, so a later
message from somewhere else must not bring that place's notes in.
"""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from threadcrew.conversation import events as ev
from threadcrew.effects.context import Context
from threadcrew.inbound.user_proxy import is_admitted
from threadcrew.memory.notes import Notes, is_a_site
from threadcrew.memory.skills import Skills
from threadcrew.teams.people import Person, is_a_key
from threadcrew.teams.team import Team


@dataclass(frozen=True)
class Briefing:
    """One that is settled beforehand, as for an evaluation. Its run cannot add a note."""

    scope: str
    notes: Mapping[str, str]
    skills: Mapping[str, str]

    def given_to(self, started: ev.RunStarted) -> ev.RunStarted:
        given = {"scope": self.scope, "notes": dict(self.notes), "skills": dict(self.skills)}
        return started.model_copy(update=given)


async def notes_for(notes: Notes, scope: str | None, team: Team) -> dict[str, str]:
    return {it.id: it.text for it in await notes.given_in(scope) if is_admitted(team, it.approver)}


def scope_of(person: Person) -> str:
    """A program can read what it starts, so it never has the notes of the channel it posts to."""
    if person.site is not None:
        return f"site:{person.site}"
    if person.channel and not (person.in_private or _is_a_program(person)):
        return f"channel:{person.channel}"
    return f"person:{person.id}"


async def briefed(
    context: Context, started: ev.RunStarted, *, attended: bool, posts_to: str | None = None
) -> ev.RunStarted:
    """`attended` means that a person will decide its cards."""
    services, state, by, team = context.services, context.state, started.requester, started.team
    is_the_operators = by.admin or by.id.startswith("schedule:")
    own = f"channel:{posts_to}" if posts_to and is_the_operators else scope_of(by)
    scope = state.scope if state.runs and not is_a_site(own) else own
    notes = await notes_for(Notes(services.store.records), scope, team)
    is_offered = (attended and not _is_a_program(by)) or services.settings.unattended_notes
    stays_put = scope == own and not (is_a_site(scope) or by.in_private_thread)
    skills = {} if started.recipe else await _skills(context, team, scope)
    return started.model_copy(
        update={
            "scope": scope,
            "notes": notes,
            "may_remember": is_offered and stays_put,
            "skills": skills,
        }
    )


async def _skills(context: Context, team: Team, scope: str | None) -> dict[str, str]:
    folder = context.services.settings.skills_dir
    if team.skills is None and (folder is None or is_a_site(scope)):
        return {}
    skills = await asyncio.to_thread(Skills(folder).of, team)
    return {skill.name: skill.description for skill in skills}


def _is_a_program(person: Person) -> bool:
    return person.unattended or is_a_key(person)
