"""What people changed or were refused. Their decisions are in the conversations' own logs."""

import hashlib
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from threadcrew.errors import NotAllowed
from threadcrew.store.codec import decode, encode
from threadcrew.store.index import position, read_position
from threadcrew.store.interface import StoreError
from threadcrew.store.records import Record, Records, keep
from threadcrew.teams.people import Person
from threadcrew.text import clip
from threadcrew.values import Value

KEPT_FOR = timedelta(days=731)
MAX_CHARACTERS = 500
_KIND = "audit."
"""Followed by the day, so that the latest can be read without the rest."""

log = logging.getLogger(__name__)


class Entry(Value):
    """This is the stored format."""

    at: datetime
    by: str
    person_id: str
    verdict: Literal["changed", "refused", "signed in"]
    what: str
    detail: str = ""
    conversation: str | None = None


@dataclass(frozen=True)
class Audit:
    _records: Records

    async def changed(self, by: Person, what: str, detail: str = "") -> None:
        await self._add(secrets.token_hex(8), by, "changed", what, detail)

    async def signed_in(self, by: Person, role: str) -> None:
        await self._add(secrets.token_hex(8), by, "signed in", f"As {role}", "")

    async def refused(
        self, by: Person, what: str, why: str, conversation: str | None = None
    ) -> None:
        """The same refusal is kept once an hour, and a visitor's never, so none fills the store."""
        if by.site is not None:
            return
        same = repr((datetime.now(UTC).hour, by.id, what, conversation))
        name = hashlib.sha256(same.encode()).hexdigest()[:16]
        await self._add(name, by, "refused", what, why, conversation)

    @asynccontextmanager
    async def attempt(
        self, by: Person, what: str, conversation: str | None = None
    ) -> AsyncIterator[None]:
        """Keeps any refusal that is raised inside."""
        try:
            yield
        except NotAllowed as refusal:
            await self.refused(by, what, str(refusal), conversation)
            raise

    async def entries(self, before: str | None = None) -> AsyncIterator[tuple[str, Entry]]:
        """The latest first, each with its position."""
        last = _kind(read_position(before)[0] if before else datetime.max)
        for kind in reversed(await self._records.kinds()):
            if kind.startswith(_KIND) and kind <= last:
                day = {it.name: decode(Entry, it.value) for it in await self._records.of_kind(kind)}
                placed = {position(entry.at, name): entry for name, entry in day.items()}
                for place in sorted(placed, reverse=True):
                    if before is None or place < before:
                        yield place, placed[place]

    async def _add(
        self,
        name: str,
        by: Person,
        verdict: Literal["changed", "refused", "signed in"],
        what: str,
        detail: str,
        conversation: str | None = None,
    ) -> None:
        now = datetime.now(UTC)
        entry = Entry(
            at=now,
            by=by.name,
            person_id=by.id,
            verdict=verdict,
            what=clip(what, MAX_CHARACTERS),
            detail=clip(detail, MAX_CHARACTERS),
            conversation=conversation,
        )
        record = Record(kind=_kind(now), name=name, value=encode(entry), person=by.id)
        try:
            await keep(self._records, record.model_copy(update={"expires_at": now + KEPT_FOR}))
        except StoreError as error:  # What happened stands, such as a deletion from a full store.
            log.warning("The audit list lacks this: %s %s, %r. %s", by.id, verdict, what, error)


def _kind(time: datetime) -> str:
    return f"{_KIND}{time:%Y-%m-%d}"
