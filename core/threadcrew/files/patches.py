"""A file's change in the form that `git apply` takes, exact to the byte."""

import base64
import hashlib
import re
import string
import zlib

from threadcrew.files.diffs import hunks

MAX_TEXT_BYTES = 5_000_000
"""A larger file is given whole, as a binary one is."""

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_LENGTHS = string.ascii_uppercase + string.ascii_lowercase
_NO_BLOB = "0" * 40


def file_patch(path: str, old: bytes | None, new: bytes | None) -> bytes:
    """None stands for a file that is not there."""
    before, after = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    lines = [f"diff --git {before} {after}\n"]
    if old is None:
        lines.append(f"new file mode {_mode(new or b'')}\n")
    elif new is None:
        lines.append(f"deleted file mode {_mode(old)}\n")
    lines.append(f"index {_blob(old)}..{_blob(new)}\n")
    if any(b"\0" in each or len(each) > MAX_TEXT_BYTES for each in (old or b"", new or b"")):
        lines += ["GIT binary patch\n", _literal(new or b""), _literal(old or b"")]
    elif old or new:
        tab = "\t" * (" " in path)  # That is how `patch` finds the end of such a name.
        lines.append("--- /dev/null\n" if old is None else f"--- {before}{tab}\n")
        lines.append("+++ /dev/null\n" if new is None else f"+++ {after}{tab}\n")
        lines += map(_ended, hunks(_lines(old), _lines(new)))
    return "".join(lines).encode("latin-1")


def _lines(content: bytes | None) -> list[str]:
    """In Latin-1 a byte is a character, so any encoding comes through as it is."""
    return _LINE.findall((content or b"").decode("latin-1"))


def _ended(line: str) -> str:
    if line.startswith("@@"):
        return f"{line}\n"
    return line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _quoted(path: str) -> str:
    escaped = "".join(
        chr(byte) if byte < 0x80 and byte != ord('"') else f"\\{byte:03o}" for byte in path.encode()
    )
    return path if escaped == path else f'"{escaped}"'


def _mode(content: bytes) -> str:
    """As in the sandbox. An edit names no mode, and so keeps the file's own."""
    return "100755" if content.startswith(b"#!") else "100644"


def _blob(content: bytes | None) -> str:
    if content is None:
        return _NO_BLOB
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def _literal(content: bytes) -> str:
    packed, width = zlib.compress(content), len(_LENGTHS)
    rows = (packed[start : start + width] for start in range(0, len(packed), width))
    lines = (
        f"{_LENGTHS[len(row) - 1]}{base64.b85encode(row, pad=True).decode()}\n" for row in rows
    )
    return f"literal {len(content)}\n{''.join(lines)}\n"
