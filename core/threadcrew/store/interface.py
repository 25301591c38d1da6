"""What every store promises. tests/store/test_contract.py holds each one to it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from threadcrew.conversation.events import Event
from threadcrew.errors import ThreadcrewError
from threadcrew.store.signals import Draft, Watch
from threadcrew.values import Value

FORMAT_VERSION = 1


class Conversation(Value):
    id: str
    team: str
    owner: str
    """The id of the person who began it."""
    created_at: datetime
    swept: bool = True
    """False where the process that began it drives it, so that workers leave it alone."""


@dataclass(frozen=True)
class Batch:
    """Events to append, and what changes with them in the same write."""

    events: Sequence[Event]
    expected_seq: int
    due_at: datetime | None
    key: str | None = None
    """Unique within the conversation, such as a platform's message id."""
    counts: Mapping[str, float] | None = None


class Conflict(Exception):
    """The log no longer ends at `expected_seq`. Fold the new events and decide again."""


class Duplicate(Exception):
    """The key was used before, so this is a second delivery."""


class StoreError(ThreadcrewError):
    """The store cannot be read or written just now."""


class Store(Protocol):
    async def open(self) -> None: ...

    async def close(self) -> None: ...

    async def create(self, conversation: Conversation) -> None:
        """Does nothing if the id is taken."""

    async def conversation(self, id: str) -> Conversation:
        """Raises NotFound."""

    async def delete(self, id: str) -> None:
        """Removes the conversation with its events, keys and files."""

    async def append(self, id: str, batch: Batch) -> None:
        """All of the batch, durably, or none of it. Raises Duplicate, Conflict or NotFound."""

    async def read(self, id: str, after: int = 0, limit: int | None = None) -> list[Event]: ...

    async def due(self, now: datetime, limit: int) -> list[str]:
        """Swept conversations whose time has come, those that have waited longest first."""

    async def put_file(self, id: str, content: bytes) -> str:
        """Returns the content's SHA-256, which is its name."""

    async def get_file(self, id: str, sha256: str) -> bytes:
        """Raises NotFound."""

    async def keep_record(self, name: str, value: str) -> str:
        """Stores the value unless the name has one, and returns whichever it now has."""

    async def counter(self, name: str) -> float: ...

    def broadcast(self, id: str, draft: Draft | None) -> None:
        """Shows watchers the reply being written, or that there is none. It is not stored."""

    def watch(self, id: str) -> AbstractContextManager[Watch]: ...
