import pytest

from tests.store.samples import conversation
from threadcrew.store.sqlite import SqliteStore


@pytest.fixture(params=["sqlite"])
async def connect(tmp_path):
    """Each call opens the same store again, as another process would."""
    stores = []

    async def connect():
        stores.append(SqliteStore(tmp_path))
        await stores[-1].open()
        return stores[-1]

    yield connect
    for store in stores:
        await store.close()


@pytest.fixture
async def store(connect):
    store = await connect()
    await store.create(conversation("a"))
    return store
