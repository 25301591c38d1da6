"""Who asks each task, and what the crew knows when they do."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from threadcrew.crew.crew import YOU
from threadcrew.crew.saved_teams import saved_yaml
from threadcrew.evaluation.task import Asked, Task
from threadcrew.inbound.briefing import Briefing, notes_for
from threadcrew.memory.notes import Notes, is_a_site
from threadcrew.memory.skills import Skill, Skills
from threadcrew.settings import Settings
from threadcrew.store.choose import opened_store
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team

OPERATOR = Person(id="eval", name="threadcrew eval", admin=True)
"""Decides the cards of runs in other people's names."""

_TERMINAL = Asked(place=f"person:{YOU.id}", by=YOU.id)


@dataclass(frozen=True)
class Situation:
    asker: Person
    briefing: Briefing
    facts: Mapping[str, object]
    """All of it that could change an answer, for the digest."""


@dataclass(frozen=True)
class Company:
    """Read once, so that a score's digest covers the very notes that its run had."""

    team: Team
    notes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By place, and then by id."""

    @classmethod
    async def read(cls, settings: Settings, team: str | Team, tasks: Sequence[Task]) -> "Company":
        async with opened_store(settings) as store:
            if isinstance(team, str):
                library = TeamLibrary(settings.teams_dir, partial(saved_yaml, store.records))
                await library.refresh()
                team = library.get(team)
            places = {(task.asked or _TERMINAL).place for task in tasks}
            notes = Notes(store.records)
            return cls(team, {place: await notes_for(notes, place, team) for place in places})

    def situations(self, settings: Settings, tasks: Sequence[Task]) -> dict[str, Situation]:
        skills = Skills(settings.skills_dir).of(self.team)
        digests = _digests(skills)
        databases = {
            name: database.model_dump(mode="json", exclude={"url"}, exclude_defaults=True)
            for name, database in settings.databases.items()
        }
        situations = {}
        for task in tasks:
            asked = task.asked or _TERMINAL
            notes = self.notes[asked.place]
            has_skills = self.team.skills is not None or not is_a_site(asked.place)
            briefing = Briefing(asked.place, notes, _described(skills if has_skills else ()))
            facts = {
                "notes": list(notes.values()),
                "skills": digests if has_skills else {},
                "databases": databases,
            }
            situations[task.id] = Situation(_asker(asked), briefing, facts)
        return situations


def without_company(settings: Settings, team: Team) -> Situation:
    """The terminal's person asks, with no notes, and only the skills that the team lists."""
    skills = Skills(settings.skills_dir).of(team) if team.skills else []
    briefing = Briefing(_TERMINAL.place, {}, _described(skills))
    return Situation(YOU, briefing, {"skills": _digests(skills)} if skills else {})


def apart(settings: Settings, folder: Path) -> Settings:
    """With a store of their own, so that nothing is left in the company's."""
    return settings.model_copy(update={"data_dir": folder, "redis_url": None})


def _asker(asked: Asked) -> Person:
    sort, _, name = asked.place.partition(":")
    return Person(
        id=asked.by,
        name=YOU.name,
        groups=asked.groups,
        channel=name if sort == "channel" else None,
        site=name if sort == "site" else None,
        admin=asked.by == "admin",
    )


def _described(skills: Sequence[Skill]) -> dict[str, str]:
    return {skill.name: skill.description for skill in skills}


def _digests(skills: Sequence[Skill]) -> dict[str, object]:
    return {
        skill.name: [
            skill.description,
            skill.instructions,
            {path: hashlib.sha256(each).hexdigest() for path, each in skill.contents().items()},
        ]
        for skill in skills
    }
