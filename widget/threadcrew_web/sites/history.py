"""A visitor's past conversations. Only ids are kept here, so a deleted one leaves no title."""

import hashlib
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from threadcrew.conversation.events import Message
from threadcrew.errors import NotFound
from threadcrew.store.codec import decode, encode
from threadcrew.store.interface import Store
from threadcrew.store.records import Conflict, Record, Records
from threadcrew.teams.people import Person
from threadcrew.values import Value
from threadcrew_web.sites.visitors import TOKEN_LIFETIME, is_signed_in

MAX_LISTED = 50
MAX_TITLE_CHARACTERS = 120
USER_LIFETIME = timedelta(days=400)

_KIND = "web.history"


class Past(Value):
    id: str
    title: str
    team: str
    at: datetime


def pseudonym(id: str) -> str:
    return hashlib.sha256(id.encode()).hexdigest()[:32]


async def remember(records: Records, visitor: Person, conversation: str) -> None:
    """Puts it first in the visitor's list."""
    lifetime = USER_LIFETIME if is_signed_in(visitor) else TOKEN_LIFETIME
    while True:
        record = await _record(records, visitor)
        ids = list(dict.fromkeys([conversation, *decode(list[str], record.value)]))[:MAX_LISTED]
        changes = {"value": encode(ids), "expires_at": datetime.now(UTC) + lifetime}
        with suppress(Conflict):
            await records.put(record.model_copy(update=changes))
            return


async def past_conversations(store: Store, visitor: Person) -> list[Past]:
    listed = []
    for id in decode(list[str], (await _record(store.records, visitor)).value):
        with suppress(NotFound):
            team = (await store.conversation(id)).team
            match await store.read(id, after=1, limit=1):
                case [Message(text=text, files=files, at=at)]:
                    title = " ".join(text.split()) or ", ".join(file.path for file in files)
                    listed.append(Past(id=id, title=title[:MAX_TITLE_CHARACTERS], team=team, at=at))
                case _:
                    pass
    return listed


async def _record(records: Records, visitor: Person) -> Record:
    name = pseudonym(visitor.id)
    stored = await records.get(_KIND, name)
    return stored or Record(kind=_KIND, name=name, value="[]")
