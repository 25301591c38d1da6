"""Fits text and files into as many posts as a platform needs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rich.filesize import decimal

from threadcrew.conversation.events import File
from threadcrew.sandbox.names import unused_name
from threadcrew_bots.actions import Action
from threadcrew_bots.outgoing import (
    MAX_AUTHOR_CHARACTERS,
    MAX_FOOTER_CHARACTERS,
    MAX_UPLOADS,
    Button,
    Post,
    Upload,
)
from threadcrew_bots.platform import Platform
from threadcrew_bots.presenter.markdown import code_span, literal, one_line, paragraphs, split

MAX_PARTS = 8
"""Messages for one text. What needs more is attached."""
MAX_FILES = 20
"""Uploads for one step."""
_MAX_NAMES = 10


@dataclass(frozen=True)
class Layout:
    platform: Platform
    conversation: str
    run: int
    refused: Mapping[str, str]
    """The posts that the platform would not take, by key, each with its reason."""

    @property
    def stop(self) -> Button:
        return Button(label="Stop", value=str(Action("stop", self.conversation, str(self.run))))

    def text(self, post: Post, *, max_parts: int | None = MAX_PARTS) -> Iterator[Post]:
        """The post in parts, with its footer and buttons on the last."""
        parts = split(post.text, self.platform.fits, max_parts and max_parts + 1) or ("…",)
        is_too_long = max_parts is not None and len(parts) > max_parts
        shown = parts[:max_parts]
        author = post.author and one_line(post.author, MAX_AUTHOR_CHARACTERS)
        for number, text in enumerate(shown, start=1):
            is_last = number == len(shown)
            part = {
                "key": f"{post.key}.{number}",
                "text": text,
                "author": author,
                "footer": one_line(post.footer, MAX_FOOTER_CHARACTERS) * is_last,
                "buttons": post.buttons * is_last,
            }
            yield from self._with_any_refusal(post.model_copy(update=part))
        if is_too_long and not post.transient:
            yield from self.uploads(f"{post.key}.whole", [as_upload("whole-message.md", post.text)])

    def files(self, key: str, files: Sequence[File]) -> Iterator[Post]:
        yield from self.uploads(
            key, [Upload(name=file.path, size=file.size, sha256=file.sha256) for file in files]
        )

    def uploads(self, key: str, uploads: Sequence[Upload]) -> Iterator[Post]:
        limit = self.platform.max_upload_bytes
        postable = [each for each in uploads if 0 < each.size <= limit]
        for number, group in enumerate(self._groups(postable[:MAX_FILES]), start=1):
            yield from self._with_any_refusal(Post(key=f"{key}.files{number}", uploads=group))
        left_out = {
            "Empty, so not posted": [each for each in uploads if not each.size],
            f"Over {decimal(limit)}, so not posted": [e for e in uploads if e.size > limit],
            f"Past the first {MAX_FILES}, so not posted": postable[MAX_FILES:],
        }
        notes = [
            f"{why}: {names([e.name for e in these])}" for why, these in left_out.items() if these
        ]
        if notes:
            text = paragraphs(*notes, "They are in the workspace, for the team's next run.")
            yield from self.text(Post(key=f"{key}.left-out", text=text))

    def _groups(self, uploads: Sequence[Upload]) -> Iterator[tuple[Upload, ...]]:
        group: list[Upload] = []
        for upload in uploads:
            total = upload.size + sum(each.size for each in group)
            if len(group) == MAX_UPLOADS or total > self.platform.max_upload_bytes:
                yield tuple(group)
                group = []
            name = unused_name(PurePosixPath(upload.name).name, [each.name for each in group])
            group.append(upload.model_copy(update={"name": name}))
        if group:
            yield tuple(group)

    def _with_any_refusal(self, post: Post) -> Iterator[Post]:
        yield post
        if (reason := self.refused.get(post.key)) and not post.transient:
            what = names([each.name for each in post.uploads], 3) or "A message"
            yield Post(
                key=f"{post.key}.refused",
                text=f"⚠️ {what} could not be posted. {literal(one_line(reason, 300))}",
                buttons=(self.stop,) if post.buttons else (),
            )


def as_upload(name: str, text: str) -> Upload:
    return Upload(name=name, size=len(text.encode()), text=text)


def names(paths: Sequence[str], most: int = _MAX_NAMES) -> str:
    listed = ", ".join(code_span(one_line(path, 100)) for path in paths[:most])
    return f"{listed} and {len(paths) - most:,} more" if len(paths) > most else listed
