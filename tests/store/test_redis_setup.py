import logging
import re
import traceback
from pathlib import Path

import pytest

from tests.store.samples import NOW, batch, conversation, eventually, texts
from tests.support.redis_server import RedisServer
from tests.support.threads import talkers, team
from threadcrew.errors import NotFound, SetupError, ThreadcrewError
from threadcrew.store.redis import link
from threadcrew.store.signals import Draft
from threadcrew.testing import ScriptedModel

PASSWORD = "hunter2/p@ss#word"
DOCUMENTED_RIGHTS = re.search(
    r"ACL SETUSER crew on >PASSWORD (.*)", (Path(__file__).parents[2] / "docs/data.md").read_text()
)[1].split()


@pytest.fixture(autouse=True)
def _impatient(monkeypatch, caplog):
    monkeypatch.setattr(link, "RETRY_PAUSES", ())
    caplog.set_level(logging.DEBUG)


@pytest.fixture
def failure(opened, caplog):
    """Why the address does not open, having checked that nothing shows its password."""

    async def failure(url):
        with pytest.raises(ThreadcrewError) as raised:
            await opened(redis_url=url)
        assert "hunter2" not in "".join(traceback.format_exception(raised.value)) + caplog.text
        return str(raised.value)

    return failure


async def assert_it_works(writer, reader):
    await writer.create(conversation("a"))
    with reader.watch("a") as watch:
        await writer.append("a", batch("hello", key="k", due_at=NOW, counts={"n": 1}))
        writer.broadcast("a", Draft(turn=1, author="Coder", text="Hi"))
        await eventually(lambda: watch.draft)
    assert await texts(reader) == ["hello"]
    assert [counter.name for counter in await reader.counters()] == ["n"]
    assert await reader.take_slot("runs", "a", limit=1, seconds=1)
    assert await reader.delete("a")


async def test_tls_with_a_private_authority_and_a_password(tmp_path, opened, failure):
    with RedisServer(tmp_path, password=PASSWORD, tls=True) as server:
        store = await opened(redis_url=server.url)
        await assert_it_works(store, await opened(redis_url=server.url))
        assert "hunter2" not in store.description
        untrusting = server.url.partition("?")[0]
        assert "certificate verify failed" in await failure(untrusting)
        in_the_clear = untrusting.replace("rediss", "redis")
        assert "TLS needs rediss://" in await failure(in_the_clear)
        assert "user or password" in await failure(server.url.replace("word@", "wort@"))
    assert f"Cannot reach Redis at 127.0.0.1:{server.port}" in await failure(server.url)


async def test_a_user_with_the_documented_rights_can_work(redis_server, opened, failure):
    redis_server.command("ACL", "SETUSER", "crew", "on", ">hunter2", *DOCUMENTED_RIGHTS)
    redis_server.command("ACL", "SETUSER", "default", "off")
    url = redis_server.url.replace("//", "//crew:hunter2@")
    store = await opened(redis_url=url)
    await assert_it_works(store, await opened(redis_url=url))
    assert "pub/sub" not in str(await store.risks())
    assert "BGREWRITEAOF" in await store.scrub(thorough=True)
    assert "user or password" in await failure(redis_server.url)
    with pytest.raises(SetupError, match="rights"):
        await opened(redis_url=url, redis_prefix="another")


async def test_the_documented_rights_are_enough_for_the_job_queue_too(redis_server, threads):
    redis_server.command("ACL", "SETUSER", "crew", "on", ">hunter2", *DOCUMENTED_RIGHTS)
    settings = {"redis_url": redis_server.url.replace("//", "//crew:hunter2@")}
    await threads.crew(ScriptedModel("Hi."), settings, role="serve")
    talk = team(*talkers("Talker"))
    thread = await threads.ask(talk, "Hello.", settings=settings, role="no_worker")
    assert (thread.said, redis_server.command("ACL", "LOG")) == (["Hi."], [])


async def test_a_server_that_quotes_the_password_is_not_repeated(tmp_path, failure):
    with RedisServer(tmp_path, options=("--rename-command", "AUTH", "")) as server:
        assert "unknown command" in await failure(server.url.replace("//", "//:hunter2@"))


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "http://:hunter2@127.0.0.1:{port}",
        "redis://:hunter2/x@127.0.0.1:{port}",
        "redis://127.0.0.1:{port}#hunter2@127.0.0.1",
        "redis://:hunter2@127.0.0.1:{port}/zero",
        "redis://:hunter2@127.0.0.1:{port}?no_such_option=1",
    ],
)
async def test_an_unreadable_address_is_refused_unquoted(url, failure, shared_redis):
    assert "REDIS_URL" in await failure(url.format(port=shared_redis.port))


async def test_a_newer_format_is_refused_and_left_alone(redis_server, opened):
    await opened(redis_url=redis_server.url)
    assert redis_server.command("GET", "threadcrew:store:format") == b"2"
    redis_server.command("SET", "threadcrew:store:format", 99)
    with pytest.raises(SetupError, match=r"format 99.*Upgrade"):
        await opened(redis_url=redis_server.url)
    assert redis_server.command("GET", "threadcrew:store:format") == b"99"


async def test_prefixes_and_databases_do_not_meet(redis_server, opened):
    url = redis_server.url
    ours = await opened(redis_url=url, redis_prefix="crew")
    await ours.create(conversation("a"))
    await ours.append("a", batch("x", due_at=NOW, counts={"n": 1}))
    assert all(key.startswith(b"crew:") for key in redis_server.command("KEYS", "*"))
    for theirs in (
        await opened(redis_url=url, redis_prefix="crew2"),
        await opened(redis_url=url.replace("/0", "/1"), redis_prefix="crew"),
    ):
        with pytest.raises(NotFound):
            await theirs.conversation("a")
        assert (await theirs.due(NOW, 9), await theirs.counters()) == ([], [])
        with ours.watch("a"), theirs.watch("a"):
            await eventually(lambda: len(redis_server.command("PUBSUB", "CHANNELS")) == 2)
        await eventually(lambda: not redis_server.command("PUBSUB", "CHANNELS"))


async def test_risky_settings_are_named_as_far_as_redis_shows_them(redis_server, opened):
    risky = {"appendonly": "no", "appendfsync": "everysec", "maxmemory-policy": "allkeys-lru"}
    for name, value in risky.items():
        redis_server.command("CONFIG", "SET", name, value)
    store = await opened(redis_url=redis_server.url)
    evicts, forgets, lags = await store.risks()
    assert "`maxmemory-policy noeviction`" in evicts
    assert "`appendonly yes`" in forgets
    assert "`appendfsync always`" in lags

    redis_server.command("ACL", "SETUSER", "default", "-config")
    *still_seen, unknown = await store.risks()
    assert still_seen == [evicts, forgets]
    assert "Make sure of `appendfsync always`" in unknown

    redis_server.command("ACL", "SETUSER", "default", "-info")
    [unknown] = await (await opened(redis_url=redis_server.url)).risks()
    assert "Make sure of `maxmemory-policy noeviction`, `appendonly yes`" in unknown
