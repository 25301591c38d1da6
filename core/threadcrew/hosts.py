"""How a list names the hosts that code may reach: `example.com`, `*.example.com:8080` or `*`."""

import ipaddress
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator

WEB_PORTS = (80, 443)
"""What an entry without a port stands for."""

_ENTRY = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[^:]+))(?::(?P<port>[0-9]{1,5}))?")
_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z][a-z0-9_-]{0,62}")
_MAX_NAME_LENGTH = 253


class Host(NamedTuple):
    name: str
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Host":
        """Raises ValueError, unless it is a name, an address or a pattern, perhaps with a port."""
        entry = _ENTRY.fullmatch(text.strip().lower())
        name = entry and _spelled_one_way(entry["ipv6"] or entry["name"])
        port = int(entry["port"]) if entry and entry["port"] else None
        if not name or port == 0 or (port or 0) > 65535:
            raise ValueError(
                f"{text[:80]!r} is not a host. Write example.com, *.example.com or "
                "example.com:8080, with no scheme or path."
            )
        return cls(name, port)

    @classmethod
    def of_url(cls, url: str) -> "Host":
        parts = urlsplit(url)
        name, port = cls.parse(parts.netloc)
        return cls(name, port or (443 if parts.scheme == "https" else 80))

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return f"{name}:{self.port}" if self.port else name

    def covers(self, other: "Host") -> bool:
        names_fit = self.name == other.name or (
            self.name.startswith("*") and other.name.endswith(self.name[1:])
        )
        return names_fit and (self.port == other.port or (not self.port and other.is_on_the_web))

    def is_among(self, entries: Iterable[str]) -> bool:
        return any(Host.parse(entry).covers(self) for entry in entries)

    @property
    def is_on_the_web(self) -> bool:
        return self.port in WEB_PORTS

    @property
    def entry(self) -> str:
        """What a person would list in order to allow it."""
        return str(Host(self.name) if self.is_on_the_web else self)


HostEntry = Annotated[str, AfterValidator(lambda text: str(Host.parse(text)))]


def allowed_by_both(first: Iterable[str], second: Iterable[str]) -> tuple[str, ...]:
    first, second = tuple(first), tuple(second)
    narrower = [
        *(entry for entry in first if Host.parse(entry).is_among(second)),
        *(entry for entry in second if Host.parse(entry).is_among(first)),
    ]
    return tuple(dict.fromkeys(narrower))


def _spelled_one_way(name: str) -> str | None:
    """A resolver also takes `2130706433` and `0x7f.1` for addresses. Those are not accepted."""
    if name == "*":
        return name
    with suppress(ValueError):
        return None if "%" in name else str(ipaddress.ip_address(name))
    wildcard = "*." if name.startswith("*.") else ""
    try:
        rest = name.removeprefix(wildcard).removesuffix(".").encode("idna").decode()
    except UnicodeError:
        return None
    return wildcard + rest if _NAME.fullmatch(rest) and len(rest) <= _MAX_NAME_LENGTH else None
