"""Picks the store that the settings ask for."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from threadcrew.settings import Settings
from threadcrew.store.interface import Store
from threadcrew.store.sqlite import SqliteStore


def open_store(settings: Settings) -> Store:
    """Touches nothing yet: the store connects in its own `open`."""
    if settings.redis_url is None:
        return SqliteStore(settings.data_dir)
    from threadcrew.store.redis import RedisStore  # Its client is slow to import.

    return RedisStore(settings)


@asynccontextmanager
async def opened_store(settings: Settings) -> AsyncIterator[Store]:
    """For a command that needs no Crew."""
    store = open_store(settings)
    await store.open()
    try:
        yield store
    finally:
        await store.close()
