"""`threadcrew sandbox`: what code finds where it runs."""

import asyncio
import os
from pathlib import Path
from typing import Annotated, Any

import dotenv
import typer

from threadcrew.agent.replies.equipment import module_name
from threadcrew.cli.console import TerminalProgress, out
from threadcrew.cli.doctor import describe_gaps, describe_languages
from threadcrew.errors import SetupError
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.settings import Settings

DOTENV = Path(".env")

app = typer.Typer(no_args_is_help=True, help="Build the sandbox, and add packages to it.")


@app.callback()
def _group() -> None:
    pass  # With only one command, typer would leave out its name.


@app.command()
def build(
    packages: Annotated[
        list[str] | None, typer.Argument(help="Python packages to add, such as sympy.")
    ] = None,
    apt: Annotated[
        list[str] | None, typer.Option(help="A Debian package to add, such as golang-go.")
    ] = None,
) -> None:
    """Build the sandbox now. What you add is noted in .env, so that later runs have it."""
    before = Settings()
    lists = {
        "sandbox_packages": (before.sandbox_packages, packages),
        "sandbox_system_packages": (before.sandbox_system_packages, apt),
    }
    added: dict[str, Any] = {name: _merged(old, new) for name, (old, new) in lists.items() if new}
    out.print(asyncio.run(_build(Settings(**added), needs_docker=bool(apt))))
    for name, value in added.items():
        out.print(_remember(f"THREADCREW_{name.upper()}", ",".join(value)), soft_wrap=True)


def _merged(old: tuple[str, ...], new: list[str]) -> tuple[str, ...]:
    """A package that is named again, perhaps at another version, replaces its old entry."""
    return tuple({module_name(package): package for package in (*old, *new)}.values())


async def _build(settings: Settings, *, needs_docker: bool) -> str:
    sandbox = open_sandbox(settings, TerminalProgress(), "or_fail")
    try:
        description = await sandbox.prepare()
        programs, contents = await sandbox.programs(), await sandbox.contents()
    finally:
        await sandbox.close()
    if needs_docker and description.startswith("bubblewrap"):
        raise SetupError(
            f"The sandbox is {description}, which uses this machine's own programs, so --apt "
            "cannot add any. Install them with `sudo apt-get install`, or use Docker."
        )
    ready = f"The sandbox is ready, on {description}. {describe_languages(settings, programs)}"
    return " ".join([ready, *describe_gaps(settings, contents)])


def _remember(variable: str, value: str) -> str:
    if os.environ.get(variable):
        return (
            f"To use it, change this in the environment, which wins over .env: {variable}={value}"
        )
    try:
        dotenv.set_key(DOTENV, variable, value)
    except OSError as error:
        return f".env cannot be written ({error.strerror}). To use it, set {variable}={value}"
    return f"Noted in .env: {variable}={value}. Restart any running Threadcrew to use it."
