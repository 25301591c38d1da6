"""Has the sandbox unpack an archive of source. The server only ever sees the files."""

import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from pydantic import ValidationError

from threadcrew.conversation.events import Project
from threadcrew.errors import InvalidInput
from threadcrew.files.previews import POLICY
from threadcrew.sandbox.guest.protocol import UNPACKED, WORKSPACE
from threadcrew.sandbox.interface import MAX_WORKSPACE_FILES, Content, Job, Sandbox
from threadcrew.settings.capacity import Capacity
from threadcrew.values import Value

SPARE_FILES = 25
"""A project leaves room for what its work adds."""

_ARCHIVE = re.compile(r"(\.tar)?\.(zip|tar|tgz|tbz2?|txz|gz|bz2|xz)$", re.IGNORECASE)
# In a folder of such a name, every file would count as a test or as its configuration.
_RESERVED = ("test", "tests", "pytest", "_pytest", "unittest", "skills")


class StaysPacked(InvalidInput):
    """Its message is a clause of our own, and `example` a name from the archive."""

    def __init__(self, why: str, example: str = "") -> None:
        super().__init__(why)
        self.example = example


@dataclass(frozen=True)
class Unpacked:
    top: str
    """The folder that the archive had around the project, if any."""
    files: Mapping[str, bytes]
    left_out: tuple[str, ...]


class _Report(Value):
    is_project: bool
    top: str = ""
    left_out: tuple[str, ...] = ()
    refusal: str = ""
    example: str = ""


def is_archive(path: str) -> bool:
    """By its name, since a workbook, a wheel and a jar are zips too."""
    return _ARCHIVE.search(path) is not None


async def unpack(
    sandbox: Sandbox,
    archive: Content,
    sizes: Collection[int],
    capacity: Capacity,
    *,
    is_repository: bool = False,
) -> Unpacked | None:
    """None if it holds no source. `sizes` are those of the files that the workspace has."""
    room = MAX_WORKSPACE_FILES - SPARE_FILES - len(sizes), capacity.total_bytes - sum(sizes)
    limits = [str(max(limit, 0)) for limit in (*room, capacity.file_bytes)]
    command = ("unpack-project", "archive", *limits, *["--repository"] * is_repository)
    needed_mb = capacity.total_mb + len(archive) // 2**20 + 1
    policy = POLICY.model_copy(update={"disk_mb": max(POLICY.disk_mb, needed_mb + 32)})
    capacity = capacity.model_copy(update={"total_mb": needed_mb})
    result = await sandbox.run(Job(command, {"archive": archive}, policy, capacity=capacity))
    if result.limit:
        raise StaysPacked(f"opening it reached the {result.limit} limit. Send a smaller one")
    try:
        report = _Report.model_validate_json(result.stdout)
    except ValidationError:
        raise StaysPacked("it could not be read. Make it again") from None
    if not report.is_project:
        return None
    if report.refusal:
        raise StaysPacked(report.refusal, report.example)
    if result.notes:
        raise StaysPacked("a name in it cannot be shown. Rename that file", result.notes[0])
    files = {path.removeprefix(f"{UNPACKED}/"): data for path, data in result.changed.items()}
    return Unpacked(report.top, files, report.left_out)


def import_paths(projects: Sequence[Project]) -> tuple[str, ...]:
    """The latest project's come first. Among several, the one that a command starts in wins."""
    folders = [folder for project in reversed(projects) for folder in _sources(project)]
    return ("src", ".") * (len(projects) > 1) + tuple(f"{WORKSPACE}/{it}" for it in folders)


def _sources(project: Project) -> Iterator[str]:
    """Never a package itself, or a folder whose `types.py` would stand for Python's own."""
    paths = {file.path for file in project.files}
    for folder in (f"{project.home}/src", project.home):
        if f"{folder}/__init__.py" in paths:
            yield folder.rpartition("/")[0]
        elif paths.isdisjoint(f"{folder}/{name}.py" for name in sys.stdlib_module_names):
            yield folder


def new_folder(name: str, paths: Collection[str]) -> str:
    """One that none of the paths is in, and that needs no quotes in a command."""
    stem = re.sub(r"[^\w.]+", "-", _ARCHIVE.sub("", name.rpartition("/")[2]))[:40].strip("-.")
    stem = f"{stem}-project".lstrip("-") if not stem or stem in _RESERVED else stem
    taken = {path.partition("/")[0] for path in paths}
    numbered = (f"{stem}-{number}" for number in count(2))
    return stem if stem not in taken else next(each for each in numbered if each not in taken)
