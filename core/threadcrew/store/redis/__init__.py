"""The store for several processes or machines."""

from threadcrew.store.redis.store import RedisStore

__all__ = ["RedisStore"]
