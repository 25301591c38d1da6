"""Picks the store that the settings ask for."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from threadcrew.errors import SetupError
from threadcrew.settings import Settings
from threadcrew.store.interface import Store
from threadcrew.store.sqlite import SqliteStore

if TYPE_CHECKING:
    from threadcrew.store.bucket import Bucket


def open_store(settings: Settings) -> Store:
    """Touches nothing yet: the store connects in its own `open`."""
    if settings.redis_url is None:
        return SqliteStore(settings.data_dir, _bucket(settings))
    from threadcrew.store.redis import RedisStore  # Its client is slow to import.

    return RedisStore(settings, _bucket(settings))


def _bucket(settings: Settings) -> "Bucket | None":
    if settings.file_store is None:
        return None
    if not find_spec("obstore"):
        raise SetupError("file_store needs the `s3` extra. Run `pip install obstore`.")
    from threadcrew.store.bucket import Bucket

    return Bucket(settings.file_store)


@asynccontextmanager
async def opened_store(settings: Settings) -> AsyncIterator[Store]:
    """For a command that needs no Crew."""
    store = open_store(settings)
    await store.open()
    try:
        yield store
    finally:
        await store.close()
