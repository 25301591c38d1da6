"""Reads a team from its nodes, resolving the shorthands that only files have."""

from collections.abc import Callable, Collection
from pathlib import PurePosixPath
from typing import Any, Protocol, TypeVar, get_args

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from threadcrew.errors import ThreadcrewError
from threadcrew.sandbox.paths import check_workspace_path
from threadcrew.teams import checks, endings
from threadcrew.teams.agents import TYPE_NAMES, Agent
from threadcrew.teams.files import autogen
from threadcrew.teams.files.nodes import TRUTH, NodeReader, Read, Unreadable, find, is_null
from threadcrew.teams.team import AUTOGEN_SPELLINGS, Team
from threadcrew.typed_text import spelled
from threadcrew.values import Value

T = TypeVar("T")

_CHECKS: dict[str, type[Value]] = {
    "command": checks.CommandCheck,
    "tests": checks.TestsCheck,
    "lint": checks.LintCheck,
    "output": checks.OutputCheck,
    "json_schema": checks.SchemaCheck,
    "rubric": checks.RubricCheck,
    "file": checks.FileCheck,  # Last, because a schema check may have a file too.
}
_ENDINGS: dict[str, type[Value]] = {
    "keyword": endings.Keyword,
    "approved_by": endings.ApprovedBy,
    "no_progress": endings.NoProgress,
    "predicate": endings.Predicate,
    "any": endings.AnyOf,
    "all": endings.AllOf,
    **dict.fromkeys(endings.Spent.model_fields, endings.Spent),
}
_KEYS_OF_NO_KIND = ("name", "match", "files", "said_by")


class Neighbours(Protocol):
    """What a team file may refer to. Both raise a ThreadcrewError that says why they cannot."""

    def team(self, reference: str) -> Team: ...

    def text(self, relative_path: str) -> str: ...


class TeamReader(NodeReader):
    prose: Collection[str] = (
        *("description", "system_message", "reference", "command", "output", "files"),
        *("banned_phrases", "required_words", "judged"),
    )
    refused = {
        **autogen.MAPPED_DIFFERENTLY,
        "supplied_by": "cannot be set: a check in a team file is the team's. Remove it.",
        "group_chat": "must be the file's only top-level key. Indent all the others under it.",
    }
    spellings = AUTOGEN_SPELLINGS

    def __init__(self, neighbours: Neighbours) -> None:
        super().__init__()
        self._neighbours = neighbours

    def document(self, root: Node, default_name: str) -> Team:
        pasted = autogen.group_chat(root)

        def finish(values: dict[str, Any]) -> dict[str, Any]:
            return {"name": default_name, **(autogen.as_group(values) if pasted else values)}

        return self.model(pasted or root, "a team", Team, self._team_readers(), finish)

    def _team_readers(self) -> dict[str, Read[Any]]:
        return {
            "participants": self._list_of(self._participant),
            "checks": self._list_of(self._check),
            "until": lambda node, key: None if is_null(node) else self._ending(node, key),
            "admin": self._admin,
        }

    def _participant(self, node: Node, subject: str) -> Agent | Team:
        if isinstance(node, ScalarNode):
            return Agent.model_validate(self.choice(node, "an agent's type", TYPE_NAMES))
        if find(node, "team"):
            return self._included(node)
        if find(node, "participants", "pattern"):
            return self.model(node, "a team", Team, self._team_readers())
        return self._agent(node)

    def _admin(self, node: Node, subject: str) -> Agent | str | None:
        if isinstance(node, MappingNode):
            return self._agent(node)
        return None if is_null(node) else self.text(node, subject)

    def _agent(self, node: Node) -> Agent:
        def finish(values: dict[str, Any]) -> dict[str, Any]:
            renamed = {"reference_file": "reference"}
            return {renamed.get(key, key): value for key, value in values.items()}

        if find(node, "reference") and (file := find(node, "reference_file")):
            self.report(file, "an agent has reference or reference_file, not both. Keep one.")
        readers: dict[str, Read[Any]] = {
            "type": lambda node, key: self.choice(node, key, TYPE_NAMES),
            "reference_file": lambda node, key: self._fetch(node, key, self._neighbours.text),
        }
        return self.model(node, "an agent", Agent, readers, finish)

    def _included(self, node: Node) -> Team:
        readers: dict[str, Read[Any]] = {
            "team": lambda node, key: self._fetch(node, key, self._neighbours.team),
            "name": self.text,
        }
        before = len(self.problems)
        _, values = self.fields(node, "an included team", readers)
        if len(self.problems) > before:
            raise Unreadable
        return self.validated(node, Team, {**dict(values.pop("team")), **values})

    def _check(self, node: Node, subject: str) -> Value:
        if isinstance(node, ScalarNode):
            command = self.text(node, "command")
            return self.validated(node, checks.CommandCheck, {"command": command})
        model = _CHECKS[self._kind(node, "a check", _CHECKS)]
        shorthands: dict[str, Read[Any]] = {"tests": self._tests, "files": self._files}
        readers = {key: read for key, read in shorthands.items() if key in model.model_fields}
        return self.model(node, "a check", model, readers)

    def _tests(self, node: Node, subject: str) -> tuple[str, ...]:
        if isinstance(node, SequenceNode):
            return self.items(node, subject, self.text)
        word = self.text(node, subject)
        if (truth := TRUTH.get(word.casefold())) is False or is_null(node):
            self.fail(node, "tests must be true or name test files. For none, remove the check.")
        return () if truth else (word,)

    def _files(self, node: Node, subject: str) -> dict[str, str]:
        def read_file(name: str) -> tuple[str, str]:
            text = self._neighbours.text(name)
            return check_workspace_path(str(PurePosixPath(name))), text

        if not isinstance(node, MappingNode):
            return dict(self.items(node, subject, lambda at, _: self._fetch(at, "file", read_file)))
        for name in _keys(node):
            self._fetch(name, "file", check_workspace_path)
        return self.mapping(node, subject, self.text)

    def _ending(self, node: Node, subject: str) -> Value | str:
        if isinstance(node, ScalarNode):
            return self.choice(node, "an ending", get_args(endings.Milestone))
        if isinstance(node, SequenceNode):
            self.fail(node, "a list of endings must be under `any:` or `all:`.")
        kind = self._kind(node, "an ending", _ENDINGS)
        readers = {kind: self._list_of(self._ending)} if kind in ("any", "all") else {}
        return self.model(node, subject, _ENDINGS[kind], readers)

    def _kind(self, node: Node, subject: str, kinds: Collection[str]) -> str:
        """The key that says what a check or an ending is."""
        if not (kind := next((kind for kind in kinds if find(node, kind)), None)):
            for key in _keys(node):
                if isinstance(key, ScalarNode) and not spelled(key.value, _KEYS_OF_NO_KIND):
                    self.fail(key, self.unknown_key(key.value, kinds))
            self.fail(node, f"{subject} needs one of these keys: {', '.join(kinds)}.")
        return kind

    def _list_of(self, read: Read[T]) -> Read[tuple[T, ...]]:
        return lambda node, subject: self.items(node, subject, read)

    def _fetch(self, node: Node, subject: str, fetch: Callable[[str], T]) -> T:
        try:
            return fetch(self.text(node, subject))
        except ThreadcrewError as error:
            self.fail(node, f"{subject}: {error}")


def _keys(node: Node) -> list[Node]:
    return [key for key, _ in node.value] if isinstance(node, MappingNode) else []
