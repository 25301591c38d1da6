"""What may enter a conversation's workspace."""

from collections.abc import Mapping

from threadcrew.conversation.events import File
from threadcrew.errors import TooLarge
from threadcrew.sandbox.interface import MAX_WORKSPACE_FILES
from threadcrew.sandbox.paths import check_no_file_is_a_folder
from threadcrew.settings.capacity import Capacity


def check_room(
    workspace: Mapping[str, File], contents: Mapping[str, bytes], capacity: Capacity
) -> None:
    """Raises TooLarge unless the workspace can take these files."""
    sizes = {path: file.size for path, file in workspace.items()}
    check_sizes(sizes | {path: len(content) for path, content in contents.items()}, capacity)


def check_sizes(sizes: Mapping[str, int], capacity: Capacity) -> None:
    check_no_file_is_a_folder(sizes)
    for path, size in sizes.items():
        if size > capacity.file_bytes:
            limit = capacity.file_mb
            raise TooLarge(f"{path} is over the limit of {limit} MB for a file. Send a part of it.")
    if len(sizes) > MAX_WORKSPACE_FILES or sum(sizes.values()) > capacity.total_bytes:
        raise TooLarge(
            f"A conversation holds at most {MAX_WORKSPACE_FILES:,} files and "
            f"{capacity.total_mb} MB. Send less, or start a new conversation."
        )
