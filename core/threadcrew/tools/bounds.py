"""How much of a tool's words and files is kept."""

from collections.abc import Mapping

from threadcrew.errors import InvalidInput
from threadcrew.sandbox.interface import (
    MAX_FILE_BYTES,
    MAX_KEPT_OUTPUT_BYTES,
    MAX_WORKSPACE_BYTES,
    MAX_WORKSPACE_FILES,
)
from threadcrew.sandbox.paths import check_no_file_is_a_folder, check_workspace_path
from threadcrew.text import clip, counted

MAX_DESCRIPTION_CHARACTERS = 2000


def bounded_text(text: str) -> str:
    """The head and tail, within the limit in UTF-8, where a character takes up to four bytes."""
    limit = MAX_KEPT_OUTPUT_BYTES
    while len(kept := clip(text, limit).encode(errors="replace")) > MAX_KEPT_OUTPUT_BYTES:
        limit = limit * MAX_KEPT_OUTPUT_BYTES // len(kept)
    return kept.decode()


def bounded_files(files: Mapping[str, bytes]) -> tuple[dict[str, bytes], list[str]]:
    """The files that a workspace can take, and a note on each that it cannot."""
    kept: dict[str, bytes] = {}
    notes = []
    room = MAX_WORKSPACE_BYTES
    for index, (name, content) in enumerate(files.items()):
        if index == MAX_WORKSPACE_FILES:
            left = counted(len(files) - index, "more file")
            notes.append(f"[Left out: {left}, over the limit of {MAX_WORKSPACE_FILES:,}.]")
            break
        try:
            path = check_workspace_path(name)
            _check_fits(path, len(content), room)
            clashing = [other for other in kept if other.startswith(path) or path.startswith(other)]
            check_no_file_is_a_folder([*clashing, path])
        except InvalidInput as error:
            notes.append(f"[Left out: {error}]")
        else:
            kept[path] = content
            room -= len(content)
    return kept, notes


def _check_fits(path: str, size: int, room: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InvalidInput(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MiB for a file.")
    if size > room:
        raise InvalidInput(f"{path} is over the limit of {MAX_WORKSPACE_BYTES >> 20} MiB in all.")
