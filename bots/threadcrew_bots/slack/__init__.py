"""The Slack bot's entry points. The SDK is imported only where Slack is configured."""

import asyncio
import importlib
import json
from typing import Annotated

import typer

from threadcrew.adapters import ServeOptions
from threadcrew.crew.crew import Crew
from threadcrew.diagnostics import Risky
from threadcrew.settings import Settings
from threadcrew_bots.slack import manifest

commands = typer.Typer(no_args_is_help=True, help="Set up the Slack app.")


async def serve(crew: Crew, options: ServeOptions) -> None:
    if not crew.settings.slack_bot_token:
        return
    options.states["slack"] = lambda: "connecting"
    # Over HTTP nothing is awaited until the route is there, so the web server cannot answer
    # without it. Slack never sends a command again.
    if crew.settings.slack_app_token:
        await asyncio.to_thread(importlib.import_module, f"{__name__}.serving")
    from threadcrew_bots.slack import serving

    await serving.serve(crew, options)


async def trial(settings: Settings) -> str | Risky | None:
    if not (settings.slack_bot_token or settings.slack_app_token or settings.slack_signing_secret):
        return None
    from threadcrew_bots.slack.doctor import try_slack

    return await try_slack(settings)


@commands.command("manifest")
def print_manifest(
    url: Annotated[
        str | None,
        typer.Option(help="This server's public https:// address, for HTTP and not Socket Mode."),
    ] = None,
    name: Annotated[str, typer.Option(help="What the app is called in Slack.")] = "Threadcrew",
) -> None:
    """Print the app's manifest, to paste at api.slack.com/apps."""
    print(json.dumps(manifest.manifest(Settings(), name, url), indent=2))
