import pytest

from tests.store.places import new_place, opened, place, shared_redis
from tests.store.samples import conversation

__all__ = ["new_place", "opened", "place", "shared_redis"]


@pytest.fixture
def connect(opened, place):
    """Each call opens the same store again, as another process would."""
    return lambda: opened(place)


@pytest.fixture
async def store(connect):
    store = await connect()
    await store.create(conversation("a"))
    return store
