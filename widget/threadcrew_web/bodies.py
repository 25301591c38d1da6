"""What the conversation routes take and give. The core sets the limits on text and code."""

import asyncio
import base64
from io import BytesIO
from typing import Annotated, Any, Literal

from pydantic import Field

from threadcrew.conversation.events import Rating
from threadcrew.errors import InvalidInput, TooLarge
from threadcrew.values import Value

MAX_UPLOAD_BYTES = 25 * 2**20
MAX_UPLOADS = 100
_PIECE_CHARACTERS = 2**18

Name = Annotated[str, Field(min_length=1, max_length=1000)]


class WithFiles(Value):
    files: dict[Name, str] = Field(
        default={}, max_length=MAX_UPLOADS, description="Each file's content in Base64, by name."
    )

    async def contents(self) -> dict[str, bytes]:
        try:
            files = {name: await asyncio.to_thread(_decoded, it) for name, it in self.files.items()}
        except ValueError:
            raise InvalidInput("files: send each one's content in Base64, on one line.") from None
        if sum(map(len, files.values())) > MAX_UPLOAD_BYTES:
            limit = MAX_UPLOAD_BYTES // 2**20
            raise TooLarge(f"A message can bring {limit} MB of files. Send fewer at a time.")
        return files


def _decoded(text: str) -> bytes:
    """In pieces, since no other thread runs while one is decoded."""
    content = BytesIO()
    for start in range(0, len(text), _PIECE_CHARACTERS):
        if text.endswith("=", 0, start):
            raise ValueError("It goes on after its padding.")
        content.write(base64.b64decode(text[start : start + _PIECE_CHARACTERS], validate=True))
    return content.getvalue()


class Upload(WithFiles):
    key: str | None = Field(
        default=None, min_length=1, max_length=200, description="Makes a retry harmless."
    )


class NewMessage(Upload):
    text: str


class NewConversation(NewMessage):
    team: Name | None = Field(default=None, description="By default, the server's default team.")


class ApprovalDecision(Value):
    decision: Literal["approve", "deny"]
    code: str | None = Field(default=None, description="With approve: run this instead.")
    path: Name | None = Field(default=None, description="What `code` replaces; the first file.")
    reason: str | None = Field(default=None, description="With deny: what the agents are told.")
    rest_of_run: bool = Field(default=False, description="Only where the card offers it.")


class InputAnswer(Value):
    choice: Name | None = Field(default=None, description="One of the request's `choices`.")
    text: str | None = None


class RunRating(Value):
    rating: Rating
    comment: str | None = Field(default=None, description="Such as what was wrong.")


class Created(Value):
    id: str


class Accepted(Value):
    ok: Literal[True] = True


class Stopped(Value):
    stopped: bool = Field(description="False if no run was under way.")


class EventPage(Value):
    events: list[dict[str, Any]]
    more: bool = Field(description="Whether to ask again, after the last `seq` here.")
