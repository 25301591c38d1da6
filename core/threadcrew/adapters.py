"""How `threadcrew serve` finds the platforms that it should speak to."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib.metadata import entry_points

from threadcrew.runtime.crew import Crew

ENTRY_POINT_GROUP = "threadcrew.adapters"


@dataclass(frozen=True)
class ServeOptions:
    host: str
    port: int
    demo: bool
    announce: Callable[[str], None]


Adapter = Callable[[Crew, ServeOptions], Awaitable[None]]


def installed_adapters() -> dict[str, Adapter]:
    return {entry.name: entry.load() for entry in entry_points(group=ENTRY_POINT_GROUP)}
