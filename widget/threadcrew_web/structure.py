"""Counts what a JSON text holds before it is parsed. Parsed, `[],` takes 25 times its size."""

import json
from codecs import BOM_UTF8

from threadcrew.errors import TooLarge

_PIECE_BYTES = 2**16


def checked_json(body: bytes, limit: int) -> bytes:
    """The body in UTF-8. Raises TooLarge if it has more than `limit` values."""
    body = _as_utf8(body)
    _check(body, limit)
    return body


def _as_utf8(body: bytes) -> bytes:
    """JSON may also come with a byte order mark, or in UTF-16 or UTF-32."""
    encoding = json.detect_encoding(body)
    if encoding.startswith("utf-8"):
        return body.removeprefix(BOM_UTF8)
    try:
        return body.decode(encoding).encode()
    except UnicodeError:
        return b"?"  # It is no JSON, as the parser will say.


def _check(body: bytes, limit: int) -> None:
    """Every value but the outermost follows a bracket or a comma that is outside any string."""
    count, in_string, escape = 0, 0, b""
    for start in range(0, len(body), _PIECE_BYTES):
        piece = (escape + body[start : start + _PIECE_BYTES]).replace(b"\\\\", b"")
        escape = b"\\" if piece.endswith(b"\\") else b""
        parts = piece.replace(b'\\"', b"").split(b'"')
        count += sum(map(b"".join(parts[in_string::2]).count, b"[{,"))
        in_string = (in_string + len(parts) - 1) % 2
        if count > limit:
            raise TooLarge(
                f"The body has more than {limit:,} fields and list items. Send fewer, or send "
                "the data as a file."
            )
