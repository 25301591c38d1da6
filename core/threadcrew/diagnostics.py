"""What a package gives `threadcrew doctor` to try, through an entry point."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib.metadata import entry_points

from threadcrew.settings import Settings

ENTRY_POINT_GROUP = "threadcrew.doctor"


@dataclass(frozen=True)
class Risky:
    """It works, but should be set up otherwise."""

    finding: str


Diagnostic = Callable[[Settings], Awaitable[str | Risky | None]]
"""Returns what it found, or None if its part is not configured. ThreadcrewError is a failure."""


def installed_diagnostics() -> dict[str, Diagnostic]:
    return {entry.name: entry.load() for entry in entry_points(group=ENTRY_POINT_GROUP)}
