"""Appends and drafts cross from one process's store to another's."""

import asyncio

import pytest

from tests.store.relay import Relay
from tests.store.samples import batch, conversation, eventually, texts
from threadcrew.settings import Settings
from threadcrew.store.choose import open_store
from threadcrew.store.redis import drafts, link, listener
from threadcrew.store.signals import Draft
from threadcrew.store.sqlite.store import POLL_SECONDS


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(listener, "RECONNECT_SECONDS", 0.05)
    monkeypatch.setattr(drafts, "REPEAT_SECONDS", 0.05)
    monkeypatch.setattr("threadcrew.store.redis.store.POLL_SECONDS", 3600)


@pytest.fixture
async def writer(opened, redis_server):
    store = await opened(redis_url=redis_server.url)
    await store.create(conversation("a"))
    return store


@pytest.fixture
async def reader(opened, redis_server):
    return await opened(redis_url=redis_server.url)


def draft(text):
    return Draft(turn=1, author="Coder", text=text)


async def hears(watch):
    async with asyncio.timeout(20):
        return await watch.wait()


def channels(server):
    return server.command("PUBSUB", "CHANNELS")


async def test_an_append_is_announced_and_nothing_is_polled(writer, reader):
    with reader.watch("a") as watch:
        assert await hears(watch)  # For whatever came before the subscription.
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(watch.wait(), POLL_SECONDS * 1.2)
        await writer.append("a", batch("news"))
        assert await hears(watch)


async def test_a_late_joiner_gets_the_draft_so_far_which_is_never_stored(
    writer, reader, redis_server
):
    writer.broadcast("a", draft("So far"))
    await asyncio.sleep(0.1)
    with reader.watch("a") as watch:
        await eventually(lambda: watch.draft == draft("So far"))
        writer.broadcast("a", draft("So far, so good"))
        await eventually(lambda: watch.draft == draft("So far, so good"))
        writer.broadcast("a", None)
        await eventually(lambda: watch.draft is None)
    assert not any(b"So far" in file.read_bytes() for file in redis_server.folder.rglob("*.aof"))


async def test_a_dead_workers_draft_expires(reader, redis_server, monkeypatch):
    monkeypatch.setattr(drafts, "LIFE_SECONDS", 0.2)
    worker = open_store(Settings(redis_url=redis_server.url))
    await worker.open()
    with reader.watch("a") as watch:
        worker.broadcast("a", draft("Last words"))
        await eventually(lambda: watch.draft)
        await worker.close()
        await eventually(lambda: watch.draft is None)


async def test_a_thousand_followers_share_a_few_connections(reader, redis_server):
    done = asyncio.Event()

    async def follow(id):
        with reader.watch(id):
            await reader.read(id)
            await done.wait()

    followers = asyncio.gather(*(follow(str(n)) for n in range(1000)))
    await eventually(lambda: len(channels(redis_server)) == 1000)
    done.set()
    await followers
    listening, asking = 1, 1
    clients = redis_server.command("INFO")["connected_clients"]
    assert clients <= link.POOL_SIZE + listening + asking
    await eventually(lambda: not channels(redis_server))


async def test_news_resumes_after_a_restart(writer, reader, redis_server):
    with reader.watch("a") as watch:
        await hears(watch)
        writer.broadcast("a", draft("Before"))
        redis_server.restart()
        await eventually(lambda: channels(redis_server))
        writer.broadcast("a", draft("After"))
        await eventually(lambda: watch.draft == draft("After"))
        await hears(watch)
        await writer.append("a", batch("news"))
        assert await hears(watch)


async def test_a_connection_that_falls_silent_is_replaced(
    writer, opened, redis_server, monkeypatch
):
    monkeypatch.setattr(listener, "PING_SECONDS", 0.05)
    async with Relay(redis_server.port) as relay:
        reader = await opened(redis_url=f"{relay.url}?socket_timeout=0.3")
        with reader.watch("a") as watch:
            await hears(watch)
            relay.silence_open_connections()
            await writer.append("a", batch("unheard"))
            assert await hears(watch)
            assert await texts(reader) == ["unheard"]


async def test_where_pub_sub_is_forbidden_watchers_poll(writer, reader, redis_server):
    redis_server.command("ACL", "SETUSER", "default", "resetchannels")
    with reader.watch("a") as watch:
        await writer.append("a", batch("stored all the same"))
        assert await hears(watch)
        assert await hears(watch)
    [risk] = await reader.risks()
    assert "&threadcrew:* &threadcrew:jobs:cancel:*" in risk
