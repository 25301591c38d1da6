"""What every store must do."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from threadcrew.conversation.events import Notice
from threadcrew.errors import NotFound
from threadcrew.store.interface import Batch, Conflict, Conversation, Duplicate
from threadcrew.store.signals import Draft
from threadcrew.store.sqlite import SqliteStore

NOW = datetime(2030, 1, 1, tzinfo=UTC)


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


def conversation(id, **fields):
    return Conversation(**{"id": id, "team": "coder", "owner": "ada", "created_at": NOW, **fields})


def batch(*texts, after=0, due_at=None, **options):
    events = [Notice(seq=seq, run=1, at=NOW, text=t) for seq, t in enumerate(texts, after + 1)]
    return Batch(events, after, due_at, **options)


async def texts(store, id="a", **options):
    return [event.text for event in await store.read(id, **options)]


async def test_events_come_back_whole_and_in_order_after_reopening(store, connect):
    written = batch("one", "nul \0, emoji \U0001f9f5 and 'quotes'", "three")
    await store.append("a", written)
    reopened = await connect()
    assert await reopened.read("a") == written.events
    assert await reopened.conversation("a") == conversation("a")


async def test_reading_takes_a_cursor_and_a_limit(store):
    await store.append("a", batch(*"abcde"))
    assert await texts(store, after=1, limit=2) == ["b", "c"]
    assert await texts(store, after=5) == []


async def test_creating_twice_keeps_the_first(store):
    await store.append("a", batch("kept"))
    await store.create(conversation("a", owner="bob"))
    assert (await store.conversation("a")).owner == "ada"
    assert await texts(store) == ["kept"]


@pytest.mark.parametrize("after", [0, 2])
async def test_a_conflict_changes_nothing_at_all(store, after):
    await store.append("a", batch("first"))
    with pytest.raises(Conflict):
        await store.append("a", batch("x", after=after, due_at=NOW, key="k", counts={"n": 1}))
    assert (await texts(store), await store.due(NOW, 9), await store.counter("n")) == (
        ["first"],
        [],
        0,
    )
    await store.append("a", batch("second", after=1, key="k"))


async def test_of_many_racing_appends_one_wins(store, connect):
    stores = [store, await connect(), await connect()]
    racing = (stores[n % 3].append("a", batch(f"{n}a", f"{n}b")) for n in range(21))
    results = await asyncio.gather(*racing, return_exceptions=True)
    winner = results.index(None)
    assert sum(isinstance(result, Conflict) for result in results) == 20
    assert await texts(store) == [f"{winner}a", f"{winner}b"]


async def test_a_key_is_used_once_in_a_conversation(store):
    await store.create(conversation("b"))
    await store.append("a", batch("first", key="m1"))
    for after in (0, 1):
        with pytest.raises(Duplicate):
            await store.append("a", batch("again", after=after, key="m1"))
    await store.append("b", batch("elsewhere", key="m1"))
    assert await texts(store) == ["first"]


async def test_due_conversations_come_longest_waiting_first(store):
    for id, minutes in {"late": -1, "later": -2, "future": 1}.items():
        await store.create(conversation(id))
        await store.append(id, batch("x", due_at=NOW + timedelta(minutes=minutes)))
    await store.create(conversation("own", swept=False))
    await store.append("own", batch("x", due_at=NOW))
    assert await store.due(NOW, 9) == ["later", "late"]
    assert await store.due(NOW, 1) == ["later"]
    await store.append("later", batch("done", after=1))
    assert await store.due(NOW, 9) == ["late"]


async def test_counters_add_up_with_the_events(store):
    await store.append("a", batch("x", counts={"usd": 0.25}))
    await store.append("a", batch("y", after=1, counts={"usd": 0.5}))
    assert await store.counter("usd") == 0.75


async def test_a_file_belongs_to_one_conversation(store):
    await store.create(conversation("b"))
    content = bytes(range(256))
    name = await store.put_file("a", content)
    assert await store.put_file("a", content) == name
    assert await store.get_file("a", name) == content
    assert await store.get_file("a", await store.put_file("a", b"")) == b""
    with pytest.raises(NotFound):
        await store.get_file("b", name)


async def test_deleting_takes_events_keys_files_and_the_due_mark(store):
    name = await store.put_file("a", b"secret")
    await store.append("a", batch("x", key="k", due_at=NOW))
    await store.delete("a")
    assert (await texts(store), await store.due(NOW, 9)) == ([], [])
    for gone in (
        store.conversation("a"),
        store.get_file("a", name),
        store.put_file("a", b"late"),
        store.append("a", batch("late", after=1)),
    ):
        with pytest.raises(NotFound):
            await gone
    await store.create(conversation("a"))
    await store.append("a", batch("anew", key="k"))


async def test_the_first_value_of_a_record_is_kept(store, connect):
    assert await store.keep_record("secret", "one") == "one"
    assert await (await connect()).keep_record("secret", "two") == "one"


async def test_a_watcher_hears_of_appends_from_here_and_from_elsewhere(store, connect):
    with store.watch("a") as watch:
        await store.append("a", batch("here"))
        assert await watch.wait()
        await (await connect()).append("a", batch("elsewhere", after=1))
        assert await watch.wait()


async def test_a_slow_or_late_watcher_sees_only_the_newest_draft(store):
    with store.watch("a") as slow:
        for text in ("H", "He", "Hello"):
            store.broadcast("a", Draft(turn=3, author="Coder", text=text))
        assert not await slow.wait()
        with store.watch("a") as late:
            assert slow.draft.text == late.draft.text == "Hello"
        store.broadcast("a", None)
        await slow.wait()
        assert slow.draft is None
    assert await texts(store) == []
