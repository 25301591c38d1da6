"""Reads THREADCREW_REDIS_URL without ever repeating it, since it may hold a password."""

import re
from typing import Any
from urllib.parse import urlsplit

from redis.asyncio import Connection
from redis.asyncio.connection import parse_url

from threadcrew.errors import SetupError
from threadcrew.settings import Settings

SOCKET_SECONDS = 5.0


def connection_options(settings: Settings) -> dict[str, Any]:
    """Keyword arguments for a connection pool of `redis.asyncio`."""
    url = settings.redis_url.get_secret_value().strip() if settings.redis_url else ""
    try:
        options: dict[str, Any] = {
            "connection_class": Connection,
            "socket_timeout": SOCKET_SECONDS,
            "socket_connect_timeout": SOCKET_SECONDS,
            **parse_url(url),
            "protocol": 2,
            "decode_responses": False,
        }
        if not _is_unambiguous(url):
            raise ValueError
        _try_out(**options)
    except Exception:  # The client's own complaints quote parts of the address.
        raise SetupError(
            "THREADCREW_REDIS_URL cannot be read. Write it as redis://USER:PASSWORD@HOST:6379/0, "
            "or with rediss:// for TLS, and percent-encode any of / ? # @ % in the password."
        ) from None
    return options


def address_in(options: dict[str, Any]) -> str:
    return str(options.get("path") or f"{options['host']}:{options.get('port', 6379)}")


def _is_unambiguous(url: str) -> bool:
    """An unescaped password would otherwise be read, and later shown, as the host or port."""
    parts = urlsplit(url)
    if "@" in parts.path + parts.query or parts.fragment:
        return False
    return parts.scheme == "unix" or bool(parts.hostname and re.fullmatch(r"/?\d*/?", parts.path))


def _try_out(connection_class: type[Connection], **options: Any) -> None:
    """Raises for an option that the client does not know. It connects to nothing."""
    connection_class(**options)
