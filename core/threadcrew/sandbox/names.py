"""Turns whatever an upload was called into a name that a workspace can hold."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from itertools import count
from pathlib import PurePosixPath

from threadcrew.errors import InvalidInput
from threadcrew.sandbox.paths import check_workspace_path

MAX_STEM_BYTES = 200
MAX_SUFFIX_BYTES = 20


def workspace_names(names: Iterable[str]) -> list[str]:
    """A path that is sound keeps its folders, as a project's files need them."""
    taken: dict[str, None] = {}
    for name in names:
        try:
            folder, _, last = check_workspace_path(name).rpartition("/")
            path = check_workspace_path(f"{folder}/{plain_name(last)}".lstrip("/"))
        except InvalidInput:
            path = plain_name(name)
        taken[unused_name(path, taken)] = None
    return list(taken)


def plain_name(name: str) -> str:
    """Without its folders, and with `_` for what cannot be shown. It stays recognisable."""
    last = re.split(r"[/\\]", name.rstrip("/\\"))[-1]
    shown = "".join(_plain(char) for char in unicodedata.normalize("NFC", last)).strip()
    # A leading dash would read as an option, and `C:` as a drive.
    shown = re.sub(r"^-|(?<=^[A-Za-z]):", "_", shown)
    if not shown.strip("."):
        return "file"
    path = PurePosixPath(shown)
    if len(path.suffix.encode()) > MAX_SUFFIX_BYTES:
        return _cut(shown)
    return _cut(path.stem) + path.suffix


def unused_name(name: str, taken: Collection[str]) -> str:
    """Pasted pictures, for one, are all called image.png."""
    path = PurePosixPath(name)
    numbered = (str(path.with_name(f"{path.stem}-{number}{path.suffix}")) for number in count(2))
    return name if name not in taken else next(each for each in numbered if each not in taken)


def _plain(char: str) -> str:
    match unicodedata.category(char):
        case "Zs":  # A screenshot's name has a narrow space that no model would type.
            return " "
        case "Cc" | "Cf" | "Cs" | "Zl" | "Zp":
            return "_"
        case _:
            return char


def _cut(text: str) -> str:
    return text.encode()[:MAX_STEM_BYTES].decode(errors="ignore")
