"""Writes everything in a store to an archive. The store may be in use meanwhile."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from threadcrew.archive.entries import (
    ConversationEntry,
    CounterEntry,
    Entry,
    EventEntry,
    FileEntry,
    RecordEntry,
)
from threadcrew.archive.file import writing
from threadcrew.errors import NotFound
from threadcrew.store.codec import encode
from threadcrew.store.interface import Inventory, Store, StoreError

PART_BYTES = 8 * 2**20
_PAGE = 200


@dataclass
class Exported:
    conversations: int = 0
    events: int = 0
    files: int = 0


async def export_archive(store: Store, path: Path) -> Exported:
    """Each conversation is whole, as it stood at one moment."""
    exported = Exported()
    with writing(path) as add_line:
        async for entry in _entries(store):
            add_line(encode(entry))
            if isinstance(entry, ConversationEntry):
                exported.conversations += 1
                exported.events += entry.inventory.seq
                exported.files += len(entry.inventory.files)
    return exported


async def _entries(store: Store) -> AsyncIterator[Entry]:
    # Read first, so that no record's cursor is ahead of the log that is exported with it.
    records = [
        record
        for kind in await store.records.kinds()
        for record in await store.records.of_kind(kind)
    ]
    for counter in await store.counters():
        yield CounterEntry(counter=counter)
    async for inventory in _inventories(store):
        yield ConversationEntry(inventory=inventory)
        try:
            async for entry in _events_and_files(store, inventory):
                yield entry
        except NotFound:
            raise StoreError(
                f"Conversation {inventory.conversation.id} was deleted while it was being "
                "exported, so no archive was written. Export again."
            ) from None
    for record in records:
        yield RecordEntry(record=record)


async def _inventories(store: Store) -> AsyncIterator[Inventory]:
    after = ""
    while ids := await store.ids(after, _PAGE):
        for id in ids:
            with suppress(NotFound):
                yield await store.inventory(id)
        after = ids[-1]


async def _events_and_files(store: Store, inventory: Inventory) -> AsyncIterator[Entry]:
    id = inventory.conversation.id
    for after in range(0, inventory.seq, _PAGE):
        wanted = min(_PAGE, inventory.seq - after)
        events = await store.read(id, after, wanted)
        if len(events) < wanted:
            raise NotFound
        for event in events:
            yield EventEntry(event=event)
    for sha256 in inventory.files:
        content = await store.get_file(id, sha256)
        for start in range(0, len(content) or 1, PART_BYTES):
            end = start + PART_BYTES
            yield FileEntry(content=content[start:end], more=end < len(content))
