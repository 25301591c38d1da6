"""Checks what a runner says has changed in the workspace. None of it is taken on trust."""

from collections.abc import Mapping, Sized
from typing import Literal

from pydantic import Field

from threadcrew.errors import InvalidInput
from threadcrew.sandbox.interface import MAX_WORKSPACE_FILES
from threadcrew.sandbox.paths import check_no_file_is_a_folder, check_workspace_path
from threadcrew.settings.capacity import Capacity
from threadcrew.values import Value

Reason = Literal["not_regular", "too_large", "no_room", "bad_name", "outside"]

_EXPLANATIONS: dict[Reason, str] = {
    "not_regular": "only regular files come back, not links, pipes or sockets",
    "too_large": "a file may have at most {file_mb} MB",
    "no_room": f"a workspace holds at most {MAX_WORKSPACE_FILES:,} files and {{total_mb}} MB",
    "bad_name": "the name is too long or holds unsafe characters",
    "outside": "only files that are saved in the working folder come back",
}
_MAX_EXAMPLES = 3


class BrokenProtocol(Exception):
    """The runner sent what an intact runner never would."""


class LeftBehind(Value):
    count: int = Field(ge=1, le=10**9)
    examples: list[str] = Field(min_length=1, max_length=_MAX_EXAMPLES)

    def note(self, reason: Reason, capacity: Capacity) -> str:
        names = ", ".join(repr(example[:80]) for example in self.examples)
        if (others := self.count - len(self.examples)) > 0:
            names += f" and {others:,} more"
        return f"Not kept: {names}, because {_EXPLANATIONS[reason].format(**dict(capacity))}."


class Changes:
    def __init__(self, given: Mapping[str, Sized], capacity: Capacity) -> None:
        self._capacity = capacity
        self._sizes = {path: len(content) for path, content in given.items()}
        self._total = sum(self._sizes.values())
        # A workspace that was over a cap when it was given may stay so, but may not grow.
        self.max_bytes = max(capacity.total_bytes, self._total)
        self.max_files = max(MAX_WORKSPACE_FILES, len(given))
        self._received: dict[str, bytearray] = {}
        self._current: str | None = None
        self.deleted: list[str] = []

    def delete(self, raw_path: bytes) -> None:
        path = _decode(raw_path)
        if path not in self._sizes or path in self._received:
            raise BrokenProtocol("the deletion of a file that it was not given")
        self._total -= self._sizes.pop(path)
        self.deleted.append(path)

    def begin_file(self, raw_path: bytes) -> None:
        path = _decode(raw_path)
        if path in self._received or path in self.deleted:
            raise BrokenProtocol("the same file twice")
        self._total -= self._sizes.get(path, 0)
        self._sizes[path] = 0
        self._received[path] = bytearray()
        self._current = path
        if len(self._sizes) > self.max_files:
            raise BrokenProtocol("too many files")

    def extend_file(self, data: bytes) -> None:
        if self._current is None:
            raise BrokenProtocol("content that belongs to no file")
        self._sizes[self._current] += len(data)
        self._total += len(data)
        if self._sizes[self._current] > self._capacity.file_bytes or self._total > self.max_bytes:
            raise BrokenProtocol("too much content")
        self._received[self._current] += data

    def finish(
        self, left_behind: Mapping[Reason, LeftBehind]
    ) -> tuple[dict[str, bytes], tuple[str, ...]]:
        """Returns the new and changed files, and notes on those that were not kept."""
        notes = [left.note(reason, self._capacity) for reason, left in left_behind.items()]
        if unsafe := [path for path in self._received if not _is_safe(path)]:
            examples = [path.encode(errors="replace").decode() for path in unsafe[:_MAX_EXAMPLES]]
            left = LeftBehind(count=len(unsafe), examples=examples)
            notes.append(left.note("bad_name", self._capacity))
        for path in unsafe:
            del self._received[path], self._sizes[path]
        try:
            check_no_file_is_a_folder(self._sizes)
        except InvalidInput:
            raise BrokenProtocol("a file inside another file") from None
        return {path: bytes(self._received.pop(path)) for path in [*self._received]}, tuple(notes)


def _decode(raw_path: bytes) -> str:
    if len(raw_path) > 4096:
        raise BrokenProtocol("a path longer than any that can exist")
    return raw_path.decode(errors="surrogateescape")


def _is_safe(path: str) -> bool:
    try:
        return check_workspace_path(path) == path
    except InvalidInput:
        return False
