"""Who is told what happens in a conversation: a chat channel, or an outgoing webhook.

A follower is a record with a cursor into the log. Any event beyond the cursor makes it due, and a
bot or the webhooks' sender then catches it up.
"""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from threadcrew.conversation.state import State
from threadcrew.settings.types import ChannelId
from threadcrew.store.codec import encode
from threadcrew.store.records import Record, Records, keep
from threadcrew.values import Value


class Destination(Value):
    channel: ChannelId
    thread: str | None = Field(default=None, description="By default a new one is begun.")
    shows: Literal["everything", "results", "approvals"] = "everything"
    """`results` folds the discussion away. `approvals` posts only what a person must decide."""


class ChannelFollower(Value):
    """What a channel's record starts from. Its bot adds what it has posted."""

    destination: Destination


class WebhookFollower(Value):
    """What an outgoing webhook knows at its cursor."""

    team: str = ""
    requester: str = ""
    failures: int = 0
    """Of the event after the cursor."""


def results_to(channel: str | None) -> ChannelFollower | None:
    """Where a clock's or a program's run is shown, if it has a channel."""
    if not channel:
        return None
    return ChannelFollower(destination=Destination(channel=channel, shows="results"))


def channel_kind(platform: str) -> str:
    return f"{platform}.follower"


def staff_kind(platform: str) -> str:
    return f"{platform}.handoff"


def webhook_kind(name: str) -> str:
    return f"webhook.{name}"


async def add_staff_follower(records: Records, id: str, state: State, channel: str) -> None:
    """It is shown hand-offs only. The same channel may follow the cards with another record."""
    value = encode(ChannelFollower(destination=Destination(channel=channel)))
    kind = staff_kind(channel.partition(":")[0])
    await keep(records, Record(kind=kind, name=id, value=value, conversation=id, cursor=state.seq))


async def add_followers(
    records: Records,
    id: str,
    state: State,
    channel: ChannelFollower | None,
    webhooks: Iterable[str],
) -> None:
    """A channel is shown the whole log, and a webhook what comes next. None is added twice."""

    async def add(kind: str, follower: Value, cursor: int) -> None:
        value = encode(follower)
        await keep(records, Record(kind=kind, name=id, value=value, conversation=id, cursor=cursor))

    if channel:
        await add(channel_kind(channel.destination.channel.partition(":")[0]), channel, 0)
    run = state.run
    known = {"team": run.team.name, "requester": run.requester.id} if run else {}
    for name in webhooks:
        await add(webhook_kind(name), WebhookFollower(**known), state.seq)
