"""Erases one conversation, or all that is kept about one person."""

from contextlib import suppress
from dataclasses import dataclass

from threadcrew.errors import NotFound
from threadcrew.store.interface import NoConversation, Store
from threadcrew.store.records import Record


@dataclass(frozen=True)
class Footprint:
    conversations: list[str]
    shared: list[str]
    """Those of the conversations in which somebody else took part too."""
    counters: list[str]
    records: list[Record]
    """Such as notes and recipes, which outlive the conversations that made them."""


@dataclass(frozen=True)
class Deleted:
    conversations: int
    counters: int
    remains: str | None
    """Why the bytes may still be in the store's own files, if they may."""


async def delete_conversation(store: Store, id: str) -> Deleted:
    """Raises NotFound."""
    if not await store.delete(id):
        raise NoConversation(id)
    return Deleted(conversations=1, counters=0, remains=await store.scrub(thorough=True))


async def footprint(store: Store, person_id: str) -> Footprint:
    """What `delete_person` would remove just now."""
    conversations, shared = await store.involving(person_id), []
    for id in conversations:
        with suppress(NotFound):
            if len((await store.inventory(id)).people) > 1:
                shared.append(id)
    counters = await _counters_naming(store, person_id)
    return Footprint(conversations, shared, counters, await _records_of(store, person_id))


async def delete_person(store: Store, person_id: str) -> Deleted:
    """A shared conversation goes whole, as prompts, replies and files repeat what anyone said."""
    deleted = 0
    for id in await store.involving(person_id):
        deleted += await store.delete(id)
    for record in await _records_of(store, person_id):
        await store.records.delete(record.kind, record.name)
    # Counters go last, since a run adds to them for as long as its conversation exists.
    counters = await _counters_naming(store, person_id)
    await store.delete_counters(counters)
    return Deleted(deleted, len(counters), remains=await store.scrub(thorough=True))


async def _records_of(store: Store, person_id: str) -> list[Record]:
    return [
        record
        for kind in await store.records.kinds()
        for record in await store.records.of_kind(kind)
        if record.person and person_id in (record.person, *record.person.split("\n"))
    ]


async def _counters_naming(store: Store, person_id: str) -> list[str]:
    """They are named `WHAT:person:ID:PERIOD`, and an id may hold colons."""
    names = (counter.name for counter in await store.counters())
    return [name for name in names if name.rpartition(":")[0].endswith(f":person:{person_id}")]
