"""The `threadcrew` command."""

import asyncio
import gc
import sys
from importlib.metadata import entry_points, version
from pathlib import Path
from typing import Annotated

import typer

from threadcrew.cli import (
    admin_token,
    data,
    doctor,
    keys,
    mcp,
    recipes,
    running,
    sandbox,
    serving,
    teams,
)
from threadcrew.cli.console import TerminalProgress, err, out, tolerate_narrow_encodings
from threadcrew.display import printable
from threadcrew.errors import ThreadcrewError
from threadcrew.models.local.demo import choose_demo_model
from threadcrew.settings import Settings

EXIT_UNSUCCESSFUL = 1
EXIT_BAD_SETUP = 2

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(teams.app, name="teams", help="List teams and check team files.")
app.add_typer(recipes.recipes, name="recipes")
app.add_typer(recipes.schedules, name="schedules")
app.add_typer(keys.app, name="keys")
app.add_typer(sandbox.app, name="sandbox")

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]
Yes = Annotated[bool, typer.Option("--yes", help="Approve code and tools; accept the sign-off.")]
Files = Annotated[list[Path] | None, typer.Option("--file", help="A file or folder to work on.")]
Out = Annotated[Path | None, typer.Option("--out", help="A folder that receives the files made.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        out.print(version("threadcrew"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A team of AI agents that writes code, asks before running it, and shows the evidence."""


@app.command()
def run(
    team: Annotated[str, typer.Argument(help="A team's name, or a team file.")],
    task: Annotated[str, typer.Argument(help="What you want done.")],
    files: Files = None,
    check: Annotated[
        list[str] | None, typer.Option(help="A shell command that must pass in the sandbox.")
    ] = None,
    folder: Out = None,
    yes: Yes = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one event a line.")] = False,
) -> None:
    """Run one task. Exits 0 if it is verified or completed, and 1 if it fails or is stopped."""
    work = running.run(
        Settings(),
        team,
        task,
        files=files or (),
        checks=check or (),
        folder=folder,
        yes=yes,
        as_json=as_json,
    )
    raise typer.Exit(0 if asyncio.run(work) else EXIT_UNSUCCESSFUL)


@app.command()
def chat(
    team: Annotated[str | None, typer.Argument(help="A team's name, or a team file.")] = None,
    resume: Annotated[str | None, typer.Option(help="A conversation to go on with.")] = None,
) -> None:
    """Talk to a team in the terminal."""
    asyncio.run(running.chat(Settings(), team, resume))


@app.command("eval")
def evaluate(
    team: Annotated[str, typer.Argument(help="A team's name, or a team file.")],
    file: Annotated[Path, typer.Argument(help="Tasks in YAML or HumanEval's format, or a folder.")],
    one_shot: Annotated[
        bool, typer.Option("--one-shot", help="Compare with one reply of the bare model.")
    ] = False,
    every: Annotated[int, typer.Option(min=1, help="Take every Nth task.")] = 1,
    skip: Annotated[int, typer.Option(min=0, help="Leave out the first N tasks.")] = 0,
    jobs: Annotated[int, typer.Option(min=1, max=64, help="Tasks to work on at once.")] = 1,
    results: Annotated[
        Path | None, typer.Option(help="Where scores are kept, and taken up again.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Approve tools, and code with a network, too.")
    ] = False,
    company: Annotated[
        bool,
        typer.Option("--company", help="Use the notes, skills and databases of each task's asker."),
    ] = False,
    fail_on_regression: Annotated[
        bool, typer.Option("--fail-on-regression", help="Exit 1 if a task that once passed fails.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Score a team on a file of tasks. Exits 1 if some are left without a score."""
    from threadcrew.cli import evaluating

    work = evaluating.evaluate(
        Settings(),
        team,
        file,
        chosen=slice(skip, None, every),
        results=results,
        one_shot=one_shot,
        jobs=jobs,
        with_company=company,
        fail_on_regression=fail_on_regression,
        yes=yes,
        as_json=as_json,
    )
    raise typer.Exit(0 if asyncio.run(work) else EXIT_UNSUCCESSFUL)


@app.command()
def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    no_worker: Annotated[
        bool, typer.Option("--no-worker", help="Leave the work to others.")
    ] = False,
    demo: Annotated[
        bool,
        typer.Option("--demo", help="Offer the demo page beyond loopback. Visitors can run code."),
    ] = False,
) -> None:
    """Serve the widget and the HTTP API, and work through their conversations."""
    asyncio.run(serving.serve(Settings(), host, port, worker=not no_worker, demo=demo))


@app.command()
def worker() -> None:
    """Work through the conversations in Redis, beside any number of other workers."""
    asyncio.run(serving.work(Settings()))


@app.command("demo")
def try_out(
    task: Annotated[str | None, typer.Argument(help="Run this instead of serving a page.")] = None,
    port: Port = 8000,
    files: Files = None,
    folder: Out = None,
    yes: Yes = False,
) -> None:
    """Try it out, on a small local model if none is configured."""
    settings, progress = Settings(), TerminalProgress()
    progress.note(asyncio.run(doctor.try_sandbox(settings)))  # Before a download of gigabytes.
    if not settings.model:
        model = choose_demo_model(progress, settings.cache_dir)
        settings = settings.model_copy(update={"model": model})
    if task is None:
        asyncio.run(serving.serve(settings, "127.0.0.1", port, prepare_first=True))
        return
    work = running.run(
        settings,
        settings.default_team,
        task,
        files=files or (),
        folder=folder,
        yes=yes,
        upgrade="not_now",
    )
    raise typer.Exit(0 if asyncio.run(work) else EXIT_UNSUCCESSFUL)


@app.command("doctor")
def check_setup() -> None:
    """Try the store, the teams, the sandbox and the model, and say how to mend what fails."""
    raise typer.Exit(0 if asyncio.run(doctor.diagnose(Settings())) else EXIT_BAD_SETUP)


app.command("mcp")(mcp.command)
app.command()(data.delete)
app.command()(data.scrub)
app.command()(data.move_files)
app.command()(data.export)
app.command("import")(data.import_)
app.command("admin-token")(admin_token.renew)


def main() -> None:
    gc.freeze()  # What was imported stays, so no collection need look at it, nor the exit.
    tolerate_narrow_encodings()
    for entry in entry_points(group="threadcrew.commands"):
        app.add_typer(entry.load(), name=entry.name)
    try:
        app()
    except ThreadcrewError as error:
        err.print(printable(str(error)), style="red", soft_wrap=True)
        sys.exit(EXIT_BAD_SETUP)
