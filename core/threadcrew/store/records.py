"""Small named values beside the logs. A record can also be a piece of work that falls due."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Protocol

from pydantic import Field

from threadcrew.values import Value


class Conflict(Exception):
    """Someone else wrote first. Read again, and decide again."""


class Record(Value):
    kind: str = Field(pattern=r"^[\w.-]+$")
    name: str
    value: str = ""
    version: int = 0
    """How many times it has been written, so 0 for one that is not stored yet."""
    conversation: str | None = None
    """The conversation with which it is deleted."""
    person: str | None = None
    """The person with whose data it is deleted. Several have a line each."""
    cursor: int | None = None
    """How far its keeper has read that conversation's log. Any event beyond makes it due."""
    due_at: datetime | None = None
    expires_at: datetime | None = None


class Records(Protocol):
    async def put(self, record: Record) -> Record:
        """Returns it as stored, one version on.

        Raises Conflict unless the stored version is the record's, and NotFound if its
        conversation is gone.
        """

    async def get(self, kind: str, name: str) -> Record | None: ...

    async def delete(self, kind: str, name: str) -> None: ...

    async def of_kind(self, kind: str) -> Sequence[Record]:
        """In the order of their names."""

    async def kinds(self) -> Sequence[str]:
        """In order. It may name one that no longer has a record."""

    async def due(self, kind: str, now: datetime, limit: int) -> Sequence[Record]:
        """Those whose time has come, those that have waited longest first."""


async def keep(records: Records, record: Record) -> Record:
    """Stores the record unless its name has one, and returns whichever it now has."""
    while (kept := await records.get(record.kind, record.name)) is None:
        with suppress(Conflict):
            return await records.put(record.model_copy(update={"version": 0}))
    return kept


async def overwrite(records: Records, record: Record) -> Record:
    """For a value that does not depend on the one before it."""
    while True:
        old = await records.get(record.kind, record.name)
        with suppress(Conflict):
            return await records.put(
                record.model_copy(update={"version": old.version if old else 0})
            )
