"""Notes: a sentence or two, which later runs in the same scope are given."""

import hashlib
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime

from threadcrew.errors import InvalidInput, NotFound, TooLarge
from threadcrew.store.audit import Audit
from threadcrew.store.codec import decode, encode
from threadcrew.store.records import Record, Records, keep
from threadcrew.teams.people import Person
from threadcrew.values import Value

EVERYWHERE = "everywhere"
"""Any other scope is `channel:ID`, `person:ID` or `site:NAME`."""
MAX_CHARACTERS = 500
MAX_IN_A_SCOPE = 50
MAX_CHARACTERS_IN_A_SCOPE = 10_000

_KIND = "note."
_JOINERS = "\u200c\u200d"


class Note(Value):
    """This is the stored format. A note never changes: a correction is a new note."""

    id: str
    scope: str
    text: str
    author: Person
    approver: Person
    """As they were then. It reaches only the teams that are open to them."""
    written_at: datetime


def is_a_site(scope: str | None) -> bool:
    return scope is not None and scope.startswith("site:")


def new_id(key: str | None = None) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:8] if key else secrets.token_hex(4)


@dataclass(frozen=True)
class Notes:
    """It asks nobody's leave. Callers know who may read or write which scope."""

    _records: Records

    async def of(self, scope: str) -> list[Note]:
        """The oldest come first."""
        return await self._of_kind(_kind(scope))

    async def given_in(self, scope: str | None) -> list[Note]:
        """A scope's own notes, after those for everywhere. A site has only its own."""
        shared = [] if is_a_site(scope) or scope == EVERYWHERE else await self.of(EVERYWHERE)
        return shared + (await self.of(scope) if scope else [])

    async def all(self) -> list[Note]:
        kinds = [kind for kind in await self._records.kinds() if kind.startswith(_KIND)]
        return [note for kind in kinds for note in await self._of_kind(kind)]

    async def find(self, scope: str, id: str) -> Note | None:
        return next((note for note in await self.of(scope) if note.id == id), None)

    async def get(self, scope: str, id: str) -> Note:
        if note := await self.find(scope, id):
            return note
        raise NotFound(f"There is no note {id[:20]!r} here. List the notes to see their ids.")

    async def check(self, scope: str, text: str, *, replaces: str | None = None) -> str:
        """The text as it would be kept. Raises whatever `add` would."""
        text = _tidied(text)
        if replaces:
            await self.get(scope, replaces)
        others = [note for note in await self.of(scope) if note.id != replaces]
        if same := next((note for note in others if note.text == text), None):
            raise InvalidInput(f"The note {same.id} says that already.")
        size = len(text) + sum(len(note.text) for note in others)
        if len(others) >= MAX_IN_A_SCOPE or size > MAX_CHARACTERS_IN_A_SCOPE:
            raise TooLarge(
                f"One place has at most {MAX_IN_A_SCOPE} notes, of "
                f"{MAX_CHARACTERS_IN_A_SCOPE:,} characters in all. Correct or delete one first."
            )
        return text

    async def add(
        self,
        scope: str,
        text: str,
        *,
        by: Person,
        approver: Person | None = None,
        replaces: str | None = None,
        key: str | None = None,
    ) -> Note:
        """With the same `key`, doing it twice makes one note."""
        id = new_id(key)
        if (note := await self.find(scope, id)) is None:
            note = Note(
                id=id,
                scope=scope,
                text=await self.check(scope, text, replaces=replaces),
                author=by,
                approver=approver or by,
                written_at=datetime.now(UTC),
            )
            people = "\n".join(dict.fromkeys([note.author.id, note.approver.id, *_owner(scope)]))
            record = Record(kind=_kind(scope), name=id, value=encode(note), person=people)
            await keep(self._records, record)
            # Without its words, so that deleting a note leaves nothing of them.
            await Audit(self._records).changed(note.approver, f"Added the note {id}", scope)
        if replaces:  # Last, so that a crash leaves both and never neither.
            await self.delete(scope, replaces, by=note.approver)
        return note

    async def delete(self, scope: str, id: str, *, by: Person) -> None:
        if await self._records.get(_kind(scope), id):
            await self._records.delete(_kind(scope), id)
            await Audit(self._records).changed(by, f"Deleted the note {id}", scope)

    async def _of_kind(self, kind: str) -> list[Note]:
        notes = (decode(Note, record.value) for record in await self._records.of_kind(kind))
        return sorted(notes, key=lambda note: note.written_at)


def _kind(scope: str) -> str:
    """Each scope has its own, so a run reads no notes but those that it may be given."""
    if scope == EVERYWHERE:
        return _KIND + scope
    sort, _, name = scope.partition(":")
    if sort not in ("channel", "person", "site") or not name:
        raise InvalidInput(
            f"A note is for {EVERYWHERE}, channel:ID, person:ID or site:NAME, not {scope[:80]!r}."
        )
    return _KIND + hashlib.sha256(scope.encode()).hexdigest()[:32]


def _owner(scope: str) -> list[str]:
    return [scope.removeprefix("person:")] if scope.startswith("person:") else []


def _tidied(text: str) -> str:
    """One line with nothing invisible, so that a model reads only what its approver could."""
    text = "".join(
        char
        for char in " ".join(text.split())
        if unicodedata.category(char) not in ("Cc", "Cf", "Cs") or char in _JOINERS
    ).strip()
    if not text:
        raise InvalidInput("The note is empty. Say what to remember.")
    if len(text) > MAX_CHARACTERS:
        raise TooLarge(
            f"A note has at most {MAX_CHARACTERS} characters, and this has {len(text):,}. "
            "Shorten it, or make it two."
        )
    return text
