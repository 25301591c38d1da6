"""The store for several processes or machines."""

from threadcrew.store.redis.address import connection_options
from threadcrew.store.redis.store import RedisStore

__all__ = ["RedisStore", "connection_options"]
