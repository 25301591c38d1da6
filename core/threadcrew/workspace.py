"""What may enter a conversation's workspace, and how agents are shown it."""

import re
from collections.abc import Mapping

from threadcrew.conversation.events import File
from threadcrew.errors import TooLarge
from threadcrew.languages import language_of
from threadcrew.sandbox.interface import MAX_FILE_BYTES, MAX_WORKSPACE_BYTES, MAX_WORKSPACE_FILES
from threadcrew.sandbox.paths import check_no_file_is_a_folder
from threadcrew.typed_text import as_text

_PREVIEW_BYTES = 60_000
_TABLE_PREVIEW_LINES = 6
_TABLE_PREVIEW_CHARACTERS = 1000
_TABLE = re.compile(r"\.(csv|tsv|jsonl?|ndjson|log|xml)$", re.IGNORECASE)


def check_room(workspace: Mapping[str, File], contents: Mapping[str, bytes]) -> None:
    """Raises TooLarge unless the workspace can take these files."""
    sizes = {path: file.size for path, file in workspace.items()}
    check_sizes(sizes | {path: len(content) for path, content in contents.items()})


def check_sizes(sizes: Mapping[str, int]) -> None:
    check_no_file_is_a_folder(sizes)
    for path, size in sizes.items():
        if size > MAX_FILE_BYTES:
            limit = MAX_FILE_BYTES // 2**20
            raise TooLarge(f"{path} is over the limit of {limit} MB for a file. Send a part of it.")
    if len(sizes) > MAX_WORKSPACE_FILES or sum(sizes.values()) > MAX_WORKSPACE_BYTES:
        raise TooLarge(
            f"A conversation holds at most {MAX_WORKSPACE_FILES:,} files and "
            f"{MAX_WORKSPACE_BYTES // 2**20} MB. Send less, or start a new conversation."
        )


def preview(path: str, content: bytes) -> str | None:
    """Code and prose as far as they fit; of data, enough to show its columns."""
    text = as_text(content[:_PREVIEW_BYTES])
    if text is None:
        return None
    shown = text
    if _TABLE.search(path) and not language_of(path):
        shown = "\n".join(text.split("\n")[:_TABLE_PREVIEW_LINES])[:_TABLE_PREVIEW_CHARACTERS]
    is_whole = shown.rstrip() == text.rstrip() and len(content) <= _PREVIEW_BYTES
    return shown if is_whole else f"{shown}\n[... the file goes on ...]"
