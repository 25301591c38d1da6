"""Ratings: the list, and the share of good ones by team and model."""

from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query

from threadcrew.conversation import events as ev
from threadcrew.conversation.fold import fold
from threadcrew.crew.catalogue import Catalogue, StandingRating
from threadcrew.memory import notes
from threadcrew.store.index import Summary
from threadcrew.store.interface import Store
from threadcrew.text import clip
from threadcrew.values import Value
from threadcrew_web.access import Caller
from threadcrew_web.console.overview import MAX_DAYS

PAGE = 50
_ANSWER_CHARACTERS = 400


class Share(Value):
    team: str
    model: str
    good: int = 0
    bad: int = 0


class Listed(Value):
    conversation: Summary
    event: ev.RunRated
    answer: str
    scope: str | None
    """Where a note from it would apply. None for a private thread, which has its channel's."""


class Ratings(Value):
    shares: list[Share]
    ratings: list[Listed]
    next: str | None
    longest_note: int = notes.MAX_CHARACTERS


def add_routes(routes: APIRouter, catalogue: Catalogue, store: Store) -> None:
    @routes.get("/ratings")
    async def list_ratings(
        caller: Caller,
        days: Annotated[int, Query(ge=1, le=MAX_DAYS)] = 30,
        rating: ev.Rating | None = None,
        team: str | None = None,
        cursor: Annotated[int, Query(ge=0)] = 0,
    ) -> Ratings:
        """The shares cover the whole period. `cursor` is how many of the list to pass over."""
        counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        theirs, page, matching = catalogue.read_by(caller), [], 0
        async for each in catalogue.ratings(datetime.now(UTC) - timedelta(days=days)):
            counts[each.team, each.model][each.rating] += 1
            is_sought = rating in (None, each.rating) and team in (None, each.team)
            if is_sought and (caller.admin or await theirs.summary(each.conversation)):
                page += [each] if cursor <= matching < cursor + PAGE else []
                matching += 1
        return Ratings(
            shares=[Share(team=of[0], model=of[1], **counts[of]) for of in sorted(counts)],
            ratings=list(filter(None, [await _listed(store, each) for each in page])),
            next=str(cursor + PAGE) if matching > cursor + PAGE else None,
        )


async def _listed(store: Store, rating: StandingRating) -> Listed | None:
    """None if the conversation has just been deleted."""
    id = rating.conversation
    events = [it for seq in (1, rating.end, rating.seq) for it in await store.read(id, seq - 1, 1)]
    match events, await store.summaries([id]):
        case [ev.RunStarted() as first, ev.RunFinished() as end, ev.RunRated() as event], [summary]:
            answer = clip(end.answer or end.reason, _ANSWER_CHARACTERS)
            scope = None if first.requester.in_private_thread else fold([first]).scope
            return Listed(conversation=summary, event=event, answer=answer, scope=scope)
        case _:
            return None
