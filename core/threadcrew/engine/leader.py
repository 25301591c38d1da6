"""Work that one process does for the whole installation, such as holding a bot's connection."""

import asyncio
import secrets
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from threadcrew.engine import slots
from threadcrew.store.interface import Store, StoreError
from threadcrew.waiting import first_of


async def has_a_leader(store: Store, name: str) -> bool:
    """Whether any process, here or elsewhere, does that work or stands ready to."""
    return await store.in_line(_pool(name)) > 0


def _pool(name: str) -> str:
    return f"duty:{name}"


async def as_leader(
    store: Store, name: str, work: Callable[[], Coroutine[Any, Any, object]]
) -> None:
    """The work is cancelled before its lease could run out, and begun again with the next."""
    pool, holder, seconds = _pool(name), secrets.token_hex(8), slots.LEASE_SECONDS

    async def take() -> bool | None:
        with suppress(StoreError, TimeoutError):
            async with asyncio.timeout(seconds / 4):
                return await store.take_slot(pool, holder, limit=1, seconds=seconds)
        return None

    async def until_it_is_lost() -> None:
        renewed = time.monotonic()
        while time.monotonic() - renewed < seconds / 2:
            await asyncio.sleep(seconds / 8)
            asked = time.monotonic()
            if (held := await take()) is False:
                return
            renewed = asked if held else renewed

    async def to_its_end() -> bool:
        await work()
        return True

    try:
        while not (await take() and await first_of(to_its_end(), until_it_is_lost())):
            await asyncio.sleep(seconds / 8)
    finally:
        with suppress(StoreError, TimeoutError):
            async with asyncio.timeout(seconds / 4):
                await store.free_slot(pool, holder)
