"""`threadcrew teams`: list teams, check a team file, and print the files' schema."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from threadcrew.cli.console import out, say
from threadcrew.crew.saved_teams import library_of
from threadcrew.display import printable
from threadcrew.errors import SetupError
from threadcrew.memory.skills import Skills
from threadcrew.settings import Settings
from threadcrew.teams.files import load_team
from threadcrew.teams.files.schema import team_file_schema

app = typer.Typer(no_args_is_help=True)


@app.command("list")
def list_teams() -> None:
    """List the teams. Exits 2 if a team file is bad."""
    listing = asyncio.run(library_of(Settings())).listing()
    table = Table(box=None, pad_edge=False)
    table.add_column("Team", no_wrap=True)
    table.add_column("Pattern", no_wrap=True)
    table.add_column("Description")
    for team in listing.teams:
        table.add_row(printable(team.name), team.pattern, printable(team.description or ""))
    out.print(table)
    if listing.problems:
        raise SetupError("\n".join(listing.problems))


@app.command()
def check(file: Annotated[Path, typer.Argument(help="A team file.")]) -> None:
    """Check a team file and its skills. Exits 2 with every mistake and its line."""
    team = load_team(file)
    Skills(Settings().skills_dir).check(team)
    members = ", ".join(member.name for member in team.members)
    say(f"{file} is valid: {team.name}, a {team.pattern} team of {members}.")


@app.command()
def schema() -> None:
    """Print the JSON Schema of team files, for an editor to use."""
    out.out(team_file_schema(), end="")
