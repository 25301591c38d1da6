"""A small installation with some of everything, and a way to compare two."""

from datetime import UTC, datetime, timedelta

from tests.store.samples import NOW, batch, conversation
from threadcrew.conversation.events import Message
from threadcrew.store.interface import Batch
from threadcrew.store.records import Record

TOMORROW = datetime.now(UTC).replace(microsecond=0) + timedelta(days=1)


async def fill(store):
    await store.records.put(Record(kind="secret", name="visitors", value="s3cret"))
    await store.count("usd:person:ada:today", 0.1 + 0.2, expires_at=TOMORROW)
    await store.create(conversation("a"))
    await store.put_file("a", bytes(range(256)))
    await store.put_file("a", b"")
    awkward = "nul \0, \r\n, \u2028, \x85, \ufeff and \U0001f9f5"
    await store.append("a", batch("one", awkward, key="m1", due_at=NOW))
    await store.records.put(Record(kind="follower", name="a", conversation="a", cursor=0))
    await store.create(conversation("b", owner="bob", swept=False))
    await store.append("b", batch(*map(str, range(450)), key="m2", due_at=NOW))
    await speak(store, "b", "ada", "Me too")
    await store.create(conversation("empty", owner="bob"))
    return store


async def speak(store, id, person_id, text):
    seq = (await store.inventory(id)).seq
    said = Message(seq=seq + 1, at=NOW, role="user", author="A", person_id=person_id, text=text)
    await store.append(id, Batch([said], seq, None))


async def everything(store):
    found = {
        "records": [await store.records.of_kind(kind) for kind in await store.records.kinds()],
        "counters": await store.counters(),
        "due": await store.due(NOW, 99),
        "by activity": await store.idle_since(NOW + timedelta(days=1), 99),
        "ada's": await store.involving("ada"),
    }
    for id in await store.ids("", 99):
        inventory = await store.inventory(id)
        files = [await store.get_file(id, name) for name in inventory.files]
        found[id] = (inventory, await store.read(id), files)
    return found
