"""What an append adds to the index, by which conversations, decisions, runs and ratings are found.

The index is lists of *positions* under *terms*. A position is text that begins with a time, so
every list is in the order of time. All of it follows from the events and is written with them, so
an archive need not hold it, and it goes with its conversation. A position is stored as `place`.
"""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, get_args

from threadcrew.conversation import events as ev
from threadcrew.values import INTERNAL, Value

Status = Literal["working", "waiting", "verified", "completed", "failed", "stopped"]

TITLE_CHARACTERS = 200
SEARCHED_CHARACTERS = 20_000
SEARCHED_WORDS = 300
"""Of one message or answer: that many different words, from that many characters."""

_NAME_WORDS = 5
_EPOCH = datetime.fromtimestamp(0, UTC)
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Chinese characters.
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")


class Summary(Value):
    id: str
    owner: str
    """The id of the person who began it."""
    owner_name: str = ""
    title: str = ""
    """The beginning of its first message."""
    team: str
    """That of its latest run."""
    status: Status = "working"
    """How its latest run stands, or how it ended."""
    runs: int = 0
    tokens: int = 0
    usd: float | None = None
    unpriced_tokens: Annotated[int, INTERNAL] = 0
    """Those that `usd` leaves out."""
    is_private: Annotated[bool, INTERNAL] = True
    """In the console it is then for admins and those who took part."""
    seq: int
    created_at: datetime
    active_at: datetime


@dataclass
class Change:
    fields: dict[str, str | int] = field(default_factory=dict)
    """Set in the summary."""
    amounts: dict[str, float] = field(default_factory=dict)
    """Added to the summary's."""
    terms: set[str] = field(default_factory=set)
    """The conversation's own position goes under these."""
    dropped: set[str] = field(default_factory=set)
    """And comes off these."""
    entries: list[tuple[str, str]] = field(default_factory=list)
    """Terms, each with the position of something that happened in the conversation."""


def term(kind: str, value: str = "") -> str:
    """A hash, so that what people wrote is in no name of a key."""
    text = f"{kind}:{value}".encode(errors="replace")
    return hashlib.blake2b(text, digest_size=8).hexdigest()


def position(time: datetime, rest: str = "") -> str:
    return f"{max((time - _EPOCH) // timedelta(microseconds=1), 0):018d}:{rest}"


def read_position(text: str) -> tuple[datetime, str]:
    microseconds, _, rest = text.partition(":")
    return _EPOCH + timedelta(microseconds=int(microseconds)), rest


def words(text: str) -> list[str]:
    """The different words in order, without case or accents."""
    letters = unicodedata.normalize("NFKD", text[:SEARCHED_CHARACTERS]).casefold()
    plain = "".join(c for c in letters if not unicodedata.category(c).startswith("M"))
    return list(dict.fromkeys(_WORD.findall(plain)))[:SEARCHED_WORDS]


def change_from(id: str, events: Sequence[ev.Event], team: str) -> Change:
    """`team` is the one that was at work before these events."""
    change = Change()
    for event in events:
        match event:
            case ev.RunStarted():
                team = event.team.name
                _run_started(change, event)
            case ev.Message(role="user"):
                _person_spoke(change, event)
            case ev.TurnFinished(usage=usage):
                _add(change, "tokens", usage.tokens)
                _add(change, "usd", usage.usd)
                _add(change, "unpriced_tokens", usage.unpriced_tokens or None)
            case ev.ApprovalRequested() | ev.InputRequested():
                change.fields["status"] = "waiting"
            case ev.ApprovalSettled() | ev.InputGiven():
                _settled(change, id, event)
            case ev.RunFinished(receipt=spent):
                change.fields["status"] = event.outcome
                change.terms.update(term("word", word) for word in words(event.answer))
                facts = (team, event.outcome, spent.tokens, spent.usd, round(spent.seconds, 2))
                more = (spent.cached_tokens, spent.is_priced)
                # Where a visitor went straight to staff, no agent did any work.
                if spent.turns or spent.tokens or not event.called_staff:
                    _enter(change, [term("run")], id, event, *facts, *more)
            case ev.RunRated():
                rater, about = term("person", event.person_id), (event.team, event.model)
                _enter(change, [term("rating")], id, event, event.end, rater, event.rating, *about)
            case ev.HandoffRequested():
                change.terms.add(term("handoff"))
                change.dropped.discard(term("handoff"))
            case ev.HandoffMessage():
                change.terms.update(term("word", word) for word in words(event.text))
                change.terms.update(_naming("person", event.person_id, event.author))
            case ev.HandoffEnded():
                change.terms.discard(term("handoff"))
                change.dropped.add(term("handoff"))
            case _:
                pass
    if status := change.fields.get("status"):
        change.terms.add(term("status", str(status)))
        change.dropped |= {term("status", other) for other in get_args(Status) if other != status}
    return change


def _run_started(change: Change, event: ev.RunStarted) -> None:
    person = event.requester
    change.fields.update(team=event.team.name, status="working", runs=event.run)
    change.terms.add(term("team", event.team.name.casefold()))
    change.terms.update(_naming("person", person.id, person.name))
    if event.run == 1:
        change.fields["owner_name"] = person.name
        change.terms.update((term("all"), term("owner", person.id)))


def _person_spoke(change: Change, message: ev.Message) -> None:
    paths = " ".join(file.path for file in message.files)
    change.terms.update(term("word", word) for word in (*words(message.text), *words(paths)))
    change.terms.update(_naming("person", message.person_id, message.author))
    if term("all") in change.terms and "title" not in change.fields:
        title = " ".join(message.text[:SEARCHED_CHARACTERS].split()) or paths
        change.fields["title"] = title[:TITLE_CHARACTERS]
        if message.privacy == "public":
            change.fields["is_private"] = False
            change.terms.add(term("public"))
    if message.privacy == "private":
        change.fields["is_private"] = True
        change.terms.discard(term("public"))
        change.dropped.add(term("public"))


def _settled(change: Change, id: str, event: ev.ApprovalSettled | ev.InputGiven) -> None:
    change.fields["status"] = "working"
    change.terms.update(_naming("person", event.person_id, event.by))
    verdict = event.decision if isinstance(event, ev.ApprovalSettled) else event.choice
    if verdict in ("approve", "deny", "accept", "changes", "reject", "retry"):
        _enter(
            change, [term("decision"), *_naming("decider", event.person_id, event.by)], id, event
        )


def names_of(person_id: str, name: str) -> set[str]:
    """A person is found by their id, their whole name, or a word of it."""
    return {text.casefold() for text in (person_id, name, *name.split()[:_NAME_WORDS])}


def name_parts(sought: str) -> list[str]:
    """Someone is meant if each of these is among their `names_of`."""
    return sought.casefold().split()[:_NAME_WORDS]


def _naming(role: str, person_id: str | None, name: str) -> set[str]:
    return {term(role, text) for text in names_of(person_id, name)} if person_id else set()


def _enter(change: Change, terms: Iterable[str], id: str, event: ev.Event, *facts: Any) -> None:
    where = position(event.at, json.dumps([id, event.seq, *facts], separators=(",", ":")))
    change.entries += [(each, where) for each in terms]


def _add(change: Change, name: str, amount: float | None) -> None:
    if amount is not None:
        change.amounts[name] = change.amounts.get(name, 0) + amount
