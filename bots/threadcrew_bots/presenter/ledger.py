"""What has been posted for a conversation. These classes are the stored format."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from threadcrew.errors import NotAllowed
from threadcrew.inbound.followers import ChannelFollower, channel_kind
from threadcrew.store.codec import decode
from threadcrew.store.records import Records
from threadcrew.values import Value
from threadcrew_bots.incoming import Origin
from threadcrew_bots.outgoing import Place, Post
from threadcrew_bots.platform import Act

PROGRESS = ".progress"
"""Ends the key of a message that moves down the thread, and leaves none behind."""


class Posted(Value):
    message: str | None = None
    refusal: str | None = None
    digest: str = ""
    transient: bool = False

    @classmethod
    def of(cls, post: Post, message: str | None, refusal: str | None = None) -> "Posted":
        return cls(message=message, refusal=refusal, digest=digest(post), transient=post.transient)


class Intent(Value):
    """Written before a post is sent. Found later, it means that nobody knows if it arrived."""

    post: Post
    place: Place
    at: datetime


class Ledger(ChannelFollower):
    place: Place | None = None
    """Where posts go, once there is such a place."""
    root: str | None = None
    """The message that the thread is to be opened under."""
    asker: Origin | None = None
    """Who is told if nothing can be posted."""
    finished: int = 0
    """The `seq` that ends the last run which stands in the thread whole."""
    posted: dict[str, Posted] = {}
    """The posts of the run after that."""
    intent: Intent | None = None
    failures: int = 0
    lost_tries: int = 0
    """Tries at the next post that came to nothing, though the platform answered afterwards."""


async def ledger_shown_in(place: Place, records: Records, platform: str, id: str) -> Ledger:
    """Whoever acts in that place can therefore read the conversation."""
    follower = await records.get(channel_kind(platform), id)
    ledger = follower and decode(Ledger, follower.value)
    if not (ledger and ledger.place and ledger.place.channel == place.channel):
        raise NotAllowed("It belongs to another channel.")
    return ledger


@dataclass(frozen=True)
class Change:
    act: Act
    post: Post
    message: str = ""
    holds_up_others: bool = False

    @property
    def is_urgent(self) -> bool:
        return self.holds_up_others or not self.post.transient


def next_change(wanted: Sequence[Post], posted: dict[str, Posted]) -> Change | None:
    """New cards and results come first, in order, and progress comes last."""
    sends, edits = [], []
    for post in wanted:
        was = posted.get(post.key)
        if was is None or (was.refusal and was.transient and not post.transient):
            sends.append(Change("upload" if post.uploads else "send", post))
        elif was.message and not post.uploads and was.digest != digest(post):
            edits.append(Change("edit", post, was.message))
    if len(sends) > 1 and sends[0].post.plan:  # It will stay, so it must keep its place.
        return replace(sends[0], holds_up_others=True)
    keys = {post.key for post in wanted}
    removals = [
        Change("remove", Post(key=key), was.message)
        for key, was in posted.items()
        if was.message and (was.transient or key.endswith(PROGRESS)) and key not in keys
    ]
    return min([*sends, *edits, *removals], key=lambda change: not change.is_urgent, default=None)


def digest(post: Post) -> str:
    """A plan says what the text does. Without it, a post that 0.1.0 made keeps its digest."""
    return hashlib.sha256(post.model_dump_json(exclude={"plan"}).encode()).hexdigest()[:16]
