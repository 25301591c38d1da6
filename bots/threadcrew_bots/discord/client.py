"""discord.py, set up so that nothing it sends can ping and nothing waits for ever."""

import asyncio
from contextlib import suppress

import aiohttp
import discord
import yarl

from threadcrew.errors import SetupError
from threadcrew.settings import Settings

LONGEST_WAIT_SECONDS = 30
"""A rate limit that lasts longer is raised, and the caller comes back later."""

_SERVERS_ARRIVE_SECONDS = 15

UNREACHABLE = (discord.HTTPException, discord.RateLimited, aiohttp.ClientError, OSError)
"""All that a request can end in, a timeout included."""

BAD_TOKEN = (
    "Discord refused the bot's token. In the developer portal, open Bot, press Reset Token, and "
    "put the new one in DISCORD_TOKEN."
)
NO_MESSAGE_CONTENT = (
    "The Message Content intent is off, so the bot hears only messages that mention it, and crew "
    "channels and forums need a mention too. In the developer portal, open Bot and switch on "
    "Message Content Intent, then restart. To do without, set "
    "THREADCREW_DISCORD_MESSAGE_CONTENT=false."
)
ENDPOINT_IS_SET = (
    "The application has an Interactions Endpoint URL, so no command or click reaches the bot. "
    "In the developer portal, open General Information and clear that field."
)


def new_client(settings: Settings, *, message_content: bool = False) -> discord.Client:
    # These are the library's internals, which is why its version is pinned.
    discord.http.Route.BASE = settings.discord_api_url.rstrip("/")
    discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(settings.discord_gateway_url)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    return discord.Client(
        intents=discord.Intents(guilds=True, messages=True, message_content=message_content),
        allowed_mentions=discord.AllowedMentions.none(),
        max_messages=None,
        max_ratelimit_timeout=LONGEST_WAIT_SECONDS,
        guild_ready_timeout=0.01,  # It only guesses. `servers_arrived` knows.
    )


async def log_in(client: discord.Client, settings: Settings) -> discord.AppInfo:
    """Opens REST alone. The gateway is a step of its own."""
    if settings.discord_token is None:
        raise SetupError("There is no Discord token. Set DISCORD_TOKEN, as docs/discord.md shows.")
    token = settings.discord_token.get_secret_value().removeprefix("Bot ")
    if not (token.isascii() and token.isprintable()):
        raise SetupError(BAD_TOKEN)
    try:
        await client.login(token)
    except discord.LoginFailure:
        raise SetupError(BAD_TOKEN) from None
    assert client.application is not None
    return client.application


async def servers_arrived(client: discord.Client) -> None:
    """A new session names its servers, and a moment later describes each that is not down."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_SERVERS_ARRIVE_SECONDS):
            while any(guild.unavailable for guild in client.guilds):
                await asyncio.sleep(0.02)
