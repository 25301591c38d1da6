"""Picks the store that the settings ask for."""

from threadcrew.settings import Settings
from threadcrew.store.interface import Store
from threadcrew.store.sqlite import SqliteStore


def open_store(settings: Settings) -> Store:
    """Touches nothing yet: the store connects in its own `open`."""
    if settings.redis_url is None:
        return SqliteStore(settings.data_dir)
    from threadcrew.store.redis import RedisStore  # Its client is slow to import.

    return RedisStore(settings)
