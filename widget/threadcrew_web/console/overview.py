"""The views across conversations: the list, the inbox and usage."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query

from threadcrew.conversation.events import ApprovalRequested, InputRequested
from threadcrew.crew.catalogue import Catalogue, Page
from threadcrew.engine.log import Log
from threadcrew.store.index import Status, Summary
from threadcrew.teams.people import Person
from threadcrew.text import clip
from threadcrew.values import Value
from threadcrew_web.access import Caller
from threadcrew_web.console.access import Barred, barred_from

INBOX_PAGE = 20
MAX_DAYS = 366
_TASK_CHARACTERS = 400


class Search(Value):
    text: str | None = None
    person: str | None = None
    team: str | None = None
    status: Status | None = None
    since: datetime | None = None
    until: datetime | None = None
    cursor: str | None = None
    limit: int = 50


class Waiting(Value):
    conversation: Summary
    task: str
    request: ApprovalRequested | InputRequested
    barred: Barred | None


class Inbox(Value):
    waiting: list[Waiting]
    next: str | None


class Tally(Value):
    day: date
    team: str
    outcome: str
    """A run that went well by its own account is `rated bad` if anyone said so."""
    runs: int
    tokens: int
    cached_tokens: int
    usd: float
    unpriced_runs: int
    """Those of which `usd` holds only a part of the cost, or none."""
    seconds: float


class Usage(Value):
    days: list[date]
    tallies: list[Tally]


def add_routes(routes: APIRouter, catalogue: Catalogue, log: Log) -> None:
    @routes.get("/search")
    async def list_conversations(caller: Caller, sought: Annotated[Search, Query()]) -> Page:
        return await catalogue.read_by(caller).conversations(**dict(sought))

    @routes.get("/inbox")
    async def read_inbox(caller: Caller, cursor: str | None = None) -> Inbox:
        theirs = catalogue.read_by(caller)
        page = await theirs.conversations(status="waiting", cursor=cursor, limit=INBOX_PAGE)
        found = [await _waiting_in(log, each, caller) for each in page.conversations]
        return Inbox(waiting=list(filter(None, found)), next=page.next)

    @routes.get("/usage")
    async def read_usage(
        days: Annotated[int, Query(ge=1, le=MAX_DAYS)] = 30, zone: str = "UTC"
    ) -> Usage:
        return await _usage(catalogue, days, _zone(zone))


async def _waiting_in(log: Log, conversation: Summary, reader: Person) -> Waiting | None:
    """None if it has been settled or deleted since it was listed."""
    run = await log.current_run(conversation.id)
    if not (run and (request := run.awaiting)):
        return None
    task = clip(run.task.text if run.task else "", _TASK_CHARACTERS)
    return Waiting(
        conversation=conversation, task=task, request=request, barred=barred_from(run, reader)
    )


async def _usage(catalogue: Catalogue, length: int, zone: tzinfo) -> Usage:
    today = datetime.now(zone).date()
    days = [today - timedelta(days=back) for back in reversed(range(length))]
    sums: dict[tuple[date, str, str], Counter[str]] = defaultdict(Counter)
    async for run in catalogue.finished_runs(datetime.combine(days[0], time(), zone)):
        spent = {"runs": 1, "tokens": run.tokens, "usd": run.usd or 0, "seconds": run.seconds}
        spent |= {"cached_tokens": run.cached_tokens, "unpriced_runs": int(run.lacks_a_price)}
        is_disputed = run.is_rated_bad and run.outcome in ("verified", "completed")
        outcome = "rated bad" if is_disputed else run.outcome
        sums[run.at.astimezone(zone).date(), run.team, outcome].update(spent)
    tallies = [
        Tally(day=day, team=team, outcome=outcome, **spent)
        for (day, team, outcome), spent in sums.items()
    ]
    return Usage(days=days, tallies=tallies)


def _zone(name: str) -> tzinfo:
    """A browser that hides its zone names one that does not exist."""
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return UTC
