"""A conversation may be shown in a chat channel, wherever it began. A bot does the showing."""

from typing import Literal

from pydantic import Field, ValidationError

from threadcrew.errors import InvalidInput
from threadcrew.settings.types import ChannelId
from threadcrew.store.records import Record
from threadcrew.values import Value


class Destination(Value):
    channel: ChannelId
    thread: str | None = Field(default=None, description="By default a new one is begun.")
    shows: Literal["everything", "results", "approvals"] = "everything"
    """`results` folds the discussion away. `approvals` posts only what a person must decide."""


class Showing(Value):
    """What a follower's record starts from. Its bot adds what it has posted."""

    destination: Destination


def results_to(channel: str | None) -> Destination | None:
    """Where a clock's or a program's run is shown, if it has a channel."""
    return Destination(channel=channel, shows="results") if channel else None


def checked_channel(channel: str | None) -> str | None:
    try:
        return None if channel is None else Destination(channel=channel).channel
    except ValidationError:
        raise InvalidInput(
            "Write a channel as its platform and its ID, such as slack:C024BE91L."
        ) from None


def follower_kind(platform: str) -> str:
    return f"{platform}.follower"


def follower(conversation: str, destination: Destination) -> Record:
    return Record(
        kind=follower_kind(destination.channel.partition(":")[0]),
        name=conversation,
        value=Showing(destination=destination).model_dump_json(),
        conversation=conversation,
        cursor=0,
    )
