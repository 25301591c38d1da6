"""What the lines of an archive hold. These classes are the archive's format."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from threadcrew.archive.file import ArchiveFile
from threadcrew.conversation.events import EVENT, Event
from threadcrew.errors import InvalidInput
from threadcrew.store.codec import FORMAT_VERSION, Json, decode, upgrade, upgraded
from threadcrew.store.interface import Counter, Inventory
from threadcrew.store.records import Record
from threadcrew.values import Value


class RecordEntry(Value):
    """These come last, since one may belong to a conversation."""

    kind: Literal["record"] = "record"
    record: Record


class CounterEntry(Value):
    kind: Literal["counter"] = "counter"
    counter: Counter


class ConversationEntry(Value):
    """Its events follow it in order, and then its files."""

    kind: Literal["conversation"] = "conversation"
    inventory: Inventory


class EventEntry(Value):
    kind: Literal["event"] = "event"
    event: Annotated[Event, Field(discriminator="type")]


class FileEntry(Value):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    kind: Literal["file"] = "file"
    content: bytes
    more: bool = False
    """The next line goes on with this file."""


Entry = RecordEntry | CounterEntry | ConversationEntry | EventEntry | FileEntry
_ENTRY: TypeAdapter[Entry] = TypeAdapter(
    Annotated[Entry, Field(discriminator="kind")], config=ConfigDict(val_json_bytes="base64")
)


def _with_its_event_upgraded(entry: Json, to: int) -> Json:
    if isinstance(event := entry.get("event"), dict):
        return entry | {"event": upgraded(EVENT, event, to - 1, to)}
    return entry


for _version in range(2, FORMAT_VERSION + 1):
    upgrade(_ENTRY, to=_version)(partial(_with_its_event_upgraded, to=_version))


@dataclass(frozen=True)
class ArchivedConversation:
    inventory: Inventory
    events: list[Event]
    files: Iterator[tuple[str, bytes]]
    """Each name and content, read as it is asked for, and only until the next item is."""


def contents(archive: ArchiveFile) -> Iterator[RecordEntry | CounterEntry | ArchivedConversation]:
    entries = _entries(archive)

    def event(seq: int) -> Event:
        entry = next(entries, None)
        if not isinstance(entry, EventEntry) or entry.event.seq != seq:
            raise archive.damaged("a conversation lacks an event")
        return entry.event

    def file(sha256: str) -> tuple[str, bytes]:
        parts = []
        while isinstance(entry := next(entries, None), FileEntry):
            parts.append(entry.content)
            if not entry.more:
                if hashlib.sha256(content := b"".join(parts)).hexdigest() == sha256:
                    return sha256, content
                break
        raise archive.damaged("a conversation lacks a file")

    for entry in entries:
        match entry:
            case RecordEntry() | CounterEntry():
                yield entry
            case ConversationEntry(inventory=inventory):
                events = [event(seq) for seq in range(1, inventory.seq + 1)]
                files = map(file, inventory.files)
                yield ArchivedConversation(inventory, events, files)
                for _unread in files:
                    pass
            case EventEntry() | FileEntry():
                raise archive.damaged("an event or file belongs to no conversation")


def verify(archive: ArchiveFile) -> None:
    """The checksum comes first, which tells damage apart from what a later version wrote."""
    for reading in (archive.lines(), contents(archive)):
        for _ in reading:
            pass


def _entries(archive: ArchiveFile) -> Iterator[Entry]:
    for number, line in enumerate(archive.lines(), start=2):
        try:
            yield decode(_ENTRY, line)
        except (ValueError, RecursionError):
            raise InvalidInput(
                f"Line {number:,} of {archive.path} holds something that this Threadcrew does "
                "not know. Upgrade to the version that exported it."
            ) from None
