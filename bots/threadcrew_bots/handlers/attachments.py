"""Fetches what a message brings with it: its files, and the thread that it points at."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from threadcrew.errors import InvalidInput, TooLarge
from threadcrew.files.workspace import check_sizes
from threadcrew.sandbox.names import plain_name, unused_name
from threadcrew.settings.capacity import Capacity
from threadcrew.typed_text import as_text
from threadcrew_bots.failures import RateLimited, Refused, Unreachable
from threadcrew_bots.incoming import Arrival, Attachment, Remark
from threadcrew_bots.platform import Platform

MAX_EARLIER_FILES = 5


@dataclass
class Gathered:
    text: str
    quoted: str
    capacity: Capacity
    files: dict[str, bytes] = field(default_factory=dict)

    async def fetch(self, platform: Platform, attachment: Attachment) -> None:
        name = unused_name(plain_name(attachment.name), self.files)
        sizes = {path: len(content) for path, content in self.files.items()}
        check_sizes(sizes | {name: attachment.size}, self.capacity)
        try:
            content = await platform.download(attachment, self.capacity.file_bytes)
        except TooLarge:
            check_sizes({name: self.capacity.file_bytes + 1}, self.capacity)
            raise
        except Refused as refusal:
            raise InvalidInput(
                f"{name} could not be fetched, so I did nothing. {refusal}"
            ) from None
        if attachment.is_long_paste and (text := as_text(content)) is not None:
            self.text = f"{self.text}\n\n{text}".strip()
        else:
            self.files[name] = content

    async def read_thread(
        self, platform: Platform, arrival: Arrival, since: datetime | None
    ) -> None:
        """History is optional: a platform may ration it, and the request can go on without."""
        remarks: Sequence[Remark] = ()
        try:
            remarks = await platform.history(arrival.origin.place, since)
        except (Refused, Unreachable, RateLimited):
            self.quoted = f"(The thread's earlier messages could not be read.)\n{self.quoted}"
        remarks = [remark for remark in remarks if remark.id != arrival.id]
        lines = [f"{remark.author}: {remark.text}" for remark in remarks if remark.text]
        self.quoted = "\n".join([*lines, self.quoted]).strip()
        earlier = [each for remark in remarks for each in remark.attachments]
        for attachment in earlier[-MAX_EARLIER_FILES:] if not arrival.attachments else ():
            with suppress(InvalidInput):  # Nobody asked for this very file.
                await self.fetch(platform, attachment.model_copy(update={"is_long_paste": False}))
