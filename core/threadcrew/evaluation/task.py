"""One task of an evaluation: what the team is given, and what it is scored by."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from threadcrew.teams.checks import Check

MAX_TASKS = 10_000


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
