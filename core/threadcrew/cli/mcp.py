"""`threadcrew mcp`."""

import asyncio
from typing import Annotated

import typer

from threadcrew.crew.crew import Crew, internals
from threadcrew.monitoring.logs import configure_logging
from threadcrew.settings import Settings
from threadcrew.settings.types import checked_channel
from threadcrew.teams.people import Person


def command(
    team: Annotated[
        list[str] | None, typer.Option(help="Offer only this team. Repeatable.")
    ] = None,
    ask_user: Annotated[
        bool,
        typer.Option(
            "--ask-user", help="Put approvals to the client's user. Only if a person sits there."
        ),
    ] = False,
    post_to: Annotated[
        str | None,
        typer.Option(help="A channel that sees the runs and approves them, as slack:C024BE91L."),
    ] = None,
) -> None:
    """Offer the teams as MCP tools on standard input and output. No tool can approve."""
    channel = checked_channel(post_to)
    caller = Person(id="mcp", name="MCP client", channel=channel, unattended=True)
    asyncio.run(_serve(Settings(), caller, team or [], ask_user))


async def _serve(settings: Settings, caller: Person, teams: list[str], ask_user: bool) -> None:
    from mcp.server.stdio import stdio_server  # Slow to import, and other commands need none.

    from threadcrew.mcp_server import mcp_server

    configure_logging(settings)
    async with Crew(settings) as crew:
        names = [internals(crew).teams.get(name).name for name in teams]
        server = mcp_server(crew, caller, teams=names, ask_user=ask_user)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())
