"""What may enter a conversation's workspace."""

import hashlib
from collections.abc import Iterable, Mapping

from threadcrew.conversation.events import File
from threadcrew.errors import TooLarge
from threadcrew.sandbox.interface import MAX_WORKSPACE_FILES
from threadcrew.sandbox.paths import check_no_file_is_a_folder
from threadcrew.settings.capacity import Capacity

# Code is a file too, and only code can empty a full workspace.
_ROOM_FOR_CODE = 100, 10 * 2**20


def check_room(
    workspace: Mapping[str, File],
    contents: Mapping[str, bytes],
    capacity: Capacity,
    *,
    to_run: bool = False,
) -> None:
    """Raises TooLarge unless these files fit. A workspace that is over a cap may only not grow."""
    before = {path: file.size for path, file in workspace.items()}
    after = before | {path: len(content) for path, content in contents.items()}
    more_files, more_bytes = _ROOM_FOR_CODE if to_run else (0, 0)
    max_files = max(MAX_WORKSPACE_FILES + more_files, len(before))
    max_bytes = max(capacity.total_bytes + more_bytes, sum(before.values()))
    _check(after, capacity, max_files, max_bytes)


def described(contents: Mapping[str, bytes]) -> tuple[File, ...]:
    return tuple(
        File(path=path, sha256=hashlib.sha256(content).hexdigest(), size=len(content))
        for path, content in contents.items()
    )


def check_stored(kept: Mapping[str, int], files: Iterable[File], capacity: Capacity) -> None:
    """Every version of a file is kept, since the log names them all."""
    new = sum({file.sha256: file.size for file in files if file.sha256 not in kept}.values())
    if new and new + sum(kept.values()) > capacity.stored_bytes:
        raise TooLarge(
            f"A conversation keeps at most {capacity.stored_bytes // 2**20:,} MB of files, earlier "
            "versions included, so these were not kept. Start a new one with the files you need."
        )


def check_sizes(sizes: Mapping[str, int], capacity: Capacity) -> None:
    _check(sizes, capacity, MAX_WORKSPACE_FILES, capacity.total_bytes)


def _check(sizes: Mapping[str, int], capacity: Capacity, max_files: int, max_bytes: int) -> None:
    check_no_file_is_a_folder(sizes)
    for path, size in sizes.items():
        if size > capacity.file_bytes:
            limit = capacity.file_mb
            raise TooLarge(f"{path} is over the limit of {limit} MB for a file. Send a part of it.")
    if len(sizes) > max_files or sum(sizes.values()) > max_bytes:
        raise TooLarge(
            f"A conversation holds at most {MAX_WORKSPACE_FILES:,} files and "
            f"{capacity.total_mb} MB. Send less, or start a new conversation."
        )
