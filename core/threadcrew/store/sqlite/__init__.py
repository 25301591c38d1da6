"""The default store, which needs no server."""

from threadcrew.store.sqlite.store import SqliteStore

__all__ = ["SqliteStore"]
