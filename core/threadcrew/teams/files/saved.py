"""Loads YAML that was typed into a browser, and so must not reach the server's files."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from threadcrew.errors import SetupError
from threadcrew.teams.files.document import BadDocument, parse_document
from threadcrew.teams.files.folder import TeamFolder
from threadcrew.teams.files.loading import (
    MAX_REFERENCED_BYTES,
    MAX_REFERENCES,
    load_team,
    texts_used_by,
)
from threadcrew.teams.files.nodes import Unreadable
from threadcrew.teams.files.reader import TeamReader
from threadcrew.teams.team import MAX_NESTING, Team
from threadcrew.typed_text import tidy


class Mistakes(SetupError):
    def __init__(self, team: str, by_line: list[tuple[int, str]]) -> None:
        super().__init__("\n".join(f"The team {team}, line {n}: {text}" for n, text in by_line))
        self.by_line = by_line


@dataclass
class _Spent:
    references: int = 0
    characters: int = 0


@dataclass(frozen=True)
class TypedTeam:
    name: str
    folder: TeamFolder
    saved: Mapping[str, str]
    """The YAML of the saved teams, by their names in folded case."""
    included_by: tuple[str, ...] = ()
    spent: _Spent = field(default_factory=_Spent)

    def load(self, text: str) -> Team:
        reader = TeamReader(self)
        try:
            with suppress(Unreadable):
                team = reader.document(parse_document(text), default_name=self.name)
                if not reader.problems:
                    return team
        except BadDocument as bad:
            raise Mistakes(self.name, [(bad.line, bad.cause)]) from None
        raise Mistakes(self.name, sorted(set(reader.problems)))

    def team(self, reference: str) -> Team:
        key, chain = tidy(reference).casefold(), (*self.included_by, self.name.casefold())
        if key in chain:
            raise SetupError(f"a team cannot include itself ({' -> '.join((*chain, key))}).")
        if len(chain) >= MAX_NESTING:
            raise SetupError(f"teams nest at most {MAX_NESTING} deep.")
        self._spend(self.saved.get(key, ""))
        if key in self.saved:
            return replace(self, name=reference, included_by=chain).load(self.saved[key])
        team = load_team(self.folder.file(reference))
        self.spent.characters += len(team.model_dump_json())
        return team

    def text(self, relative_path: str) -> str:
        if (text := self._files_in_use().get(relative_path)) is None:
            raise SetupError(
                "a saved team can use only a file that one of the server's team files uses, and "
                f"none uses {relative_path!r}. Paste the text in instead."
            )
        return self._spend(text)

    def _files_in_use(self) -> dict[str, str]:
        """Where two teams give one name to different files, that of this team's namesake wins."""
        texts: dict[str, str] = {}
        for name in sorted(self.folder.names, key=lambda n: n.casefold() == self.name.casefold()):
            with suppress(SetupError):
                texts |= texts_used_by(self.folder.file(name))
        return texts

    def _spend(self, text: str) -> str:
        self.spent.references += 1
        self.spent.characters += len(text)
        if self.spent.references > MAX_REFERENCES or self.spent.characters > MAX_REFERENCED_BYTES:
            raise SetupError(
                f"a team may refer to {MAX_REFERENCES} teams and files of "
                f"{MAX_REFERENCED_BYTES:,} characters in all. Refer to less."
            )
        return text
