"""How `threadcrew serve` finds the platforms that it should speak to."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from importlib.metadata import entry_points

from starlette.requests import Request
from starlette.responses import Response

from threadcrew.crew.crew import Crew

ENTRY_POINT_GROUP = "threadcrew.adapters"

Receiver = Callable[[Request], Awaitable[Response]]


@dataclass(frozen=True)
class ServeOptions:
    host: str
    port: int
    demo: bool
    announce: Callable[[str], None]
    receivers: dict[str, Receiver] = field(default_factory=dict)
    """What an adapter puts here under NAME answers the web server's `POST /NAME/events`."""
    states: dict[str, Callable[[], str]] = field(default_factory=dict)
    """What an adapter puts here is reported by `/healthz`, such as "connected"."""


Adapter = Callable[[Crew, ServeOptions], Awaitable[None]]


def installed_adapters() -> dict[str, Adapter]:
    return {entry.name: entry.load() for entry in entry_points(group=ENTRY_POINT_GROUP)}
