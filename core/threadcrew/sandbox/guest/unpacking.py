"""`unpack-project ARCHIVE MAX_FILES MAX_BYTES MAX_FILE_BYTES [--repository]`.

It puts the project's files in `files/` and prints a report in JSON. Only the contents of regular
files are ever written, so no link or device comes into being.
"""

import json
import lzma
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from .protocol import MANIFESTS, TOOLS_FOLDERS, UNPACKED

MAX_LEFT_OUT = 200
_CODE = re.compile(
    r"\.(py[ix]?|[cm]?[jt]sx?|vue|go|rs|java|kt|scala|c|h|cc|[ch]pp|cs|swift|rb|php|pl|lua|r|jl"
    r"|sh|ps1|tf|ex|hs|dart)$",
    re.IGNORECASE,
)
_DESKTOP_LITTER = re.compile(r"(^|/)(__MACOSX(/|$)|(\.DS_Store|Thumbs\.db|\._[^/]*|Icon\r)$)")
_LEADS_OUTSIDE = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")
_MARKS_A_TOOLS_FOLDER = ("pyvenv.cfg", "CACHEDIR.TAG")
_UTF8_NAMES, _ENCRYPTED = 0x800, 0x1
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)


class Member(NamedTuple):
    name: str
    stored_as: str
    size: int
    open: Callable[[], IO[bytes] | None] | None
    """None for a link, or for anything else that is no regular file."""
    is_locked: bool = False


class StaysPacked(Exception):
    """Why, and the member that shows it."""


def main(arguments: list[str]) -> None:
    archive, *limits = arguments[:4]
    report: dict[str, Any] = {"is_project": False}
    try:
        with members_of(Path(archive)) as members:
            _unpack(members, report, *map(int, limits), is_repository="--repository" in arguments)
    except StaysPacked as refusal:
        report["refusal"], report["example"] = refusal.args
    except NotImplementedError:
        report["refusal"] = "its compression is of a rare kind. Send it as .tar.gz"
    except _DAMAGE:
        report["refusal"] = "it is damaged. Make it again"
    if "refusal" in report:
        shutil.rmtree(UNPACKED, ignore_errors=True)
    print(json.dumps(report))


@contextmanager
def members_of(path: Path) -> Iterator[list[Member]]:
    """In the archive's order, without its folders and what a desktop slips in."""
    with path.open("rb") as file:
        is_zip = file.read(4) in (b"PK\3\4", b"PK\5\6")
    with zipfile.ZipFile(path) if is_zip else tarfile.open(path) as archive:
        members = _zipped(archive) if isinstance(archive, zipfile.ZipFile) else _tarred(archive)
        yield [member for member in members if not _DESKTOP_LITTER.search(member.name)]


def _zipped(archive: zipfile.ZipFile) -> Iterator[Member]:
    for info in archive.infolist():
        name = info.filename
        if not info.flag_bits & _UTF8_NAMES:  # macOS and Linux write UTF-8 without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        if not (name := name.replace("\\", "/")).endswith("/"):
            read = None if stat.S_ISLNK(info.external_attr >> 16) else partial(archive.open, info)
            is_locked = bool(info.flag_bits & _ENCRYPTED)
            yield Member(name, info.filename, info.file_size, read, is_locked)


def _tarred(archive: tarfile.TarFile) -> Iterator[Member]:
    files: dict[str, tarfile.TarInfo] = {}
    for info in archive:
        if file := info if info.isfile() else files.get(info.linkname) if info.islnk() else None:
            files[info.name] = file
            yield Member(info.name, info.name, file.size, partial(archive.extractfile, file))
        elif not info.isdir():
            yield Member(info.name, info.name, 0, None)


def _unpack(
    members: list[Member],
    report: dict[str, Any],
    max_files: int,
    max_bytes: int,
    max_file_bytes: int,
    *,
    is_repository: bool,
) -> None:
    by_path = {PurePosixPath(member.name): member for member in members}
    root = PurePosixPath() if is_repository else _root(list(by_path))
    by_path = {PurePosixPath(*path.parts[len(root.parts) :]): it for path, it in by_path.items()}
    files, left_out = _sorted_out(by_path)
    report["is_project"] = is_repository or _is_source(files)
    if not report["is_project"]:
        return
    report["top"], report["left_out"] = root.name, left_out[:MAX_LEFT_OUT]
    for path, member in by_path.items():
        if _LEADS_OUTSIDE.search(member.name) or any(it in by_path for it in path.parents):
            raise StaysPacked("a path in it leads outside its folder", member.name)
    _must_fit(list(files.values()), max_files, max_bytes, max_file_bytes)
    for path, member in files.items():
        Path(UNPACKED, path).parent.mkdir(parents=True, exist_ok=True)
        source = member.open and member.open()
        assert source
        with source, Path(UNPACKED, path).open("wb") as target:
            shutil.copyfileobj(source, target)


def _root(paths: list[PurePosixPath]) -> PurePosixPath:
    """The one top folder, if there is one, or a deeper one that is plainly the project."""
    shared = set(paths[0].parents) if paths else set()
    for path in paths:
        shared.intersection_update(path.parents)
    folders = sorted(shared | {PurePosixPath()}, key=lambda folder: len(folder.parts))
    if any(path.is_absolute() for path in paths):
        return PurePosixPath()
    if any(path.parent == folders[-1] and path.name in MANIFESTS for path in paths):
        return folders[-1]
    return folders[1] if folders[1:] and folders[1].name != "src" else folders[0]


def _sorted_out(
    members: dict[PurePosixPath, Member],
) -> tuple[dict[PurePosixPath, Member], list[str]]:
    """The project's own files, and the links and the tools' folders that are left out."""
    marked = {path.parent for path in members if path.name in _MARKS_A_TOOLS_FOLDER}
    files, left_out = {}, {}
    for path, member in members.items():
        inwards = [*reversed(path.parents), path][1:]
        if foreign := next((p for p in inwards if p.name in TOOLS_FOLDERS or p in marked), None):
            left_out[str(foreign)] = foreign.name != "__pycache__"
        elif member.open is None or not _can_be_named(path):
            left_out[str(path).encode(errors="replace").decode()] = True
        else:
            files[path] = member
    return files, sorted(path for path, is_worth_naming in left_out.items() if is_worth_naming)


def _can_be_named(path: PurePosixPath) -> bool:
    if re.search(r"[\\\x00-\x1f\ud800-\udfff]", str(path)):
        return False
    return len(str(path).encode()) < 900 and all(len(it.encode()) < 256 for it in path.parts)


def _is_source(files: Iterable[PurePosixPath]) -> bool:
    """A batch of data does not become a project through one script that came with it."""
    paths = list(files)
    code = sum(bool(_CODE.search(path.name)) for path in paths)
    has_a_manifest = any(str(path) in MANIFESTS for path in paths)
    return code > 0 and (has_a_manifest or 5 * code >= len(paths))


def _must_fit(files: list[Member], max_files: int, max_bytes: int, max_file_bytes: int) -> None:
    total, remedy = sum(file.size for file in files), "Take only the part that matters"
    for file in files:
        if file.is_locked:
            raise StaysPacked("it needs a password. Send it without one", "")
        if file.size > max_file_bytes:
            limit = f"{max_file_bytes >> 20} MB"
            raise StaysPacked(f"a file in it is over the limit of {limit}. {remedy}", file.name)
    if len(files) > max_files:
        room = f"there is room for {max_files:,}"
        raise StaysPacked(f"it holds {len(files):,} files, and {room}. {remedy}", "")
    if total > max_bytes:
        room = f"there is room for {max_bytes / 2**20:,.1f}"
        raise StaysPacked(f"it holds {total / 2**20:,.1f} MB, and {room}. {remedy}", "")
