"""Loads a team file together with the teams and the files that it refers to."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from threadcrew.errors import SetupError
from threadcrew.teams.files.document import read_document
from threadcrew.teams.files.folder import SUFFIXES, TeamFolder
from threadcrew.teams.files.nodes import Unreadable
from threadcrew.teams.files.reader import Neighbours, TeamReader
from threadcrew.teams.team import MAX_NESTING, Team
from threadcrew.text import suggestion
from threadcrew.typed_text import read_exact_text

MAX_REFERENCES = 100
MAX_REFERENCED_BYTES = 2_000_000


def load_team(path: str | Path) -> Team:
    """The team in a YAML file. Raises SetupError with every mistake, each as `file:line: ...`."""
    return _TeamFile(Path(path), (), _Allowance()).load()


def texts_used_by(path: Path) -> dict[str, str]:
    """The files that the team file itself refers to, by the names that it gives them."""
    file = _TeamFile(path, (), _Allowance())
    file.load()
    return file.texts


def neighbours_of(path: Path, owner: str) -> Neighbours:
    return _TeamFile(path, (), _Allowance(owner))


@dataclass
class _Allowance:
    """What one team may still pull in, through all of its includes. A run records it all."""

    owner: str = "a team"
    files: int = MAX_REFERENCES
    size: int = MAX_REFERENCED_BYTES

    def spend(self, path: Path) -> None:
        self.files -= 1
        with suppress(OSError):  # Reading it will say what is wrong.
            self.size -= path.stat().st_size
        if self.files < 0 or self.size < 0:
            raise SetupError(
                f"{self.owner} may refer to {MAX_REFERENCES} files of "
                f"{MAX_REFERENCED_BYTES:,} bytes in all. Refer to less."
            )


@dataclass(frozen=True)
class _TeamFile:
    path: Path
    included_by: tuple[Path, ...]
    allowance: _Allowance
    texts: dict[str, str] = field(default_factory=dict)

    def load(self) -> Team:
        reader = TeamReader(self)
        with suppress(Unreadable):
            team = reader.document(read_document(self.path), default_name=self.path.stem)
            if not reader.problems:
                return team
        raise reader.mistakes_in(self.path)

    def team(self, reference: str) -> Team:
        is_file = reference.lower().endswith(SUFFIXES)
        path = (
            file_beside(self.path, reference)
            if is_file
            else TeamFolder(self.path.parent).file(reference)
        )
        chain = (*self.included_by, self.path)
        if os.path.realpath(path) in map(os.path.realpath, chain):
            cycle = " -> ".join(each.name for each in (*chain, path))
            raise SetupError(f"a team cannot include itself ({cycle}). Remove one of these links.")
        if len(chain) >= MAX_NESTING:
            raise SetupError(f"teams nest at most {MAX_NESTING} deep.")
        self.allowance.spend(path)
        try:
            return _TeamFile(path, chain, self.allowance).load()
        except SetupError as error:
            raise SetupError(f"{reference!r} has mistakes of its own:\n{error}") from None

    def text(self, relative_path: str) -> str:
        path = file_beside(self.path, relative_path)
        self.allowance.spend(path)
        self.texts[relative_path] = read_exact_text(path)
        return self.texts[relative_path]


def file_beside(file: Path, relative_path: str) -> Path:
    """The file may come from someone else, so it cannot read `.env` or `~/.ssh`."""
    folder, given = file.parent, Path(relative_path)
    path = folder / given
    try:
        if given.is_absolute() or not path.resolve().is_relative_to(folder.resolve()):
            raise SetupError(
                f"{relative_path!r} must be a relative path that stays inside the folder "
                f"of {file.name}. Copy the file there."
            )
        if any(part.startswith(".") and part != ".." for part in given.parts):
            raise SetupError(f"{relative_path!r} is hidden, and may hold secrets. Rename it.")
        if path.is_file():
            return path
        others = sorted(each.name for each in path.parent.glob("[!.]*") if each.is_file())
    except (OSError, ValueError, RuntimeError):  # Too long, a NUL in it, or a loop of links.
        raise SetupError(f"{relative_path!r} is not a usable path. Correct it.") from None
    raise SetupError(f"there is no file {path}. {suggestion(given.name, others)}")
