"""Fetches what a message brings with it: its files, and the thread that it points at."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from threadcrew.errors import InvalidInput, ThreadcrewError, TooLarge
from threadcrew.files.workspace import check_sizes
from threadcrew.sandbox.names import plain_name, unused_name
from threadcrew.settings.capacity import Capacity
from threadcrew.typed_text import as_text
from threadcrew_bots.failures import RateLimited, Refused, Unreachable
from threadcrew_bots.incoming import Arrival, Attachment, Origin, Remark
from threadcrew_bots.platform import Platform
from threadcrew_bots.presenter.markdown import literal, one_line

MAX_EARLIER_FILES = 5
MAX_NAMED = 10
_CANNOT_LISTEN = "I cannot listen to recordings, and there is no transcript of this one."


@dataclass
class Gathered:
    text: str
    quoted: str
    capacity: Capacity
    files: dict[str, bytes] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    """What the team will not get, in plain sentences for the sender."""

    async def fetch(self, platform: Platform, attachment: Attachment) -> None:
        if attachment.is_speech:
            await self._listen(platform, attachment)
        else:
            await self._download(platform, attachment)

    async def fetch_as_file(self, platform: Platform, attachment: Attachment) -> None:
        await self._download(platform, attachment.model_copy(update={"is_long_paste": False}))

    async def tell_caveats(self, platform: Platform, sender: Origin) -> None:
        if self.caveats:
            with suppress(ThreadcrewError):  # The request has been taken, and must not be again.
                await platform.whisper(sender, literal(" ".join(self.caveats)))

    async def _listen(self, platform: Platform, recording: Attachment) -> None:
        """A recording alone stands for its words. Beside typed words it is also a file."""
        words, has_text = await platform.transcript(recording), bool(self.text.strip())
        if not (words or has_text):
            raise InvalidInput(f"{_CANNOT_LISTEN} Type what you would like done.")
        if has_text:
            await self._download(platform, recording)
        if words:
            self.text = f"{self.text}\n\n{words}".strip()
        else:
            self.caveats.append(f"{_CANNOT_LISTEN} The team has it only as a file.")

    async def _download(self, platform: Platform, attachment: Attachment) -> None:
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
        self,
        platform: Platform,
        arrival: Arrival,
        since: datetime | None,
        make_room: Callable[[Sequence[Attachment]], Awaitable[None]],
    ) -> None:
        """History is optional: a platform may ration it, and the request can go on without."""
        remarks: Sequence[Remark] = ()
        try:
            remarks = await platform.history(arrival.origin.place, since)
        except (Refused, Unreachable, RateLimited):
            self.quoted = f"(The thread's earlier messages could not be read.)\n{self.quoted}"
            self.caveats.append("I could not read this thread's earlier messages or files.")
        remarks = [remark for remark in remarks if remark.id != arrival.id]
        lines = [f"{remark.author}: {remark.text}" for remark in remarks if remark.text]
        self.quoted = "\n".join([*lines, self.quoted]).strip()
        earlier = [each for remark in remarks for each in remark.attachments]
        taken = earlier[-MAX_EARLIER_FILES:] if not arrival.attachments else []
        left_out = [each.name for each in earlier[: len(earlier) - len(taken)]]
        await make_room(taken)
        for attachment in taken:
            try:
                await self.fetch_as_file(platform, attachment)
            except InvalidInput:  # Nobody asked for this very file, so the request goes on.
                left_out.append(attachment.name)
        if left_out:
            named = ", ".join(one_line(name, 50) for name in left_out[-MAX_NAMED:])
            more = f" and {len(left_out) - MAX_NAMED} more" if len(left_out) > MAX_NAMED else ""
            self.caveats.append(
                f"Of this thread's earlier files, I did not take {named}{more}. "
                "Attach any that the team needs."
            )
