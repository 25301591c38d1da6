"""The databases that agents may query. docs/databases.md lists these."""

from typing import Literal
from urllib.parse import parse_qs, urlsplit

from pydantic import BaseModel, Field, PositiveInt, SecretStr, field_validator

from threadcrew.settings.types import Amount, ChannelIds, Names
from threadcrew.values import Value

_MYSQL_OPTIONS = ("unix_socket", "ssl_ca", "ssl_cert", "ssl_key")


class Allowed(Value):
    """Matching any one entry is enough."""

    people: Names = ()
    groups: Names = ()
    channels: ChannelIds = ()


class Database(Value):
    url: SecretStr
    description: str = Field(default="", max_length=1000)
    max_rows: PositiveInt = 200_000
    timeout: Amount = Field(default=60, le=3600)
    approval: Literal["each", "once", "never"] = "each"
    allowed: Allowed | None = None

    @field_validator("url")
    @classmethod
    def _is_of_a_known_kind(cls, url: SecretStr) -> SecretStr:
        address = url.get_secret_value()
        if address.startswith(("mysql://", "mariadb://")):
            if not _is_a_mysql_address(address):
                raise ValueError(
                    "write mysql://USER:PASSWORD@HOST:PORT/NAME, with the password "
                    f"percent-encoded, and no options but {', '.join(_MYSQL_OPTIONS)}."
                )
        elif not address.startswith(("postgresql://", "postgres://", "sqlite:///")):
            raise ValueError(
                "write postgresql://USER:PASSWORD@HOST/NAME, the same with mysql:// or "
                "mariadb://, or sqlite:///PATH."
            )
        return url


def _is_a_mysql_address(address: str) -> bool:
    """A / or # in the password would make part of it the host or port, which errors quote."""
    try:
        url = urlsplit(address)
        has_a_place = url.port != 0 and url.path[1:] and "@" not in url.path + url.fragment
    except ValueError:
        return False
    return bool(has_a_place) and set(parse_qs(url.query)) <= set(_MYSQL_OPTIONS)


class DatabaseSettings(BaseModel):
    databases: dict[str, Database] = {}
