"""Turns any amount of any bytes into a bounded, readable text."""

import re

from threadcrew.sandbox.interface import MAX_KEPT_OUTPUT_BYTES

_HALF = (MAX_KEPT_OUTPUT_BYTES - 100) // 2  # The rest is for the mark.

_ESCAPE_SEQUENCE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # Colours and cursor movements.
    r"|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # Window titles and links.
    r"|\x1b[ -/]*[0-~]"
)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


class KeptOutput:
    """The head and the tail of a stream. What lies between them is only counted."""

    def __init__(self) -> None:
        self._head = b""
        self._tail = b""
        self.size = 0

    def add(self, data: bytes) -> None:
        self.size += len(data)
        room = _HALF - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-_HALF:]

    def text(self) -> str:
        if self.size <= 2 * _HALF:
            whole = readable(self._head + self._tail)
            # It may have grown: a byte that is not UTF-8 becomes a character of three.
            if len(whole.encode()) <= MAX_KEPT_OUTPUT_BYTES:
                return whole
            head = tail = whole
        else:
            head, tail = readable(self._head), readable(self._tail)
        return (
            head.encode()[:_HALF].decode(errors="ignore")
            + f"\n[... cut: {self.size:,} bytes were printed in all ...]\n"
            + tail.encode()[-_HALF:].decode(errors="ignore")
        )


def readable(data: bytes) -> str:
    text = _ESCAPE_SEQUENCE.sub("", data.decode(errors="replace"))
    text = _CONTROL_CHARACTER.sub("\N{REPLACEMENT CHARACTER}", text)
    # A progress bar redraws its line after a carriage return. Its last state is enough.
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))


def last_words(data: bytes) -> str:
    """The last line of a program's complaint, which is where the cause usually is."""
    return readable(data).strip().rpartition("\n")[2][-300:]
