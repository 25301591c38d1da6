"""One task of an evaluation: what the team is given, and what it is scored by."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field, field_validator

from threadcrew.teams.checks import Check
from threadcrew.values import Value

MAX_TASKS = 10_000


class Asked(Value):
    """Where and by whom. That decides which notes and databases a run has."""

    place: str = Field(max_length=300)
    by: str = Field(min_length=1, max_length=300)
    groups: tuple[str, ...] = ()

    @field_validator("place")
    @classmethod
    def _is_a_scope(cls, place: str) -> str:
        sort, _, name = place.partition(":")
        if sort not in ("channel", "person", "site") or not name:
            raise ValueError("write channel:ID, person:ID or site:NAME.")
        return place


@dataclass(frozen=True)
class Task:
    id: str
    text: str
    files: Mapping[str, Path] = field(default_factory=dict)
    checks: tuple[Check, ...] = ()
    """Added to the team's own, so its agents see what fails."""
    hidden_tests: str | None = None
    """A pytest file."""
    only_test: str | None = None
    """Where the file also takes in the program, whose own tests must not count."""
    expected: str | None = None
    """Hidden too: what the program must print or, where none ran, the answer must hold."""
    right_answer: str | None = None
    """Hidden too: what the answer must state, one fact on each line."""
    asked: Asked | None = None
