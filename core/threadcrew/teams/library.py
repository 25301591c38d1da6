"""Teams by name: those saved in the console, then the operator's files, then the built-in ones."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from threadcrew.errors import NotFound, SetupError
from threadcrew.teams.files import load_team
from threadcrew.teams.files.folder import BUILT_IN, TeamFolder
from threadcrew.teams.files.saved import TypedTeam
from threadcrew.teams.team import Team
from threadcrew.text import clip, suggestion
from threadcrew.typed_text import tidy

FetchSaved = Callable[[], Awaitable[Mapping[str, str]]]
"""Gives the YAML of each saved team, by its name."""


@dataclass(frozen=True)
class Listing:
    teams: tuple[Team, ...]
    problems: tuple[str, ...]
    """One message for each team that cannot be used."""


class TeamLibrary:
    """Reads the folder at every call, so an edit needs no restart.

    Saved teams are in the store, which only `refresh` reads. Await it before acting on a team.
    """

    def __init__(self, folder: Path | None, fetch_saved: FetchSaved | None = None) -> None:
        self._folder = folder or BUILT_IN
        self._fetch_saved = fetch_saved
        self._saved: Mapping[str, str] = {}
        self._asked = self._answered = 0

    async def refresh(self) -> None:
        if self._fetch_saved:
            self._asked = turn = self._asked + 1
            saved = await self._fetch_saved()
            if turn > self._answered:  # A slow answer must not undo a later one.
                self._saved, self._answered = saved, turn

    async def find(self, name: str) -> Team | None:
        """That team as it is now, if there is one."""
        await self.refresh()
        with suppress(NotFound):
            return await asyncio.to_thread(self.get, name)
        return None

    def get(self, name: str) -> Team:
        """Raises NotFound, or SetupError if that team is bad. Letter case is ignored."""
        return self._load(name, TeamFolder(self._folder))

    def listing(self) -> Listing:
        folder = TeamFolder(self._folder)
        teams, problems = [], []
        for name in self._names(folder):
            try:
                teams.append(self._load(name, folder))
            except SetupError as error:
                problems.append(str(error))
        return Listing(tuple(teams), tuple(dict.fromkeys(problems)))

    def file(self, name: str) -> Path:
        """The team file of that name, whether or not a saved team stands in its place."""
        return TeamFolder(self._folder).file(name)

    def from_files(self) -> Listing:
        return TeamLibrary(self._folder).listing()

    def read(self, text: str, name: str) -> Team:
        """The team in that YAML, were it saved under that name. Raises Mistakes."""
        return self._typed(name, TeamFolder(self._folder)).load(text)

    def with_saved(self, name: str, text: str | None) -> "TeamLibrary":
        """As it would be, were that YAML saved or, for None, the team withdrawn."""
        others = {n: each for n, each in self._saved.items() if n.casefold() != name.casefold()}
        changed = TeamLibrary(self._folder)
        changed._saved = others | ({name: text} if text else {})
        return changed

    def broken_by(self, name: str, text: str | None) -> list[str]:
        """The mistakes that other saved teams would gain by `with_saved`."""
        changed, folder = self.with_saved(name, text), TeamFolder(self._folder)
        others = (other for other in self._saved if other.casefold() != name.casefold())
        problems = {other: changed._problem(other, folder) for other in others}
        return [new for other, new in problems.items() if new and not self._problem(other, folder)]

    def _problem(self, name: str, folder: TeamFolder) -> str | None:
        try:
            self._load(name, folder)
        except SetupError as error:
            return str(error)
        return None

    def _load(self, name: str, folder: TeamFolder) -> Team:
        for saved_name, text in self._saved.items():
            if saved_name.casefold() == tidy(name).casefold():
                return self._typed(saved_name, folder).load(text)
        try:
            return load_team(folder.file(name))
        except NotFound:
            name = clip(name, 100)
            known = self._names(folder)
            raise NotFound(f"There is no team {name!r}. {suggestion(name, known)}") from None

    def _typed(self, name: str, folder: TeamFolder) -> TypedTeam:
        return TypedTeam(name, folder, {n.casefold(): text for n, text in self._saved.items()})

    def _names(self, folder: TeamFolder) -> list[str]:
        by_key = {name.casefold(): name for name in (*folder.names, *self._saved)}
        return [by_key[key] for key in sorted(by_key)]
