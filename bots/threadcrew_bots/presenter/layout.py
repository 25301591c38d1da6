"""Fits text and files into as many posts as a platform needs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rich.filesize import decimal

from threadcrew.sandbox.names import unused_name
from threadcrew_bots.actions import Action, Verb
from threadcrew_bots.outgoing import (
    MAX_AUTHOR_CHARACTERS,
    MAX_FOOTER_CHARACTERS,
    MAX_UPLOADS,
    Button,
    Post,
    Upload,
)
from threadcrew_bots.platform import Platform
from threadcrew_bots.presenter.markdown import (
    code_span,
    literal,
    one_line,
    packed,
    paragraphs,
    split,
)

MAX_PARTS = 8
"""Messages for one text. What needs more is attached."""
MAX_FILES = 20
"""Uploads for one answer."""
MAX_NAMES = 10


@dataclass(frozen=True)
class Layout:
    platform: Platform
    conversation: str
    run: int
    refused: Mapping[str, str]
    """The posts that the platform would not take, by key, each with its reason."""
    where_files_are: str = "They are in the workspace, for the team's next run."

    @property
    def stop(self) -> Button:
        return self._button("Stop", "stop")

    @property
    def show_work(self) -> Button:
        return self._button("Show work", "work")

    @property
    def show_notes(self) -> Button:
        return self._button("Show notes", "notes")

    @property
    def save(self) -> Button:
        return self._button("Save as recipe", "save")

    @property
    def thumbs(self) -> tuple[Button, Button]:
        return self._button("👍", "good"), self._button("👎", "bad")

    def text(
        self, post: Post, *, max_parts: int | None = MAX_PARTS, under: str = ""
    ) -> Iterator[Post]:
        """The post in parts. Its footer and buttons are on the last, and `under` is never cut."""
        fits, most = self.platform.fits, max_parts and max_parts + 1
        parts = split(post.text, fits, most, tables=self.platform.draws_tables)
        if max_parts and len(parts) > max_parts:
            yield from self.uploads(f"{post.key}.whole", [as_upload("whole-message.md", post.text)])
            parts = parts[:max_parts]
            under = paragraphs("The rest is in `whole-message.md`, above.", under)
        parts = tuple(packed([*parts, *split(under, fits)], fits)) if under else parts or ("…",)
        author = post.author and one_line(post.author, MAX_AUTHOR_CHARACTERS)
        for number, text in enumerate(parts, start=1):
            is_last = number == len(parts)
            part = {
                "key": f"{post.key}.{number}",
                "text": text,
                "author": author,
                "footer": one_line(post.footer, MAX_FOOTER_CHARACTERS) * is_last,
                "buttons": post.buttons * is_last,
            }
            yield from self._with_any_refusal(post.model_copy(update=part))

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
            text = paragraphs(*notes, self.where_files_are)
            yield from self.text(Post(key=f"{key}.left-out", text=text))

    def _button(self, label: str, verb: Verb) -> Button:
        return Button(label=label, value=str(Action(verb, self.conversation, str(self.run))))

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
        if reason := self.refused.get(post.key):
            what = names([each.name for each in post.uploads], 3) or "A message"
            closing = (*self.thumbs, self.save, self.show_notes)
            yield Post(
                key=f"{post.key}.refused",
                text=f"⚠️ {what} could not be posted. {literal(one_line(reason, 300))}",
                footer=post.footer,
                buttons=(self.stop,) * any(each not in closing for each in post.buttons),
            )


def as_upload(name: str, text: str) -> Upload:
    return Upload(name=name, size=len(text.encode()), text=text)


def names(paths: Sequence[str], most: int = MAX_NAMES) -> str:
    listed = ", ".join(code_span(one_line(path, 100)) for path in paths[:most])
    return f"{listed} and {len(paths) - most:,} more" if len(paths) > most else listed
