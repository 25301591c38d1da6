"""Tries the tokens, and compares the app's scopes with the manifest's."""

from threadcrew.diagnostics import Risky
from threadcrew.errors import SetupError
from threadcrew.settings import Settings
from threadcrew_bots.slack import manifest
from threadcrew_bots.slack.api import Api, Identity
from threadcrew_bots.slack.transports import socket_address

_ESSENTIAL = frozenset({"chat:write", "users:read"})


async def try_slack(settings: Settings) -> str | Risky:
    check_transport(settings)
    transport = "over HTTP, at /slack/events. Only a request from Slack can try the signing secret"
    async with Api(settings) as api:
        us = await api.identity()
        if settings.slack_app_token:
            await socket_address(api, settings.slack_app_token.get_secret_value())
            transport = "in Socket Mode"
    finding = f"signed in to {us.team_name}, {transport}."
    if not (lacking := missing_scopes(settings, us)):
        optional = manifest.OPTIONAL_SCOPES.items()
        more = ", ".join(
            f"{scope} (for {use})" for scope, use in optional if scope not in us.scopes
        )
        advice = more and f" It could also use {more}: see docs/slack.md."
        return f"{finding} It has every scope that it needs.{advice}"
    if not us.scopes >= _ESSENTIAL:
        raise SetupError(lacking)
    return Risky(f"{finding}\n  {lacking}")


def check_transport(settings: Settings) -> None:
    if not settings.slack_bot_token:
        raise SetupError("SLACK_BOT_TOKEN is not set. It is the xoxb- token: see docs/slack.md.")
    if not (settings.slack_app_token or settings.slack_signing_secret):
        raise SetupError(
            "Slack has no way to reach the bot. Set SLACK_APP_TOKEN for Socket Mode, or "
            "SLACK_SIGNING_SECRET for HTTP: see docs/slack.md."
        )


def missing_scopes(settings: Settings, us: Identity) -> str | None:
    needed = manifest.scopes(settings).items()
    if not (lacking := [f"{scope} (for {use})" for scope, use in needed if scope not in us.scopes]):
        return None
    return (
        f"The Slack app lacks {', '.join(lacking)}. Update it from `threadcrew slack manifest`, "
        "and reinstall it."
    )
