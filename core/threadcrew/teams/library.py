"""Teams by name: the operator's, and the built-in ones."""

from dataclasses import dataclass
from pathlib import Path

from threadcrew.errors import SetupError
from threadcrew.teams.files import load_team
from threadcrew.teams.files.folder import BUILT_IN, TeamFolder
from threadcrew.teams.team import Team


@dataclass(frozen=True)
class Listing:
    teams: tuple[Team, ...]
    problems: tuple[str, ...]
    """One message for each file that cannot be used."""


class TeamLibrary:
    """Reads the folder at every call, so an edit needs no restart."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder or BUILT_IN

    def get(self, name: str) -> Team:
        """Raises NotFound, or SetupError if that team's file is bad. Letter case is ignored."""
        return load_team(TeamFolder(self._folder).file(name))

    def listing(self) -> Listing:
        folder = TeamFolder(self._folder)
        teams, problems = [], []
        for name in folder.names:
            try:
                teams.append(load_team(folder.file(name)))
            except SetupError as error:
                problems.append(str(error))
        return Listing(tuple(teams), tuple(dict.fromkeys(problems)))
