"""Discord's errors as the four failures that the shared half knows."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
import discord

from threadcrew_bots.discord.client import BAD_TOKEN
from threadcrew_bots.failures import RateLimited, Refused, Unavailable, Unreachable

UNKNOWN_MESSAGE, THREAD_IS_ARCHIVED, HAS_A_THREAD = 10008, 50083, 160004
NO_ACCESS, NO_PERMISSION = 50001, 50013

_PATIENCE_SECONDS = 120
_CLOSED = {
    10003: "The channel or thread has been deleted.",
    40058: "A forum takes no plain messages. Name a text channel, or one of the forum's posts.",
    50007: "That person takes no direct messages from me.",
    50008: "That kind of channel takes no messages. Name a text channel.",
    THREAD_IS_ARCHIVED: "The thread is closed. Ask a moderator to open it, or start a new one.",
    160005: "The thread is locked. Ask a moderator to unlock it, or start a new one.",
}
_REFUSED = {
    UNKNOWN_MESSAGE: "The message has been deleted.",
    30046: "Discord allows no more edits to so old a message.",
    40005: "It is larger than this server allows.",
    50027: "The 15 minutes in which a command can be answered are over.",
    160006: "The server has as many active threads as Discord allows. Close some.",
    200000: "The server's AutoMod blocked it. A moderator can exempt my role.",
}


@asynccontextmanager
async def translated(lacking: str = "") -> AsyncIterator[None]:
    """`lacking` says which permissions the bot does not have there, if that is known."""
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            yield
    except discord.RateLimited as limited:
        raise RateLimited(limited.retry_after) from None
    except discord.HTTPException as error:
        raise _failure(error, lacking) from None
    except (aiohttp.ClientError, OSError) as error:
        raise Unavailable(f"Discord did not answer ({type(error).__name__}).") from None


def _failure(error: discord.HTTPException, lacking: str) -> Exception:
    if error.code in _CLOSED:
        return Unreachable(_CLOSED[error.code])
    if error.code in _REFUSED:
        return Refused(_REFUSED[error.code])
    if error.code in (NO_ACCESS, NO_PERMISSION):
        return Unreachable(lacking or "I have no access there. Ask a server admin to let me in.")
    if error.status == 401:
        return Unavailable(BAD_TOKEN)
    if error.status == 429:  # Only Cloudflare's, which every further request prolongs.
        return RateLimited(60)
    if error.status >= 500:
        return Unavailable(f"Discord answered {error.status}.")
    return Refused(f"Discord said: {error.text[:200]} ({error.code or error.status})")
