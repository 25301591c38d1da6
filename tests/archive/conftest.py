from tests.cli.conftest import threadcrew
from tests.store.places import new_place, opened, place, shared_redis

__all__ = ["new_place", "opened", "place", "shared_redis", "threadcrew"]
