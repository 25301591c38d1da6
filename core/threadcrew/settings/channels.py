"""How the bots behave in a channel, on any platform. docs/bots.md lists these."""

from pydantic import BaseModel, Field

from threadcrew.settings.types import Amount
from threadcrew.values import Value


class Channel(Value):
    team: str | None = None
    quiet: bool | None = None
    crew_channel: bool = False
    """The bot chats in the channel itself, with everyone, and needs no mention."""
    afresh_after: Amount = Field(default=3600, le=365 * 86400)
    """Seconds of silence after which a crew channel starts a new conversation."""


class ChannelSettings(BaseModel):
    quiet: bool = False
    channels: dict[str, Channel] = {}

    def channel(self, id: str) -> Channel:
        """`id` is such as `slack:C024BE91L`. A variable's name does not keep its letter case."""
        found = (each for name, each in self.channels.items() if name.lower() == id.lower())
        return next(found, Channel())
