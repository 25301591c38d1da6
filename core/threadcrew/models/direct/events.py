"""Server-sent events, from bytes that may be split anywhere."""

from codecs import BOM_UTF8

from threadcrew.models.transport import Unreadable

MAX_EVENT_BYTES = 16 * 2**20  # The longest reply in one event, all of it escaped, is 6 MB.


class EventReader:
    def __init__(self) -> None:
        self._open_line = bytearray()
        self._data: list[bytes] = []
        self._size = 0
        self._after_return = False

    def feed(self, received: bytes) -> list[str]:
        """The data of each event that these bytes complete."""
        is_split_ending = self._after_return and received.startswith(b"\n")
        self._after_return = received.endswith(b"\r")
        events = []
        for piece in received[is_split_ending:].splitlines(keepends=True):
            self._size += len(piece)
            if self._size > MAX_EVENT_BYTES:
                raise Unreadable
            line = piece.rstrip(b"\r\n")
            if len(line) == len(piece):
                self._open_line += piece
                continue
            if self._open_line:
                line = bytes(self._open_line) + line
                self._open_line.clear()
            if not line:
                if data := b"\n".join(self._data).strip():
                    events.append(data.decode(errors="replace"))
                self._data, self._size = [], 0
            elif line.startswith((b"data:", BOM_UTF8 + b"data:")):
                self._data.append(line.partition(b":")[2])
        return events
