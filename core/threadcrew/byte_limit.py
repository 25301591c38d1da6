"""Bounds the bytes that a process holds at once."""

import asyncio
import ctypes
import platform
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

SMALL_BYTES = 256 * 2**10
"""Up to this nothing is counted, so that ordinary work never waits behind a large file."""
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def give_back_large_blocks() -> None:
    """Left alone, glibc keeps freed blocks of up to 32 MB, and does so for each thread."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 4 * 2**20)


class ByteLimit:
    """First come, first served. What is larger than the whole limit has it to itself."""

    def __init__(self, size: int) -> None:
        self.size, self.held = size, 0
        self._line, self._freed = asyncio.Lock(), asyncio.Event()

    @asynccontextmanager
    async def holding(self, size: int) -> AsyncIterator[None]:
        if size <= SMALL_BYTES:
            yield
            return
        async with self._line:
            while self.held and self.held + size > self.size:
                self._freed.clear()
                await self._freed.wait()
            self.held += size
        try:
            yield
        finally:
            self.held -= size
            self._freed.set()
