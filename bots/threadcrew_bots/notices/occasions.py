"""Who is to be told what, given a conversation's events. It makes no calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from threadcrew.conversation import events as ev
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team

LONG = timedelta(minutes=2)
"""Since the person who asked last wrote or clicked. Until then they are taken to be watching."""
STALE = timedelta(days=1)
"""A run that ended longer ago is no news."""

Request = ev.ApprovalRequested | ev.InputRequested
TurningPoint = Request | ev.ApprovalSettled | ev.InputGiven | ev.RunFinished

_ENDED = {"failed": "has failed", "stopped": "was stopped"}
_NEEDED = {"sign_off": "sign-off", "interrupted": "decision"}


@dataclass(frozen=True)
class Occasion:
    event: Request | ev.RunFinished
    run: ev.RunStarted
    at: datetime
    """Nobody is told before then."""
    is_for_approvers: bool = False
    """Otherwise it is for the person who asked."""

    @property
    def news(self) -> str:
        """Only fixed words: nothing that a model wrote, and nothing of the task."""
        if isinstance(self.event, ev.RunFinished):
            return _ENDED.get(self.event.outcome, "is done")
        return f"waits for your {what_it_needs(self.event)}"


def occasions(events: Sequence[ev.Event], now: datetime) -> Iterator[Occasion]:
    """Those that still hold. `events` begin with a run's start, and go to the log's end."""
    starts = {event.run: event for event in events if isinstance(event, ev.RunStarted)}
    latest = {event.run: event for event in events if isinstance(event, TurningPoint)}
    last_acted = {_actor(event): event.at for event in events}
    for number, event in latest.items():
        run = starts[number]
        looks_away_at = last_acted[run.requester.id] + LONG
        if isinstance(event, ev.RunFinished):
            is_their_doing = event.outcome == "stopped" and event.reason.startswith(
                f"{run.requester.name} "
            )
            if looks_away_at <= event.at and now - event.at < STALE and not is_their_doing:
                yield Occasion(event, run, event.at)
        elif isinstance(event, Request) and not (event.expires_at and event.expires_at <= now):
            if _is_a_decision(event):
                yield Occasion(event, run, event.at, is_for_approvers=True)
            if waits_for(run.requester, event, run.team, run.requester):
                yield Occasion(event, run, looks_away_at)


def waits_for(person: Person, request: Request, team: Team, requester: Person) -> bool:
    """Whether it is up to that person, which is more than that they would be allowed."""
    rules, is_requester = team.approvers, person.id == requester.id
    if not _is_a_decision(request):
        return is_requester
    is_meant = is_requester or bool(rules.people or rules.groups)
    return is_meant and rules.refusal(person, requester) is None


def what_it_needs(request: Request) -> str:
    if isinstance(request, ev.ApprovalRequested):
        return "approval"
    return _NEEDED.get(request.kind, "answer")


def _is_a_decision(request: Request) -> bool:
    return what_it_needs(request) != "answer"


def _actor(event: ev.Event) -> str | None:
    if isinstance(event, ev.RunStarted):
        return event.requester.id
    return getattr(event, "person_id", None)
