"""Large bodies and downloads wait on disk for the network, and take turns in memory.

So memory is held only while the server itself is at work, and a slow peer holds only its own
share of the disk.
"""

import asyncio
import os
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple
from weakref import WeakValueDictionary

from fastapi import Request
from starlette.requests import ClientDisconnect

from threadcrew.byte_limit import SMALL_BYTES, ByteLimit
from threadcrew.errors import InvalidInput, OverLimit, TooLarge
from threadcrew.store.interface import Store, StoreError
from threadcrew.teams.people import Person

MEMORY_BYTES = 40 * 2**20
"""As sent. Parsing, decoding and storing a body take about three times as much."""
DISK_BYTES, DISK_BYTES_FOR_A_CROWD, DISK_BYTES_FOR_A_CALLER = 2 * 2**30, 2**30, 256 * 2**20
PIECE_BYTES = SMALL_BYTES
PIECE_SECONDS = 60.0
TRANSFER_SECONDS = 900.0
TURN_SECONDS = 300.0
_RETRY_AFTER = timedelta(seconds=10)


class Share(NamedTuple):
    """A site's visitors are one crowd, and a new name gains a visitor nothing."""

    crowd: str
    caller: str

    @classmethod
    def of(cls, person: Person) -> "Share":
        caller = person.address or person.id
        return cls(caller if person.site is None else f"site {person.site}", caller)


class _SharedLimit:
    """Each waits within their own share first, so that one who asks for much delays only them."""

    def __init__(self, total: int, for_a_crowd: int, for_a_caller: int) -> None:
        self.total = ByteLimit(total)
        self._for_a_crowd, self._for_a_caller = for_a_crowd, for_a_caller
        self._shares = WeakValueDictionary[Share | str, ByteLimit]()

    @asynccontextmanager
    async def holding(self, size: int, share: Share) -> AsyncIterator[None]:
        own = self._shares.setdefault(share, ByteLimit(self._for_a_caller))
        crowds = self._shares.setdefault(share.crowd, ByteLimit(self._for_a_crowd))
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(TURN_SECONDS):
                    for limit in (own, crowds, self.total):
                        await held.enter_async_context(limit.holding(size))
            except TimeoutError:
                busy = "Too many large files are on their way. Try again, with fewer at a time."
                raise OverLimit(busy, datetime.now(UTC) + _RETRY_AFTER, first=True) from None
            yield


class Transfers:
    """What a transfer takes is entered on the stack `held`, and given back when that closes."""

    def __init__(self, store: Store, data_dir: Path) -> None:
        self._store = store
        # The system's temporary folder is often memory, but with Redis there may be no other.
        self._folder = data_dir if os.access(data_dir, os.W_OK) else None
        self.memory = _SharedLimit(MEMORY_BYTES, MEMORY_BYTES, MEMORY_BYTES)
        self.disk = _SharedLimit(DISK_BYTES, DISK_BYTES_FOR_A_CROWD, DISK_BYTES_FOR_A_CALLER)

    async def receive(
        self, request: Request, limit: int, share: Share, held: AsyncExitStack, *, weight: int = 1
    ) -> bytes:
        """The whole body. `weight` is for one that swells more than a file does when parsed."""
        stated = request.headers.get("content-length")
        most = limit if stated is None or "transfer-encoding" in request.headers else int(stated)
        if most > limit:
            raise _too_large(limit)
        pieces = _pieces(request, limit)
        if len(first := await anext(pieces)) <= SMALL_BYTES:
            return first
        async with self.disk.holding(most, share):
            try:
                with self._spool() as spool:
                    await asyncio.to_thread(spool.write, first)
                    async for piece in pieces:
                        await asyncio.to_thread(spool.write, piece)
                    size = spool.tell()
                    await held.enter_async_context(self.memory.holding(size * weight, share))
                    spool.seek(0)
                    return await asyncio.to_thread(spool.read, size)
            except OSError as error:
                raise StoreError(
                    f"An upload could not be written to {self._folder or tempfile.gettempdir()} "
                    f"({error.strerror}). Free some space there, then try again."
                ) from error

    async def fetch(
        self,
        conversation: str,
        sha256: str,
        read: Callable[[], Awaitable[bytes]],
        share: Share,
        held: AsyncExitStack,
    ) -> IO[bytes]:
        """What `read` gives of that file, in a form that can wait for a slow reader."""
        size = (await self._store.file_sizes(conversation)).get(sha256, 0)
        await held.enter_async_context(self.disk.holding(size, share))
        async with AsyncExitStack() as in_memory:
            await in_memory.enter_async_context(self.memory.holding(size, share))
            content = await read()
            if size > SMALL_BYTES:
                with suppress(OSError), ExitStack() as on_failure:
                    spool = on_failure.enter_context(self._spool())
                    await asyncio.to_thread(spool.write, content)
                    spool.seek(0)
                    held.enter_context(on_failure.pop_all())
                    return spool
            held.push_async_exit(in_memory.pop_all())  # Reading works on a full disk too.
            return BytesIO(content)

    def _spool(self) -> IO[bytes]:
        """It has no name, so not even a crash leaves it behind."""
        return tempfile.TemporaryFile(dir=self._folder)


def transfers_of(request: Request) -> Transfers:
    transfers: Transfers = request.app.state.transfers
    return transfers


async def _pieces(request: Request, limit: int) -> AsyncIterator[bytes]:
    """Each but the last is over PIECE_BYTES long."""
    chunks, size, seconds_left = request.stream(), 0, TRANSFER_SECONDS
    while True:
        piece, began = bytearray(), time.monotonic()
        try:
            async with asyncio.timeout(min(PIECE_SECONDS, seconds_left)):
                while len(piece) <= PIECE_BYTES and (chunk := await anext(chunks, b"")):
                    piece += chunk
        except ClientDisconnect:
            raise InvalidInput(
                "The connection closed before the body was whole. Try again."
            ) from None
        except TimeoutError:
            raise InvalidInput("The body came too slowly. Try again, or send less.") from None
        seconds_left -= time.monotonic() - began
        if (size := size + len(piece)) > limit:
            raise _too_large(limit)
        yield bytes(piece)
        if len(piece) <= PIECE_BYTES:
            return


def _too_large(limit: int) -> TooLarge:
    size = f"{limit // 2**20} MB" if limit >= 2**20 else f"{limit // 2**10} KB"
    return TooLarge(f"That is over the limit of {size}. Send less.")
