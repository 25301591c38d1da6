"""Teams by name: the operator's, and the built-in ones."""

from pathlib import Path

import yaml

from threadcrew.errors import NotFound
from threadcrew.teams.team import Team

BUILT_IN = Path(__file__).with_name("builtin")


class TeamLibrary:
    def __init__(self, folder: Path | None) -> None:
        self._folders = [BUILT_IN] if folder is None else [folder, BUILT_IN]

    def get(self, name: str) -> Team:
        for folder in self._folders:
            for path in folder.glob("*.yaml"):
                if path.stem == name:
                    return Team.model_validate(yaml.safe_load(path.read_bytes()))
        raise NotFound(f"There is no team {name!r}.")
