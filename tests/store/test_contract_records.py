"""Both stores keep records alike."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.store.samples import NOW, batch, conversation
from threadcrew.errors import NotFound
from threadcrew.store.records import Conflict, Record, keep, overwrite

MINUTE = timedelta(minutes=1)


def record(name="r", **fields):
    return Record(**{"kind": "k", "name": name, **fields})


async def due_names(store):
    return [each.name for each in await store.records.due("k", datetime.now(UTC) + MINUTE, 99)]


async def test_the_first_value_is_kept_and_the_last_overwrites(store, connect):
    other = await connect()
    assert (await keep(store.records, record(value="one"))).value == "one"
    assert (await keep(other.records, record(value="two"))).value == "one"
    await overwrite(other.records, record(value="three"))
    assert await store.records.get("k", "r") == record(value="three", version=2)


async def test_of_writers_who_read_the_same_version_one_wins(store, connect):
    read = await store.records.put(record())
    stores = [await connect() for _ in range(4)]
    puts = (each.records.put(read) for each in stores)
    results = await asyncio.gather(*puts, return_exceptions=True)
    assert sorted(type(each).__name__ for each in results) == ["Conflict"] * 3 + ["Record"]


async def test_records_are_listed_by_kind_and_deleted(store):
    for name in ("b", "a:1", "gone"):
        await store.records.put(record(name))
    await store.records.put(record(kind="other"))
    await store.records.delete("k", "gone")
    assert [each.name for each in await store.records.of_kind("k")] == ["a:1", "b"]
    assert await store.records.kinds() == ["k", "other"]
    with pytest.raises(Conflict):
        await store.records.put(record("gone", version=1))


async def test_due_records_come_oldest_first(store):
    await store.records.put(record("second", due_at=NOW))
    first = await store.records.put(record("first", due_at=NOW - MINUTE))
    await store.records.put(record("later", due_at=NOW + MINUTE))
    await store.records.put(record("never"))
    assert [each.name for each in await store.records.due("k", NOW, 9)] == ["first", "second"]
    assert await store.records.due("k", NOW, 1) == [first]


async def test_an_expired_record_is_gone_and_its_name_is_free(store):
    await store.records.put(record(due_at=NOW, expires_at=datetime.now(UTC) - MINUTE))
    assert await store.records.get("k", "r") is None
    assert await store.records.of_kind("k") == await due_names(store) == []
    assert (await store.records.put(record(value="anew"))).version == 1


async def test_a_follower_is_due_while_the_log_is_ahead_of_it(store):
    follower = await store.records.put(record(conversation="a", cursor=0))
    await store.records.put(record("bystander", conversation="a"))
    assert await due_names(store) == []
    await store.append("a", batch("one", "two"))
    assert await due_names(store) == ["r"]
    follower = await store.records.put(follower.model_copy(update={"cursor": 1}))
    assert await due_names(store) == ["r"]
    await store.records.put(follower.model_copy(update={"cursor": 2, "due_at": None}))
    assert await due_names(store) == []


async def test_a_new_event_does_not_cut_a_followers_pause_short(store):
    await store.records.put(
        record(conversation="a", cursor=0, due_at=datetime.now(UTC) + 9 * MINUTE)
    )
    await store.append("a", batch("one"))
    assert await due_names(store) == []


async def test_a_record_goes_with_the_conversation_that_it_last_named(store):
    await store.create(conversation("b"))
    await store.records.put(record("stays", conversation="a"))
    await overwrite(store.records, record("stays", conversation="b"))
    await store.records.put(record("goes", conversation="a", due_at=NOW))
    await store.delete("a")
    assert [each.name for each in await store.records.of_kind("k")] == ["stays"]
    assert await due_names(store) == []
    with pytest.raises(NotFound):
        await store.records.put(record("orphan", conversation="a"))
