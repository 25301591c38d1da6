"""`threadcrew recipes` and `threadcrew schedules`."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from threadcrew.cli import running
from threadcrew.cli.console import say
from threadcrew.crew.crew import YOU, Crew, internals
from threadcrew.crew.internals import Internals
from threadcrew.settings import Settings

T = TypeVar("T")

recipes = typer.Typer(no_args_is_help=True, help="Save finished runs, and run them again.")
schedules = typer.Typer(no_args_is_help=True, help="See and delete schedules.")

OPERATOR = YOU.model_copy(update={"admin": True})
"""Whoever can run this can open the store too."""


@recipes.command("list")
def list_recipes() -> None:
    """List the recipes, each with its inputs."""
    for saved in with_parts(lambda parts: parts.recipes.all()):
        recipe, inputs = saved.recipe, "; ".join(saved.inputs) or "none"
        say(f"{recipe.name}: {saved.task[:80]!r}, saved by {recipe.saved_by}. Inputs: {inputs}")


@recipes.command()
def save(conversation: str, name: str) -> None:
    """Save a conversation's last run. This approves its code for good."""
    saved = with_parts(lambda parts: parts.recipes.save(conversation, name, by=OPERATOR))
    say(f"Saved {saved.recipe.name}. Inputs: {'; '.join(saved.inputs) or 'none'}")
    if saved.proof:
        say(saved.proof)


@recipes.command()
def run(
    name: str,
    files: Annotated[
        list[Path] | None, typer.Option("--file", help="A file that it takes.")
    ] = None,
    folder: Annotated[Path | None, typer.Option("--out", help="Receives the files made.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one event a line.")] = False,
) -> None:
    """Run a recipe. Exits as `threadcrew run` does."""
    work = running.run_recipe(Settings(), name, OPERATOR, files or (), folder, as_json=as_json)
    raise typer.Exit(0 if asyncio.run(work) else 1)


@recipes.command()
def delete(name: str) -> None:
    """Delete a recipe."""
    with_parts(lambda parts: parts.recipes.delete(name, by=OPERATOR))
    say(f"Deleted {name}.")


@schedules.command("list")
def list_schedules() -> None:
    """List the schedules that a worker has taken up, each with its next tick."""
    for each in with_parts(lambda parts: parts.schedules.all()):
        say(f"{each.name}: {each.in_words}")


@schedules.command("delete")
def delete_schedule(name: str) -> None:
    """Delete a schedule that is not from the settings."""
    with_parts(lambda parts: parts.schedules.remove(name, by=OPERATOR))
    say(f"Deleted {name}.")


def with_parts(work: Callable[[Internals], Awaitable[T]]) -> T:
    async def opened() -> T:
        async with Crew() as crew:
            return await work(internals(crew))

    return asyncio.run(opened())
