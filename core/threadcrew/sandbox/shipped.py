"""The files in this package that a sandbox is made from."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from threadcrew.settings import Settings
from threadcrew.zones import zone_files

_HERE = Path(__file__).parent

GUEST_PARENT = "/opt/threadcrew"
"""Where a sandbox has the `guest` package."""
OFFICE = "/opt/office"
OFFICE_TITLE = "Adding scipy, python-docx, fonts and other office packages to the sandbox, once"


def image_files(*names: str) -> dict[str, bytes]:
    return {name: (_HERE / "image" / name).read_bytes() for name in names}


def core_lists() -> list[bytes]:
    """This release's requirements.txt, then those that earlier releases will have installed."""
    released = sorted((_HERE / "image/released").iterdir(), reverse=True)
    paths = [_HERE / "image/requirements.txt", *released]
    return list(dict.fromkeys(path.read_bytes() for path in paths))


def wants_office(settings: Settings) -> bool:
    """An operator's own image is left as it is, unless they say otherwise."""
    asked = settings.sandbox_office
    return not settings.sandbox_image if asked is None else asked


def office_files() -> dict[str, bytes]:
    return image_files("install_office.py", "office.txt", "fonts.txt")


def one_a_line(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in sorted(set(names))).encode()


@cache
def guest_files() -> dict[str, bytes]:
    """With our own time zones, since an image or a host may have none."""
    return {f"guest/zoneinfo/{name}": content for name, content in zone_files().items()} | {
        path.relative_to(_HERE).as_posix(): path.read_bytes()
        for path in sorted((_HERE / "guest").rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }


def mode_of(content: bytes) -> int:
    """Not every installer keeps the executable bit, so it is not read from the file."""
    return 0o755 if content.startswith(b"#!") else 0o644


def runner_command(enforcement: str, cpus: float) -> list[str]:
    """To be run in GUEST_PARENT."""
    return ["python3", "-E", "-S", "-X", "utf8", "-m", "guest", enforcement, str(cpus)]


def content_hash(files: Mapping[str, bytes], *facts: str) -> str:
    return hashlib.sha256(repr((sorted(files.items()), facts)).encode()).hexdigest()[:16]
