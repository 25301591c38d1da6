"""Fixtures that put a store in each kind of place."""

import secrets
from contextlib import AsyncExitStack

import pytest

from tests.support.redis_server import RedisServer
from threadcrew.settings import Settings
from threadcrew.store.choose import open_store


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def new_place(request, tmp_path):
    """Makes the settings of an empty store of that kind."""

    def new_place(kind):
        name = secrets.token_hex(4)
        url = request.getfixturevalue("shared_redis").url if kind == "redis" else None
        return Settings(data_dir=tmp_path / name, redis_url=url, redis_prefix=name)

    return new_place


@pytest.fixture(params=["sqlite", "redis"])
def place(request, new_place):
    return new_place(request.param)


@pytest.fixture
async def opened():
    """Opens the store that the settings name, as another process would, until the test ends."""
    async with AsyncExitStack() as stack:

        async def opened(settings=None, **fields):
            store = open_store(settings or Settings(**fields))
            await store.open()
            stack.push_async_callback(store.close)
            return store

        yield opened
