"""Looks across conversations: lists and searches them, their decisions, runs and ratings."""

import json
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import product
from typing import Any, get_args

from threadcrew.conversation.events import (
    ApprovalRequested,
    ApprovalSettled,
    InputGiven,
    InputRequested,
    Outcome,
    Rating,
)
from threadcrew.errors import InvalidInput, NotFound
from threadcrew.store.index import Status, Summary, name_parts, position, read_position, term, words
from threadcrew.store.interface import Store
from threadcrew.teams.people import Person
from threadcrew.text import suggestion
from threadcrew.values import Value

MAX_PAGE = 200
MAX_SEARCH_WORDS = 20
_END = "~"  # After every position, as a position begins with a digit.
_CURSOR = re.compile(r"0[0-9]{17}:")
_ENTRIES_AT_ONCE = 2000
_LOOK_BACK = 4
_NAME_PARTS = 2


class Page(Value):
    conversations: tuple[Summary, ...]
    next: str | None
    """The `cursor` of the page after this one, if there is one."""


class Decision(Value):
    """An approval, a denial or an answer to a sign-off, with what it was about."""

    position: str
    conversation: Summary
    request: ApprovalRequested | InputRequested
    answer: ApprovalSettled | InputGiven


@dataclass(frozen=True)
class FinishedRun:
    at: datetime
    team: str
    outcome: Outcome
    tokens: int
    usd: float | None
    seconds: float
    cached_tokens: int = 0
    is_priced: bool | None = None
    """None for a run that release 0.1.0 recorded."""
    is_rated_bad: bool = False
    """By anyone, whatever others thought of it."""

    @property
    def lacks_a_price(self) -> bool:
        return self.is_priced is False or (self.usd is None and self.tokens > 0)


@dataclass(frozen=True)
class StandingRating:
    """A person's latest rating of a run. `seq` is that of its event, and `end` the run's last."""

    at: datetime
    conversation: str
    seq: int
    end: int
    rating: Rating
    team: str
    model: str


@dataclass(frozen=True)
class Catalogue:
    store: Store
    reader: Person | None = None
    """Conversations and decisions that are private to others are left out for them."""

    def read_by(self, person: Person) -> "Catalogue":
        return replace(self, reader=None if person.admin else person)

    async def summary(self, id: str) -> Summary | None:
        """None alike if it does not exist and if it is not the reader's to see."""
        for found in await self.store.summaries([id]):
            if self.reader is None or not found.is_private:
                return found
            with suppress(NotFound):
                if self.reader.ids.intersection((await self.store.inventory(id)).people):
                    return found
        return None

    async def conversations(
        self,
        *,
        owner: str | None = None,
        person: str | None = None,
        team: str | None = None,
        status: Status | None = None,
        text: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        cursor: str | None = None,
        limit: int = 50,
    ) -> Page:
        """Those that meet every condition, the latest begun first.

        `owner` is the id of whoever began it, and `person` the id or name of anyone who took
        part. `status` is that of its latest run. Each word of `text` must be in a person's
        message or a run's answer, but for such a name at its start or its end. It was begun at
        or after `since`, and before `until`.
        """
        if status and status not in get_args(Status):
            raise InvalidInput(f"{status!r} is no status. {suggestion(status, get_args(Status))}")
        if len(sought := words(text or "")) > MAX_SEARCH_WORDS:
            raise InvalidInput(f"Search for at most {MAX_SEARCH_WORDS} words.")
        if text and text.strip() and not sought:
            return Page(conversations=(), next=None)
        terms = [term("owner", owner)] if owner is not None else []
        terms += _naming("person", person)
        named = {"team": team, "status": status}
        terms += [term(kind, name.strip().casefold()) for kind, name in named.items() if name]
        readings = [terms or [term("all")]]
        if text and sought:
            readings = [[*reading, *terms] for reading in _readings(text)]
        found, following = await self._page(readings, since, until, cursor, limit)
        summaries = await self.store.summaries(found)
        if self.reader:  # The index also lists a person under their name, which anyone may take.
            summaries = [it for it in summaries if not it.is_private or await self.summary(it.id)]
        return Page(conversations=tuple(summaries), next=following)

    async def with_staff(self, cursor: str | None, limit: int) -> Page:
        """Those whose hand-off is open, the latest begun first."""
        found, following = await self._page([[term("handoff")]], None, None, cursor, limit)
        readable = [await self.summary(id) for id in found]
        return Page(conversations=tuple(filter(None, readable)), next=following)

    async def decisions(
        self, *, person: str | None = None, before: str | None = None
    ) -> AsyncIterator[Decision]:
        """The latest first. `person` is the id or name of whoever decided."""
        sought = _naming("decider", person) or [term("decision")]
        async for place in self._positions(sought, "", before or _END, MAX_PAGE):
            if decision := await self._decision(place):
                yield decision

    async def finished_runs(self, since: datetime) -> AsyncIterator[FinishedRun]:
        """The latest first."""
        ratings = self.ratings(since)  # No rating is older than its run.
        bad = {(it.conversation, it.end) async for it in ratings if it.rating == "bad"}
        async for at, (id, seq, *facts) in self._entries("run", since):
            yield replace(FinishedRun(at, *facts), is_rated_bad=(id, seq) in bad)

    async def ratings(self, since: datetime) -> AsyncIterator[StandingRating]:
        """The latest first, without those that their authors have since replaced."""
        seen = set()
        async for at, (id, seq, end, rater, *facts) in self._entries("rating", since):
            if (id, end, rater) not in seen:
                seen.add((id, end, rater))
                yield StandingRating(at, id, seq, end, *facts)

    async def _entries(self, kind: str, since: datetime) -> AsyncIterator[tuple[datetime, Any]]:
        async for place in self._positions([term(kind)], position(since), _END, _ENTRIES_AT_ONCE):
            at, entry = read_position(place)
            yield at, json.loads(entry)

    async def _positions(
        self, sought: Sequence[str], since: str, before: str, at_once: int
    ) -> AsyncIterator[str]:
        while positions := await self.store.positions(sought, since, before, at_once):
            for place in positions:
                yield place
            before = positions[-1]

    async def _page(
        self,
        readings: Sequence[Sequence[str]],
        since: datetime | None,
        until: datetime | None,
        cursor: str | None,
        limit: int,
    ) -> tuple[list[str], str | None]:
        if not 1 <= limit <= MAX_PAGE:
            raise InvalidInput(f"A page holds 1 to {MAX_PAGE} items, not {limit}.")
        before, found = min(checked_cursor(cursor) or _END, _bound(until) or _END), set[str]()
        for terms, view in product(readings, self._views()):
            found.update(
                await self.store.positions([*terms, *view], _bound(since), before, limit + 1)
            )
        positions = sorted(found, reverse=True)
        following = positions[limit - 1] if len(positions) > limit else None
        return [read_position(each)[1] for each in positions[:limit]], following

    def _views(self) -> list[list[str]]:
        """Asked of the index, since a page with gaps would tell that a private one matches."""
        if self.reader is None:
            return [[]]
        return [[term("public")], *([term("person", id.casefold())] for id in self.reader.ids)]

    async def _decision(self, place: str) -> Decision | None:
        """None if it is hidden or just deleted, or was an agent's own question."""
        id, seq = json.loads(read_position(place)[1])
        summary, reach = await self.summary(id), _LOOK_BACK
        while summary and (
            events := await self.store.read(id, max(seq - reach, 0), min(reach, seq))
        ):
            # One request waits at a time, so the answer is to the last one before it.
            requests = [e for e in events if isinstance(e, ApprovalRequested | InputRequested)]
            if requests and isinstance(answer := events[-1], ApprovalSettled | InputGiven):
                if getattr(request := requests[-1], "kind", None) in ("question", "speaker"):
                    break
                return Decision(
                    position=place, conversation=summary, request=request, answer=answer
                )
            if reach >= seq:
                break
            reach *= 8
        return None


def _naming(role: str, name: str | None) -> list[str]:
    return [term(role, part) for part in name_parts(name or "")]


def _readings(text: str) -> set[tuple[str, ...]]:
    """As words, as a name, and as a short name before or after words."""
    parts = text.split()
    splits = [([], parts), (parts, [])]
    for size in range(1, min(len(parts), _NAME_PARTS + 1)):
        splits += [(parts[:size], parts[size:]), (parts[-size:], parts[:-size])]
    return {
        (*_naming("person", " ".join(name)), *(term("word", it) for it in words(" ".join(rest))))
        for name, rest in splits
    }


def checked_cursor(cursor: str | None) -> str | None:
    if cursor and not (_CURSOR.match(cursor) and cursor.isprintable()):
        raise InvalidInput("That is no cursor. Pass the `next` of the page before.")
    return cursor or None


def _bound(time: datetime | None) -> str:
    """A time with no zone is in UTC."""
    return position(time.replace(tzinfo=time.tzinfo or UTC)) if time else ""
