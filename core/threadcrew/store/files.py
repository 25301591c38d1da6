"""Conversations' files, by the same rules in every store.

With a bucket, the store keeps only a pointer under each file's name. The bucket is written first,
so a pointer always leads somewhere. No file passes for a pointer, as its hash is its name.
"""

import asyncio
import hashlib
import logging
import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

from threadcrew.errors import NotFound, SetupError
from threadcrew.store.interface import Batch, Conversation, NoConversation, NoFile, StoreError
from threadcrew.store.records import Record, Records, keep

if TYPE_CHECKING:
    from threadcrew.store.bucket import Bucket

POINTER_BYTES = 32
MAX_BYTES_IN_A_BATCH = 256 * 2**20
"""Redis takes 1 GB in a command. Files past this are written ahead of their events."""
_POINTER = b"in the bucket:"
_TO_REMOVE = "files-to-remove"

log = logging.getLogger(__name__)


class FileKeeper(ABC):
    def __init__(self, records: Records, bucket: "Bucket | None") -> None:
        self.records, self.bucket = records, bucket

    @property
    def _and_bucket(self) -> str:
        return f", with files in {self.bucket.description}" if self.bucket else ""

    async def put_file(self, id: str, content: bytes) -> str:
        sha256 = await _name_of(content)
        if self.bucket is None:
            await self._write_file(id, sha256, content, replace=False)
            return sha256
        await self.bucket.put(id, sha256, content)
        await self._point_at(self.bucket, id, sha256, len(content))
        return sha256

    async def append(self, id: str, batch: Batch) -> None:
        stored, size = {}, 0
        for name, content in batch.files.items():
            if self.bucket:
                await self.bucket.put(id, name, content)
                stored[name] = _pointer(len(content))
            elif (size := size + len(content)) <= MAX_BYTES_IN_A_BATCH:
                stored[name] = content
            else:
                await self._write_file(id, name, content, replace=False)
        try:
            await self._append(id, batch, stored)
        except NoConversation:
            if self.bucket and stored:  # It was deleted during the upload.
                await self.bucket.remove(id)
            raise

    async def get_file(self, id: str, sha256: str) -> bytes:
        if (stored := await self._read_file(id, sha256)) is None:
            raise NoFile
        if _size_behind(sha256, stored) is None:
            return stored
        if self.bucket is None:
            raise SetupError("That file was put in a bucket. Set file_store to it again.")
        content = await self.bucket.get(id, sha256)
        if content is None or await _name_of(content) != sha256:
            await self.conversation(id)
            raise SetupError(
                f"In {self.bucket.description}, {id}/{sha256} is missing or was changed. Restore "
                "it from a backup, or delete the conversation."
            )
        return content

    async def file_sizes(self, id: str) -> dict[str, int]:
        listed = await self._list_files(id)
        behind = ((name, size, _size_behind(name, head)) for name, size, head in listed)
        return {name: size if real is None else real for name, size, real in behind}

    async def move_files(self, id: str) -> list[int]:
        assert self.bucket
        moved = []
        for name, _, head in await self._list_files(id):
            if _size_behind(name, head) is None:
                content = await self.get_file(id, name)
                await self.bucket.put(id, name, content)
                if await self.bucket.get(id, name) != content:
                    raise StoreError("The bucket gave back another file. Check it, and try again.")
                await self._point_at(self.bucket, id, name, len(content))
                moved.append(len(content))
        return moved

    async def delete(self, id: str, *, if_idle_since: datetime | None = None) -> bool:
        if self.bucket is None and not await self._has_pointers(id):
            return await self._delete(id, if_idle_since)
        await self._note_for_removal(id)
        deleted = await self._delete(id, if_idle_since)
        try:
            await self._remove_from_bucket(id)
        except (StoreError, SetupError) as error:
            await self._note_for_removal(id)  # There may be room for it only now.
            log.warning("The files of %s stay in the bucket until the next scrub. %s", id, error)
        return deleted

    async def scrub(self, *, thorough: bool) -> str | None:
        remains = None
        try:
            for record in await self.records.of_kind(_TO_REMOVE):
                await self._remove_from_bucket(record.name)
        except (StoreError, SetupError) as error:
            remains = f"Deleted files remain in the bucket until `threadcrew scrub` works. {error}"
        return " ".join(filter(None, (remains, await self._scrub(thorough)))) or None

    async def _try_bucket(self) -> None:
        if self.bucket:
            await self.bucket.put(folder := f"doctor-{secrets.token_hex(8)}", "trial", b"trial")
            await self.bucket.get(folder, "trial")
            await self.bucket.remove(folder)

    async def _point_at(self, bucket: "Bucket", id: str, name: str, size: int) -> None:
        try:
            await self._write_file(id, name, _pointer(size), replace=True)
        except NoConversation:  # It was deleted during the upload.
            await bucket.remove(id)
            raise

    async def _has_pointers(self, id: str) -> bool:
        listed = await self._list_files(id)
        return any(_size_behind(name, head) is not None for name, _, head in listed)

    async def _note_for_removal(self, id: str) -> None:
        with suppress(StoreError):  # A full store must still let go.
            await keep(self.records, Record(kind=_TO_REMOVE, name=id))

    async def _remove_from_bucket(self, id: str) -> None:
        if self.bucket is None:
            raise SetupError("Set file_store to it again.")
        try:
            await self.conversation(id)
        except NotFound:
            await self.bucket.remove(id)
        await self.records.delete(_TO_REMOVE, id)

    @abstractmethod
    async def conversation(self, id: str) -> Conversation: ...

    @abstractmethod
    async def _append(self, id: str, batch: Batch, stored: Mapping[str, bytes]) -> None:
        """`stored` is what to keep under each file's name, in the same write."""

    @abstractmethod
    async def _write_file(self, id: str, name: str, stored: bytes, *, replace: bool) -> None:
        """Raises NoConversation."""

    @abstractmethod
    async def _read_file(self, id: str, name: str) -> bytes | None: ...

    @abstractmethod
    async def _list_files(self, id: str) -> list[tuple[str, int, bytes]]:
        """Each name and stored size, with the bytes too where they are as many as a pointer's."""

    @abstractmethod
    async def _delete(self, id: str, if_idle_since: datetime | None) -> bool: ...

    @abstractmethod
    async def _scrub(self, thorough: bool) -> str | None: ...


async def _name_of(content: bytes) -> str:
    return await asyncio.to_thread(lambda: hashlib.sha256(content).hexdigest())


def _pointer(size: int) -> bytes:
    return _POINTER + b"%0*d" % (POINTER_BYTES - len(_POINTER), size)


def _size_behind(name: str, stored: bytes) -> int | None:
    """None unless it is a pointer."""
    is_shaped_so = len(stored) == POINTER_BYTES and stored.startswith(_POINTER)
    if not is_shaped_so or hashlib.sha256(stored).hexdigest() == name:
        return None
    return int(stored.removeprefix(_POINTER))
