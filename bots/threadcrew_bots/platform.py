"""What the bot needs from a chat platform."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from threadcrew.teams.people import Person
from threadcrew_bots.failures import Refused
from threadcrew_bots.incoming import Attachment, Origin, Remark
from threadcrew_bots.outgoing import Place, Post

Act = Literal["send", "upload", "edit", "remove"]


@dataclass(frozen=True)
class Rate:
    """At most `count` calls in any `seconds`, for all who name the same bucket."""

    bucket: str
    count: int
    seconds: float


class Platform(ABC):
    """Every coroutine may raise the errors in `failures.py`. None of them retries a post.

    A member that a later release adds has a default, so that every subclass keeps working.
    """

    name: str
    """In lower case. It starts the ids of people and channels, as in `slack:U024BE7LH`."""
    command: str
    """The slash command, for the help."""
    max_upload_bytes: int
    """For the files of one post together."""
    max_field_characters: int
    max_fields: int
    draws_tables: bool = False
    """Whether a post may hold a Markdown table that `fits`. Otherwise it comes as aligned text."""

    # Out

    @abstractmethod
    def fits(self, text: str) -> bool:
        """Whether one message holds this Markdown, beside the longest author and footer."""

    @abstractmethod
    def rates(self, act: Act, place: Place) -> Sequence[Rate]:
        """The narrowest first, which is the one that a RateLimited pauses."""

    @abstractmethod
    async def send(self, place: Place, post: Post, tag: str, files: Mapping[str, bytes]) -> str:
        """Returns the message's id. `tag` is 24 characters, the same at every try for this post."""

    @abstractmethod
    async def find(self, place: Place, post: Post, tag: str, since: datetime) -> str | None:
        """The id of the message, if a `send` begun at that time made one after all."""

    @abstractmethod
    async def edit(self, place: Place, message: str, post: Post) -> None: ...

    @abstractmethod
    async def remove(self, place: Place, message: str) -> None: ...

    @abstractmethod
    async def open_thread(self, channel: str, root: str, title: str) -> Place:
        """Under that message. It may be asked twice. With no thread to be had, the channel."""

    @abstractmethod
    async def whisper(self, to: Origin, text: str) -> None:
        """Shows Markdown to that person alone, or as nearly so as the platform can."""

    async def whisper_file(self, to: Origin, name: str, content: bytes) -> None:
        """Gives that person alone a file of text. After a Refused, its text is whispered."""
        raise Refused("Files cannot be sent in private here.")

    def link(self, place: Place) -> str | None:
        """The web address of that thread or channel, if it has one."""
        return None

    # Notices

    async def direct(self, user: str) -> Place | None:
        """Where `send` reaches that user alone. With no such place, nobody gets notices."""
        return None

    async def can_read(self, user: str, place: Place) -> bool:
        """Whether they may use the bot and see that place. Only then is an approver told of it."""
        return False

    async def members(self, group: str) -> Sequence[str]:
        """The users in it, for a team whose approvers are a group."""
        return ()

    # In

    @abstractmethod
    async def person(self, origin: Origin) -> Person:
        """Raises NotAllowed, with the reason, for someone who may not use the bot there."""

    async def is_public(self, origin: Origin) -> bool:
        """Whether every colleague can read there. Only then does the console show it to them."""
        return False

    async def groups(self, user: str) -> Sequence[str]:
        """Those that `person` would give just now, for someone who is not there to be asked."""
        return ()

    @abstractmethod
    async def download(self, attachment: Attachment, limit: int) -> bytes:
        """Raises TooLarge rather than read more than `limit` bytes."""

    async def transcript(self, attachment: Attachment) -> str | None:
        """The words of one that `is_speech`, if the platform has written them down."""
        return None

    async def history(self, place: Place, since: datetime | None) -> Sequence[Remark]:
        """What others wrote in a thread, oldest first. Of a long one, its first and latest."""
        return ()


def units(text: str) -> int:
    """No platform says how it counts characters, and nothing counts higher than UTF-16."""
    return len(text.encode("utf-16-le", "replace")) // 2
