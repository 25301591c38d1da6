"""Which conversation goes on in which thread."""

from datetime import UTC, datetime

from threadcrew.store.codec import decode, encode
from threadcrew.store.records import Record, Records, overwrite
from threadcrew.values import Value
from threadcrew_bots.outgoing import Place


class Tie(Value):
    place: Place
    conversation: str
    heard_at: datetime
    handoff: int = 0
    """In a staff thread, the `seq` of its request."""


class Threads:
    def __init__(self, records: Records, platform: str, *, of_staff: bool = False) -> None:
        """Staff threads are kept apart, so that talk in one is never taken for a request."""
        self._records = records
        self._kind = f"{platform}.{'staff-thread' if of_staff else 'thread'}"

    async def tie(self, place: Place, conversation: str, handoff: int = 0) -> None:
        now = datetime.now(UTC)
        tie = Tie(place=place, conversation=conversation, heard_at=now, handoff=handoff)
        value = encode(tie)
        record = Record(kind=self._kind, name=name(place), value=value, conversation=conversation)
        await overwrite(self._records, record)

    async def untie(self, place: Place) -> None:
        await self._records.delete(self._kind, name(place))

    async def find(self, place: Place) -> Tie | None:
        record = await self._records.get(self._kind, name(place))
        return decode(Tie, record.value) if record else None

    async def all(self) -> list[Tie]:
        records = await self._records.of_kind(self._kind)
        return [decode(Tie, record.value) for record in records]


def name(place: Place) -> str:
    return f"{place.channel}/{place.thread or ''}"


def typed_in(platform: str, channel: str) -> str:
    """How the key of a message starts if it was typed there, and so needs no repeating."""
    return f"{platform}:message:{channel}:"
