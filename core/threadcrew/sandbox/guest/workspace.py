"""Unpacks the workspace before a command, and sends back what the command changed."""

import hashlib
import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from . import host
from .environment import HOME
from .protocol import CACHES, CHUNK_BYTES, WORKSPACE, Kind, Request

ROOT = Path(WORKSPACE)
DOCUMENTS = {
    *(".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv", ".parquet", ".json", ".zip"),
    *(".docx", ".pptx", ".pdf", ".html", ".md", ".txt", ".png", ".jpg", ".jpeg", ".gif", ".svg"),
}
MAX_FOLDER_PATH_BYTES = 1024
MAX_EXAMPLES = 3
_NEVER_READ = 0  # An access time. A read moves it on, in any language and at no cost to the code.


class LeftBehind(TypedDict):
    count: int
    examples: list[str]


class Workspace:
    def __init__(self) -> None:
        self._originals: dict[str, tuple[int, bytes]] = {}
        self._left_behind: dict[str, LeftBehind] = {}
        self._reads_show = True

    def receive(self, kind: Kind, payload: bytes) -> bytes:
        """Write the files that the host sends, from this frame on. Returns the request."""
        while kind is Kind.FILE:
            path = payload.decode()
            (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
            with (ROOT / path).open("wb") as file:
                kind, payload = host.receive()
                if kind is Kind.DATA and payload.startswith(b"#!"):  # A workspace keeps no modes.
                    os.fchmod(file.fileno(), 0o755)
                while kind is Kind.DATA:
                    file.write(payload)
                    kind, payload = host.receive()
            _mark_unread(path)
            self._originals[path] = (ROOT / path).stat().st_size, _digest(path)
            self._reads_show &= _was_used(path)  # Not under `noatime`.
            _mark_unread(path)
        return payload

    def used(self) -> list[int] | None:
        """The given files that were read, replaced or removed, by their place among them."""
        places = [place for place, path in enumerate(self._originals) if _was_used(path)]
        return places if self._reads_show else None

    def send_changes(self, request: Request) -> dict[str, LeftBehind]:
        """Call only when no other process is left, so that nothing changes under our feet."""
        found = dict(self._regular_files())
        kept = {path: size for path, (size, _) in self._originals.items() if path in found}
        for path in sorted(self._originals.keys() - kept.keys()):
            host.send(Kind.DELETED, path.encode())

        total = sum(kept.values())
        # The files that were given come first, so that new ones cannot crowd out their changes.
        for path in sorted(found, key=lambda path: path not in kept):
            size = found[path]
            growth = size - kept.get(path, 0)
            if self._is_unchanged(path, size):
                continue
            if size > request["max_file_bytes"]:
                self._leave(path, "too_large")
            elif total + growth > request["max_workspace_bytes"] or (
                path not in kept and len(kept) >= request["max_workspace_files"]
            ):
                self._leave(path, "no_room")
            else:
                _send_file(path)
                kept[path] = size
                total += growth
        names = {Path(path).name for path in found}
        for stray in _documents_in(HOME):
            if stray.name not in names:
                self._leave(str(stray), "outside")
        return self._left_behind

    def _regular_files(self) -> Iterator[tuple[str, int]]:
        """Paths and sizes, nearest the top first, since that is where results tend to be."""
        folders = deque([""])
        while folders:
            folder = folders.popleft()
            _make_readable(ROOT / folder)
            for entry in sorted(os.scandir(ROOT / folder), key=lambda entry: entry.name):
                path = folder + entry.name
                if entry.is_file(follow_symlinks=False):
                    if path in self._originals or CACHES.isdisjoint(path.split("/")):
                        yield path, entry.stat().st_size
                elif not entry.is_dir(follow_symlinks=False):
                    self._leave(path, "not_regular")
                elif len(os.fsencode(path)) > MAX_FOLDER_PATH_BYTES:
                    self._leave(path, "bad_name")
                else:
                    folders.append(path + "/")

    def _is_unchanged(self, path: str, size: int) -> bool:
        original = self._originals.get(path)
        return original is not None and original[0] == size and original[1] == _digest(path)

    def _leave(self, path: str, reason: str) -> None:
        left = self._left_behind.setdefault(reason, {"count": 0, "examples": []})
        left["count"] += 1
        if left["count"] <= MAX_EXAMPLES:
            left["examples"].append(os.fsencode(path).decode(errors="replace"))


def _documents_in(folder: Path) -> Iterator[Path]:
    """What was probably meant for a person, and is no tool's scratch file."""
    for pattern in ("*", "*/*"):
        with suppress(OSError):
            for path in sorted(folder.glob(pattern)):
                if path.suffix.lower() in DOCUMENTS and "/." not in str(path):
                    yield path


def _mark_unread(path: str) -> None:
    os.utime(ROOT / path, ns=(_NEVER_READ, (ROOT / path).stat().st_mtime_ns))


def _was_used(path: str) -> bool:
    try:
        return (ROOT / path).lstat().st_atime_ns != _NEVER_READ
    except OSError:
        return True


def _send_file(path: str) -> None:
    host.send(Kind.FILE, os.fsencode(path))
    for chunk in _chunks(path):
        host.send(Kind.DATA, chunk)


def _digest(path: str) -> bytes:
    digest = hashlib.sha256()
    for chunk in _chunks(path):
        digest.update(chunk)
    return digest.digest()


def _chunks(path: str) -> Iterator[bytes]:
    _make_readable(ROOT / path)
    with (ROOT / path).open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def _make_readable(path: Path) -> None:
    """The code may have taken our permissions away, but we own what it owns."""
    if not os.access(path, os.R_OK | os.X_OK if path.is_dir() else os.R_OK):
        path.chmod(0o700)
