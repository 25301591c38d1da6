"""The runner's end of the stream to the host.

It bypasses `sys.stdin` and `sys.stdout`, which a fork inherits and must find untouched.
"""

import os
import select

from .protocol import HEADER, Kind, frame

INCOMING, OUTGOING = 0, 1


class HostGone(Exception):
    """The host cancelled the job, or died."""


def has_spoken(*, within: float) -> bool:
    return bool(select.select([INCOMING], [], [], within)[0])


def receive() -> tuple[Kind, bytes]:
    kind, length = HEADER.unpack(_read(HEADER.size))
    return Kind(kind), _read(length)


def send(kind: Kind, payload: bytes) -> None:
    unsent = memoryview(frame(kind, payload))
    while unsent:
        unsent = unsent[os.write(OUTGOING, unsent) :]


def _read(size: int) -> bytes:
    pieces = []
    while size:
        if not (piece := os.read(INCOMING, size)):
            raise HostGone
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)
