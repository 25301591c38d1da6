"""Lists an archive that stays packed. Nothing is unpacked, so one that swells costs nothing."""

from pathlib import Path

from ..unpacking import Member, members_of
from .text import decoded

MAX_LISTED = 25
_OPENED = 3


def describe(path: Path, *, is_zip: bool) -> str:
    kind, how = (
        ("zip", "zipfile.ZipFile({!r}).open")
        if is_zip
        else ("tar", "tarfile.open({!r}).extractfile")
    )
    with members_of(path) as members:
        lines = [
            f"A {kind} archive of {len(members):,} file(s), {sum(m.size for m in members):,} "
            f"bytes unpacked. Open one with {how.format(str(path))}(NAME).",
            *(f"{m.stored_as!r}, {m.size:,} bytes{_start(m)}" for m in members[:_OPENED]),
            *(f"{m.stored_as!r}, {m.size:,} bytes" for m in members[_OPENED:MAX_LISTED]),
        ]
    return "\n".join(lines)


def _start(member: Member) -> str:
    if member.is_locked:
        return ", needs a password"
    if not (file := member.open and member.open()):
        return ", a link"
    with file:
        found = decoded(b"".join(file.readline(200) for _ in range(3)))
    return f", begins {found[0]!r}" if found else ""
