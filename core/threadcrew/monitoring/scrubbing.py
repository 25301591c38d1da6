"""Finds the secrets that this process holds, and keeps them out of what it reports."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import BaseModel, SecretStr

from threadcrew.redaction import REDACTED, spellings
from threadcrew.settings import Settings
from threadcrew.settings.sources import dotenv_variables

_SECRET_VARIABLE = re.compile(r"(?:^|_)(?:KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_VARIABLE_REFERENCE = re.compile(r"\$\{(\w+)\}")
_PASSWORD_IN_URL = re.compile(r"(://[^\s/:@]*:)[^\s/]+(?=@)")
_REJECTED_INPUT = re.compile(r"(?<=input_value=).*(?=, input_type=)")


class Scrubber:
    def __init__(self, settings: Settings) -> None:
        self._spellings = spellings(
            [
                *_secrets_in(settings),
                *_credentials_in_url(settings.model_api_base or ""),
                *(value for name, value in _variables() if _SECRET_VARIABLE.search(name)),
            ]
        )

    def __call__(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, REDACTED)
        text = _PASSWORD_IN_URL.sub(rf"\1{REDACTED}", text)
        # pydantic's errors quote what they rejected, which may be someone's message.
        return _REJECTED_INPUT.sub(REDACTED, text)


def _variables() -> Iterator[tuple[str, str]]:
    """A provider's key may be in either place, under a name that no setting has."""
    yield from os.environ.items()
    yield from ((entry.variable or "", entry.value) for entry in dotenv_variables(Path(".env")))


def _secrets_in(value: object) -> Iterator[str]:
    match value:
        case SecretStr():
            secret = value.get_secret_value().strip()
            yield secret
            yield secret.removeprefix("Bearer ")
            yield from _credentials_in_url(secret)
            yield from (os.environ.get(name, "") for name in _VARIABLE_REFERENCE.findall(secret))
        case BaseModel():
            yield from _secrets_in(dict(value))
        case Mapping():
            yield from _secrets_in(list(value.values()))
        case list() | tuple():
            for item in value:
                yield from _secrets_in(item)
        case _:
            pass


def _credentials_in_url(url: str) -> Iterator[str]:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.password:
            yield from (parts.password, unquote(parts.password))
        yield from (
            value for name, value in parse_qsl(parts.query) if _SECRET_VARIABLE.search(name)
        )
