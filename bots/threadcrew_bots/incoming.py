"""What people do, in no platform's terms."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field

from threadcrew.values import INTERNAL, Value, WholeText
from threadcrew_bots.outgoing import Place


class Origin(Value):
    """Who did something, and where."""

    user: str
    place: Place
    details: dict[str, WholeText] = Field(default_factory=dict, repr=False)
    """The platform's own notes, such as the user's roles or a short-lived way to answer."""
    is_overheard: bool = False
    """The platform cannot answer this in private, so others will read a whisper."""


class Attachment(Value):
    name: WholeText
    size: int
    """0 where it is not known yet."""
    handle: WholeText = Field(repr=False)
    """Whatever the platform needs to download it."""
    is_long_paste: bool = False
    """The platform turned a long paste into this file."""
    is_speech: bool = False
    """The sender recorded it, in place of typing."""
    is_quoted: bool = False
    """It belongs to a message that the sender replied to, forwarded or linked to."""


class Arrival(Value):
    """A message, a command or a filled-in request. It is stored until it has been dealt with."""

    id: str
    """The same for every delivery, and unique in its channel. For a message, its id."""
    origin: Origin
    text: WholeText
    is_message: bool = True
    """It stands in the channel for all to read. A command does not, so the bot repeats it."""
    addressed: bool = True
    """It is meant for the bot: a command, a mention, a direct message or a reply to it."""
    mentions: tuple[str, ...] = ()
    """Whoever else it names: users, roles or the whole channel."""
    has_bare_ids: Annotated[bool, INTERNAL] = False
    """A mention in `text` stands as an id, since its name could not be had."""
    attachments: tuple[Attachment, ...] = ()
    quoted: WholeText = ""
    """Other people's words that it forwards, replies to or was invoked on."""
    team: WholeText | None = None
    under: str | None = None
    """The message to open a thread under, if that is not this one."""
    in_place: bool = False
    """There are no threads here, so the bot chats as it does in a crew channel."""
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def root(self) -> str | None:
        """The message that its thread has, or would have, at its top."""
        return self.origin.place.thread or self.under or (self.id if self.is_message else None)


class Remark(Value):
    """An earlier message in a thread."""

    id: str
    author: WholeText
    text: WholeText
    attachments: tuple[Attachment, ...] = ()


class Click(Value):
    origin: Origin
    value: str
    """That of the button, or of the form."""
    fields: dict[str, WholeText] | None = None
    """What a form's boxes held."""
