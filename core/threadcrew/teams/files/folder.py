"""Which file in a folder defines which team."""

import re
from collections.abc import Iterable
from pathlib import Path

from threadcrew.errors import NotFound, SetupError
from threadcrew.teams.files.autogen import declared_name
from threadcrew.teams.files.document import read_document
from threadcrew.text import clip, suggestion
from threadcrew.typed_text import read_text, tidy

BUILT_IN = Path(__file__).parent.with_name("builtin")
SUFFIXES = (".yaml", ".yml")

_NAME_LINE = re.compile(
    r"^[^\S\n]*name\s*+[:=]\s*+[\"']?([^\"'#\n]+)", re.IGNORECASE | re.MULTILINE
)


class TeamFolder:
    """The names in a folder at this moment, over those of the built-in teams."""

    def __init__(self, folder: Path) -> None:
        self._names: dict[str, str] = {}
        self._files = self._index(BUILT_IN) | self._index(folder)

    @property
    def names(self) -> list[str]:
        return [self._names[key] for key in sorted(self._files)]

    def file(self, name: str) -> Path:
        """The name is only ever compared with those found, so it cannot act as a path."""
        if not (files := self._files.get(tidy(name).casefold())):
            name = clip(name, 100)
            raise NotFound(f"There is no team {name!r}. {suggestion(name, self.names)}")
        if len(files) > 1:
            raise SetupError(
                f"{' and '.join(map(str, files))} each define the team {name!r}. "
                "Give each its own `name`."
            )
        return files[0]

    def _index(self, folder: Path) -> dict[str, list[Path]]:
        files: dict[str, list[Path]] = {}
        for path in _team_files(folder):
            for key, name in {name.casefold(): name for name in _claimed_names(path)}.items():
                files.setdefault(key, []).append(path)
                self._names[key] = name
        return files


def _team_files(folder: Path) -> list[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise SetupError(
            f"The teams folder {folder} cannot be read: {error.strerror}. "
            "Create it, or correct THREADCREW_TEAMS_DIR."
        ) from None
    return [
        path
        for path in paths
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and not path.is_dir()
    ]


def _claimed_names(path: Path) -> Iterable[str]:
    """A broken file claims each name that it may have, so that no built-in takes its place."""
    try:
        return [declared_name(read_document(path)) or path.stem]
    except SetupError:
        return [path.stem, *_name_in_broken_file(path)]


def _name_in_broken_file(path: Path) -> list[str]:
    try:
        return [tidy(name) for name in _NAME_LINE.findall(read_text(path))[:1]]
    except SetupError:
        return []
