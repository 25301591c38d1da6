"""What agents are shown of an upload. The server only decodes text: parsing is the sandbox's."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from threadcrew.languages import language_of
from threadcrew.sandbox.interface import Content, Job, Sandbox, SandboxError, SandboxPolicy
from threadcrew.text import clip
from threadcrew.typed_text import UNDECODED, as_text

MAX_DESCRIBED_FILES = 20
"""For one message, which is as many as a prompt lists."""
MAX_PREVIEW_CHARACTERS = 6000
MAX_PICTURE_BYTES = 3 * 2**20
POLICY = SandboxPolicy(timeout=90, memory_mb=1536, disk_mb=320)

_TEXT_BYTES = 60_000
_DATA = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xls", ".xlsx", ".zip", ".pdf")
_FIRST_LINES, _FIRST_CHARACTERS = 6, 1000
_FOLDER = "previews"
_MEDIA_TYPES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}


@dataclass(frozen=True)
class Preview:
    text: str | None
    picture: bytes | None = None


def needs_parsing(path: str, content: bytes) -> bool:
    """False for code and prose, which are shown as they are."""
    text = as_text(content[:_TEXT_BYTES])
    if text is None or PurePosixPath(path).suffix.lower() in _DATA:
        return True
    looks_like_a_table = all("\t" in line.strip() for line in text.split("\n")[:2])
    return not language_of(path) and (looks_like_a_table or UNDECODED in text[:-1])


def as_it_is(path: str, content: bytes) -> str | None:
    """Code and prose as far as they fit, and of data only its first lines."""
    if (text := as_text(content[:_TEXT_BYTES])) is None:
        return None
    shown = text
    if path.lower().endswith((*_DATA, ".log", ".xml")):
        shown = "\n".join(text.split("\n")[:_FIRST_LINES])[:_FIRST_CHARACTERS]
    is_whole = shown.rstrip() == text.rstrip() and len(content) <= _TEXT_BYTES
    return shown if is_whole else f"{shown}\n[... the file goes on ...]"


async def describe(sandbox: Sandbox, files: Mapping[str, Content]) -> dict[str, Preview]:
    """Leaves out any file that it did not get to: there is no sandbox, or it hit a limit."""
    # The small go first, so that one which takes all the time costs the others nothing.
    paths = sorted(list(files)[:MAX_DESCRIBED_FILES], key=lambda path: len(files[path]))
    # Uploads lie in a folder of their own, where none can pass for a preview.
    command = ("preview-files", "uploads", _FOLDER, *paths)
    uploads = {f"uploads/{path}": files[path] for path in paths}
    try:
        made = (await sandbox.run(Job(command, uploads, POLICY))).changed
    except SandboxError:
        return {}
    previews = {}
    for number, path in enumerate(paths):
        if text := as_text(made.get(f"{_FOLDER}/{number}.txt", b"")):
            picture = made.get(f"{_FOLDER}/{number}.picture", b"")
            is_usable = media_type(picture) and len(picture) <= MAX_PICTURE_BYTES
            previews[path] = Preview(
                clip(text, MAX_PREVIEW_CHARACTERS), picture if is_usable else None
            )
    return previews


def media_type(picture: bytes) -> str | None:
    return next((kind for start, kind in _MEDIA_TYPES.items() if picture.startswith(start)), None)
