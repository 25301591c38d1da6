"""The time zones that a run's clock can follow. Every sandbox is given these same files."""

from functools import cache
from importlib.resources import files


def known_zone(name: object) -> str | None:
    """The name if it is a zone's, whatever was sent."""
    return name if isinstance(name, str) and name in _names() else None


def zone_files() -> dict[str, bytes]:
    folder = files("tzdata") / "zoneinfo"
    return {name: (folder / name).read_bytes() for name in sorted(_names())}


@cache
def _names() -> frozenset[str]:
    return frozenset((files("tzdata") / "zones").read_text().split())
