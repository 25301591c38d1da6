"""Serves files that untrusted code made, so that none can run as a page on this origin."""

import asyncio
import os
import re
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import IO

from fastapi.responses import StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from threadcrew_web import transfers

# A file's name proves nothing, so the type comes from its first bytes. SVG can hold scripts.
_RASTER_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF.{4}WEBP",
}
_SIGNATURE_BYTES = 12


class InertDownload(StreamingResponse):
    """It closes `held` at its end, which comes early for a reader that is too slow."""

    def __init__(self, file: IO[bytes], held: AsyncExitStack) -> None:
        head, size = file.read(_SIGNATURE_BYTES), file.seek(0, os.SEEK_END)
        file.seek(0)
        rasters = (kind for kind, start in _RASTER_SIGNATURES.items() if re.match(start, head))
        super().__init__(
            iter(partial(file.read, transfers.PIECE_BYTES), b""),
            media_type=next(rasters, "application/octet-stream"),
            headers={
                "Content-Length": str(size),
                "Content-Disposition": "attachment",
                "Content-Security-Policy": "default-src 'none'; sandbox",
            },
        )
        self._held = held

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            async with asyncio.timeout(transfers.PIECE_SECONDS):
                await send(message)

        with suppress(TimeoutError):  # The server then closes the connection.
            async with self._held, asyncio.timeout(transfers.TRANSFER_SECONDS):
                await super().__call__(scope, receive, send_in_time)
