"""What `doctor` and `invite` ask Discord. Neither opens the gateway or changes anything there."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

import discord

from threadcrew.diagnostics import Risky
from threadcrew.errors import SetupError
from threadcrew.settings import Settings
from threadcrew.settings.discord import EVERY_SERVER
from threadcrew.store.choose import opened_store
from threadcrew_bots.discord import permissions
from threadcrew_bots.discord.access import Access
from threadcrew_bots.discord.client import (
    ENDPOINT_IS_SET,
    NO_MESSAGE_CONTENT,
    UNREACHABLE,
    log_in,
    new_client,
)

_PATIENCE_SECONDS = 30


async def find_application_id(settings: Settings) -> int:
    async with _logged_in(settings) as (_, application):
        return application.id


async def check_up(settings: Settings) -> str | Risky:
    async with _logged_in(settings) as (client, application):
        joined = [guild async for guild in client.fetch_guilds(limit=None)]
        served = await _served(settings, application, joined)
        granted = {guild: await _granted(client, guild) for guild in served[:20]}
    if faults := list(_faults(application, joined, granted)):
        raise SetupError("\n  ".join(faults))
    finding = f"{application.name} works in {_named(served)}."
    risks = list(_risks(settings, application, joined, served))
    return Risky("\n  ".join((finding, *risks))) if risks else finding


@asynccontextmanager
async def _logged_in(settings: Settings) -> AsyncIterator[tuple[discord.Client, discord.AppInfo]]:
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS), new_client(settings) as client:
            yield client, await log_in(client, settings)
    except UNREACHABLE as error:
        raise SetupError(
            f"Discord did not answer at {settings.discord_api_url} ({error or 'timed out'}). "
            "Check the network and THREADCREW_DISCORD_API_URL."
        ) from None


async def _served(
    settings: Settings, application: discord.AppInfo, joined: list[discord.Guild]
) -> list[discord.Guild]:
    async with opened_store(settings) as store:
        access = Access(settings, store.records, application.id)
        # A write would stamp the store, and an older release could no longer open it.
        await access.settle([guild.id for guild in joined], for_good=False)
    return [guild for guild in joined if access.works_in(guild.id)]


async def _granted(client: discord.Client, listed: discord.Guild) -> discord.Permissions:
    """Across the server. A channel may still take some away."""
    assert client.user is not None
    guild = await client.fetch_guild(listed.id)
    return (await guild.fetch_member(client.user.id)).guild_permissions


def _faults(
    application: discord.AppInfo,
    joined: list[discord.Guild],
    granted: dict[discord.Guild, discord.Permissions],
) -> Iterator[str]:
    link = permissions.invite_link(application.id)
    if application.interactions_endpoint_url:
        yield ENDPOINT_IS_SET
    if not joined:
        yield f"The bot is in no server. Add it to one: {link}"
    elif not granted:
        yield (
            f"The bot is in {_named(joined)}, and may work in none. List yours in "
            "THREADCREW_DISCORD_SERVERS."
        )
    for guild, has in granted.items():
        if lacking := permissions.missing(has):
            yield (
                f"In {guild.name} the bot lacks {', '.join(lacking)}. Give its role those, or "
                f"add it again: {link}"
            )


def _risks(
    settings: Settings,
    application: discord.AppInfo,
    joined: list[discord.Guild],
    served: list[discord.Guild],
) -> Iterator[str]:
    flags = application.flags
    has_content = flags.gateway_message_content or flags.gateway_message_content_limited
    if settings.discord_message_content and not has_content:
        yield NO_MESSAGE_CONTENT
    if ignored := [guild for guild in joined if guild not in served]:
        yield f"It refuses to work in {_named(ignored)}. THREADCREW_DISCORD_SERVERS decides."
    if EVERY_SERVER in settings.discord_servers and application.bot_public:
        yield (
            "Anyone can add the bot to a server and spend your budget. List your servers in "
            "THREADCREW_DISCORD_SERVERS, or switch off Public Bot in the developer portal."
        )
    if absent := set(settings.discord_servers) - {EVERY_SERVER, *(str(each.id) for each in joined)}:
        yield f"It has not been added to the server {', '.join(sorted(absent))}."


def _named(guilds: list[discord.Guild]) -> str:
    names = ", ".join(f"{guild.name} ({guild.id})" for guild in guilds[:10])
    return names + (f" and {len(guilds) - 10} more" if len(guilds) > 10 else "")
