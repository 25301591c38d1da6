"""Disk space that is held back, since SQLite needs some even to delete."""

import secrets
import shutil
from contextlib import suppress
from pathlib import Path

_LEAST_BYTES = 2**17
_MOST_BYTES = 2**24
"""Enough for the pages that deleting the longest conversation changes."""


class Reserve:
    def __init__(self, database: Path) -> None:
        self._database, self._path = database, database.with_name("reserve")

    def is_disk_full(self) -> bool:
        return shutil.disk_usage(self._path.parent).free < _LEAST_BYTES

    def top_up(self) -> None:
        """To a size that follows the database's, as far as there is room."""
        with suppress(OSError), self._path.open("ab") as file:
            wanted = min(_LEAST_BYTES + self._database.stat().st_size, _MOST_BYTES)
            if file.tell() > wanted:
                file.truncate(wanted)
            room = shutil.disk_usage(self._path.parent).free
            # Random, as a file system may compress.
            file.write(secrets.token_bytes(max(min(wanted - file.tell(), room), 0)))

    def release(self) -> None:
        self._path.unlink(missing_ok=True)
