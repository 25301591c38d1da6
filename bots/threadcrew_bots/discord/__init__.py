"""The Discord bot. discord.py is slow to import, so it is loaded only once there is a token."""

import asyncio
import importlib
from typing import Annotated

import typer

from threadcrew.adapters import ServeOptions
from threadcrew.crew.crew import Crew
from threadcrew.diagnostics import Risky
from threadcrew.settings import Settings
from threadcrew.threads import in_daemon_thread

commands = typer.Typer(no_args_is_help=True, help="Set up the Discord bot.")


async def serve(crew: Crew, options: ServeOptions) -> None:
    if crew.settings.discord_token is None:
        return
    options.states["discord"] = lambda: "starting"
    await in_daemon_thread(lambda: importlib.import_module(f"{__name__}.connection"))
    from threadcrew_bots.discord.connection import Connection

    connection = Connection(crew)
    options.states["discord"] = lambda: connection.state
    await connection.serve()


async def trial(settings: Settings) -> str | Risky | None:
    if settings.discord_token is None:
        return None
    from threadcrew_bots.discord.doctor import check_up

    return await check_up(settings)


@commands.callback()
def _group() -> None:
    """Keeps `invite` a subcommand, though it is the only one."""


@commands.command()
def invite(
    application_id: Annotated[
        int | None, typer.Option(min=1, help="Spares looking it up with the token.")
    ] = None,
) -> None:
    """Print the link that adds the bot to a server, with the fewest permissions."""
    from threadcrew_bots.discord.doctor import find_application_id
    from threadcrew_bots.discord.permissions import invite_link

    typer.echo(invite_link(application_id or asyncio.run(find_application_id(Settings()))))
