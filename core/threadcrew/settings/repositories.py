"""The git repositories that agents may fetch. docs/projects.md lists these."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, PositiveInt, SecretStr, field_validator

from threadcrew.settings.databases import Allowed
from threadcrew.settings.types import Amount
from threadcrew.values import Value


class Repository(Value):
    url: str
    token: SecretStr | None = None
    username: str = "x-access-token"
    description: str = Field(default="", max_length=1000)
    allowed: Allowed = Allowed()
    max_mb: PositiveInt = 500
    timeout: Amount = Field(default=120, le=3600)

    @field_validator("url")
    @classmethod
    def _is_a_bare_address(cls, url: str) -> str:
        """It becomes an argument of git, which anyone on the machine can read."""
        if not re.fullmatch(r"https?://[^\s/@?#]+/[^\s@?#]*", url):
            raise ValueError(
                "write https://HOST/PATH, with no user or password in it. Those go in `username` "
                "and `token`. SSH is not supported."
            )
        return url


def _is_a_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        raise ValueError("name a repository with up to 40 letters, digits, dots and dashes.")
    return name


class RepositorySettings(BaseModel):
    repositories: dict[Annotated[str, AfterValidator(_is_a_name)], Repository] = {}
