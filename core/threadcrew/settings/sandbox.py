"""Where code runs. docs/sandbox.md lists these."""

import re
import shlex
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, NonNegativeInt

from threadcrew.hosts import Host
from threadcrew.languages import BUILT_IN, Language, Languages
from threadcrew.settings.capacity import Capacity
from threadcrew.settings.types import Amount, Names
from threadcrew.values import Value

_PYTHON_PACKAGE = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w.-]+\])?([=<>~!]=?[\w.*+]+)?")
_SYSTEM_PACKAGE = re.compile(r"[a-z0-9][a-z0-9+.-]*[a-z0-9+](=[\w.:~+-]+)?")


def _hosts(entries: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(str(Host.parse(entry)) for entry in entries)


def _networks(entries: tuple[str, ...]) -> tuple[str, ...]:
    for entry in entries:
        try:
            ip_network(entry)
        except ValueError:
            raise ValueError(
                f"{entry!r} is not an address. Write 10.1.2.3 or 10.1.0.0/16."
            ) from None
    return entries


def _packages(form: re.Pattern[str], example: str) -> AfterValidator:
    def check(names: tuple[str, ...]) -> tuple[str, ...]:
        if wrong := [name for name in names if not form.fullmatch(name)]:
            raise ValueError(f"{wrong[0]!r} is not a package. Write it as in {example}.")
        return names

    return AfterValidator(check)


def _index(address: str) -> str:
    parts = urlsplit(address)
    if "@" in parts.netloc:
        raise ValueError("it holds a password, which code in the sandbox could read. Remove it.")
    if parts.scheme not in ("http", "https"):
        raise ValueError("write the whole address, as in https://packages.example.com/simple.")
    Host.parse(parts.netloc)
    return parts.geturl()


def _words(command: Any) -> Any:
    return shlex.split(command) if isinstance(command, str) else command


Command = Annotated[tuple[str, ...], BeforeValidator(_words)]


class LanguageSetting(Value):
    """Each command is given the file's path as its last argument."""

    suffix: str = Field(pattern=r"^\.\w+$")
    run: Command = Field(min_length=1)
    labels: Names = ()
    check_syntax: Command = ()
    lint: Command = ()
    needs: str | None = None
    """The program without which it is not run. By default, the first word of `run`."""


class SandboxSettings(BaseModel):
    workspace: Capacity = Capacity()
    sandbox: Literal["auto", "docker", "bubblewrap"] = "auto"
    sandbox_image: str | None = None
    sandbox_base_image: str = "python:3.12-slim-bookworm"
    sandbox_runtime: str | None = None
    sandbox_office: bool | None = None
    sandbox_packages: Annotated[Names, _packages(_PYTHON_PACKAGE, "scipy or scipy==1.16.0")] = ()
    sandbox_system_packages: Annotated[Names, _packages(_SYSTEM_PACKAGE, "golang-go")] = ()
    sandbox_languages: dict[str, LanguageSetting] = {}

    sandbox_spares: int = Field(default=2, ge=0, le=64)
    sandbox_max_idle: NonNegativeInt = 8
    sandbox_idle_seconds: Amount = 300

    sandbox_hosts: Annotated[Names, AfterValidator(_hosts)] = ()
    sandbox_private_addresses: Annotated[Names, AfterValidator(_networks)] = ()
    sandbox_package_index: Annotated[str, AfterValidator(_index)] | None = None

    @property
    def private_networks(self) -> list[IPv4Network | IPv6Network]:
        return [ip_network(entry) for entry in self.sandbox_private_addresses]

    @property
    def language_table(self) -> Languages:
        """The operator's languages, then the built-in ones that they do not replace."""
        added = [
            Language(
                name=name.casefold(),
                labels=tuple(label.casefold() for label in (name, *each.labels)),
                suffix=each.suffix,
                run=each.run,
                check_syntax=each.check_syntax,
                lint=each.lint or each.check_syntax,
                needs=each.needs or each.run[0],
            )
            for name, each in self.sandbox_languages.items()
        ]
        return Languages((*added, *BUILT_IN.all))
