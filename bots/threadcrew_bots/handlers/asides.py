"""Tells people talking to each other from people talking to the team."""

import re
from datetime import datetime, timedelta

from threadcrew.store.codec import decode, encode
from threadcrew.store.records import Record, Records, overwrite
from threadcrew.values import Value
from threadcrew_bots.incoming import Arrival

LASTS = timedelta(minutes=10)
"""How long after one named the other people still count as talking to each other."""

_EMOJI = re.compile(r":[\w+-]+:")
_PRAISE = re.compile(
    "amazing|awesome|brilliant|cheers|cool|excellent|great|lovely|nice|perfect|thanks?|thx|ty|wow"
)
_PADDING = re.compile("a|good|it|job|looks|lot|much|ok|okay|so|that|this|very|works?|you")


class Aside(Value):
    people: tuple[str, ...]
    since: datetime
    last_at: datetime

    def goes_on_in(self, arrival: Arrival) -> bool:
        return arrival.origin.user in self.people and arrival.at - self.last_at < LASTS


class Asides:
    """Only who talked and when is kept. If the team is asked later, it reads the thread."""

    def __init__(self, records: Records, platform: str) -> None:
        self._records, self._kind = records, f"{platform}.aside"

    async def find(self, conversation: str) -> Aside | None:
        record = await self._records.get(self._kind, conversation)
        return decode(Aside, record.value) if record else None

    async def add(self, conversation: str, arrival: Arrival, earlier: Aside | None) -> None:
        talking = earlier.people if earlier and earlier.goes_on_in(arrival) else ()
        aside = Aside(
            people=tuple({*talking, arrival.origin.user, *arrival.mentions}),
            since=earlier.since if earlier else arrival.at,
            last_at=arrival.at,
        )
        value = encode(aside)
        record = Record(kind=self._kind, name=conversation, value=value, conversation=conversation)
        await overwrite(self._records, record)

    async def end(self, conversation: str) -> None:
        await self._records.delete(self._kind, conversation)


def is_a_pleasantry(arrival: Arrival) -> bool:
    if arrival.attachments or (arrival.quoted and not arrival.text.strip()):
        return False
    words = re.findall(r"\w+", _EMOJI.sub("", arrival.text).casefold())
    telling = [word for word in words if not _PADDING.fullmatch(word)]
    # "A" or "ok" alone may well answer the team's last words.
    return all(map(_PRAISE.fullmatch, telling)) and bool(telling or not words)
