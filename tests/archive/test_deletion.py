import pytest

from tests.archive.installation import TOMORROW, everything, fill, speak
from tests.store.samples import batch, conversation
from tests.support.threads import ADA, talkers, team
from threadcrew.errors import NotFound
from threadcrew.store.deletion import Deleted, delete_conversation, delete_person, footprint


async def test_deleting_a_conversation_leaves_the_others_as_they_were(place, opened):
    store = await fill(await opened(place))
    before = await everything(store)
    assert await delete_conversation(store, "a") == Deleted(1, 0, None)
    after = await everything(store)
    assert "a" not in after
    assert [after[part] for part in ("b", "counters")] == [before["b"], before["counters"]]
    with pytest.raises(NotFound):
        await delete_conversation(store, "a")


async def test_a_person_goes_with_their_own_and_shared_conversations_and_counters(place, opened):
    store = await fill(await opened(place))
    await store.count("usd:person:ada:m:today", 1, expires_at=TOMORROW)
    found = await footprint(store, "ada")
    assert (found.conversations, found.shared) == (["a", "b"], ["b"])
    assert await delete_person(store, "ada") == Deleted(2, 1, None)
    assert await store.ids("", 9) == await store.involving("bob") == ["empty"]
    assert [counter.name for counter in await store.counters()] == ["usd:person:ada:m:today"]


@pytest.mark.parametrize("kind", ["sqlite", "redis"])
async def test_no_byte_of_a_deleted_person_stays_on_disk(kind, opened, redis_server, tmp_path):
    on_redis = kind == "redis"
    folder = redis_server.folder if on_redis else tmp_path
    if on_redis:
        redis_server.command("CONFIG", "SET", "rdbcompression", "no")
    settings = {"data_dir": tmp_path, "redis_url": redis_server.url if on_redis else None}
    store, _in_use_elsewhere = await fill(await opened(**settings)), await opened(**settings)
    await store.create(conversation("c", owner="PRIVATE-id"))
    await store.put_file("c", b"PRIVATE-file" * 5000)
    await store.append("c", batch("x", key="PRIVATE-key", counts={"n:person:PRIVATE-id:1": 1}))
    await speak(store, "a", "PRIVATE-id", "PRIVATE-words")

    def on_disk():
        return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())

    assert b"PRIVATE-words" in on_disk()
    assert await delete_person(store, "PRIVATE-id") == Deleted(2, 1, None)
    assert b"PRIVATE" not in on_disk()
    assert b"Me too" in on_disk()


async def test_what_a_real_run_records_about_a_person_is_all_found(threads, opened):
    await threads.ask(team(*talkers("Talker")), "Hello.", "Hi.")
    store = await opened()
    deleted = await delete_person(store, ADA.id)
    assert deleted.conversations == 1 and deleted.counters > 0
    assert ADA.id not in repr(await everything(store))
