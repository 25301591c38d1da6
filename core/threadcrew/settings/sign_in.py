"""Who may sign in to the console, and as what. docs/sign-in.md lists these."""

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, SecretStr, field_validator

from threadcrew.settings.types import Names
from threadcrew.values import Value

Role = Literal["viewer", "approver", "builder", "admin"]

CALLBACK_PATH = "/console/oidc/callback"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_EMAIL = re.compile(r"[^\s@*:<>]+@[^\s@*]+")
_PERSON_ID = re.compile(r"[a-z][a-z0-9]*:\S{1,300}")


def _is_secure(address: str) -> str:
    parts = urlsplit(address)
    is_local = parts.scheme == "http" and parts.hostname in _LOOPBACK
    if not (is_local or (parts.scheme == "https" and parts.hostname)):
        raise ValueError("write a whole address that starts with https://.")
    return address


_Address = Annotated[str, AfterValidator(_is_secure)]


class Oidc(Value):
    issuer: _Address
    client_id: str
    client_secret: SecretStr | None = None
    redirect_url: _Address | None = None
    """By default it is made from the address at which the console was opened."""
    scopes: Names = ()
    """Beyond `openid`, `email` and `profile`."""
    groups_claim: str = "groups"

    @field_validator("issuer")
    @classmethod
    def _without_the_document(cls, issuer: str) -> str:
        """Providers' pages offer the discovery document's address to copy."""
        return issuer.removesuffix("/.well-known/openid-configuration")

    @field_validator("redirect_url")
    @classmethod
    def _leads_back(cls, address: str | None) -> str | None:
        if address and urlsplit(address).path != CALLBACK_PATH:
            raise ValueError(f"write the console's host followed by {CALLBACK_PATH}.")
        return address


class Members(Value):
    emails: Names = ()
    groups: Names = ()

    @field_validator("emails")
    @classmethod
    def _are_single_addresses(cls, emails: tuple[str, ...]) -> tuple[str, ...]:
        if not all(map(_EMAIL.fullmatch, emails)):
            raise ValueError("list whole addresses, such as ada@example.com, or use `groups`.")
        return tuple(map(str.lower, emails))


class SignInSettings(BaseModel):
    oidc: Oidc | None = None
    roles: dict[Role, Members] = {}
    people: dict[str, Names] = {}
    """For someone who signs in, their ids on chat platforms."""

    @field_validator("people")
    @classmethod
    def _tie_each_id_once(cls, people: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        tied = {_console_id(name): ids for name, ids in people.items()}
        every = [id for name, ids in people.items() for id in (_console_id(name), *ids)]
        if not all(map(_PERSON_ID.fullmatch, every)):
            raise ValueError('write each as "ada@example.com" = ["slack:U024BE7LH"].')
        if len(set(every)) < len(every):
            twice = next(id for id in every if every.count(id) > 1)
            raise ValueError(f"{twice} is listed twice. An id belongs to one person.")
        return tied


def _console_id(name: str) -> str:
    email = name.removeprefix("console:")
    return f"console:{email.lower()}" if _EMAIL.fullmatch(email) else name
