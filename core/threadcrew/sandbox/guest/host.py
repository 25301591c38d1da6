"""The runner's end of the stream to the host."""

import sys

from .protocol import HEADER, Kind, frame


class HostGone(Exception):
    """The host cancelled the job, or died."""


def receive() -> tuple[Kind, bytes]:
    kind, length = HEADER.unpack(_read(HEADER.size))
    return Kind(kind), _read(length)


def send(kind: Kind, payload: bytes) -> None:
    sys.stdout.buffer.write(frame(kind, payload))
    sys.stdout.buffer.flush()


def _read(size: int) -> bytes:
    data = sys.stdin.buffer.read(size)
    if len(data) < size:
        raise HostGone
    return data
