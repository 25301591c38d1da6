"""Where each file of a conversation came from, and which files each execution built on."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from threadcrew.conversation import events as ev
from threadcrew.models.interface import ToolCall

Kind = Literal["upload", "tool", "written", "made"]

_LISTS_A_FOLDER = re.compile(
    r"glob\b|listdir|scandir|iterdir|readdir|\bwalk\(|\*\.\w|(^|[(|;]) *(ls|find|du|stat) ",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Source:
    """One version of a file: sent by a person or a tool, written by an agent, or made by code."""

    file: ev.File
    kind: Kind
    query: tuple[ToolCall, str] | None = None
    """The tool call that saved it, and the name of the team that made the call."""
    maker: "Execution | None" = None
    replaced: "Source | None" = None
    """What a person or a tool had sent under this name before code changed it."""

    @property
    def as_sent(self) -> "Source | None":
        return self if self.kind in ("upload", "tool") else self.replaced


Sources = Mapping[str, Source]


@dataclass(frozen=True, eq=False)
class Execution:
    """A step or a program that succeeded."""

    proposal: ev.Proposal
    hosts: tuple[str, ...]
    result: ev.ExecutionFinished
    found: Sources = field(repr=False)
    """The workspace as its card showed it, so nothing in it is outstanding."""

    @property
    def own_files(self) -> tuple[ev.CodeFile, ...]:
        """A step's card also holds whatever was outstanding, which the step may not need."""
        return self.proposal.files[:1] if self.result.step else self.proposal.files

    @property
    def code(self) -> str:
        return "\n".join(file.code for file in self.own_files)

    @property
    def lists_a_folder(self) -> bool:
        return _LISTS_A_FOLDER.search(self.code) is not None

    @property
    def uploads(self) -> Sources:
        return {path: each for path, each in self.found.items() if each.kind == "upload"}

    def needs(self) -> Sources:
        """What it used. A sent file that it names counts too, as it may only ask for the size."""
        is_sql = self.own_files[0].language == "sql"
        named = named_in(self.code, self.found, is_sql=is_sql)
        if self.result.used is not None:
            used = {path: self.found[path] for path in self.result.used if path in self.found}
            return {p: each for p, each in named.items() if each is self.found[p]} | used
        if self.result.step:
            return {p: each for p, each in self.found.items() if each.kind != "tool" or p in named}
        return {**(self.uploads if self.lists_a_folder else {}), **named}


def named_in(code: str, sources: Sources, *, is_sql: bool) -> dict[str, Source]:
    """The files that were sent and that this code names. SQL names a table without a suffix."""

    def is_named(path: PurePosixPath) -> bool:
        is_a_database = path.suffix in (".db", ".sqlite", ".sqlite3")
        return path.name in code or (is_sql and (path.stem in code or is_a_database))

    sent = {path: each.as_sent for path, each in sources.items()}
    return {path: each for path, each in sent.items() if each and is_named(PurePosixPath(path))}


class Lineage:
    def __init__(self, events: Sequence[ev.Event]) -> None:
        self.executions: list[Execution] = []
        self.approved: dict[str, Source] = {}
        """The workspace as the last card left it. What came later, nobody has approved."""
        self._sources: dict[tuple[str, str], Source] = {}
        self._team = ""
        self._card: ev.ApprovalRequested | None = None
        for event in events:
            self._follow(event)

    def source_of(self, file: ev.File) -> Source:
        return self._sources[file.path, file.sha256]

    def step_saved_as(self, file: ev.File) -> Execution | None:
        steps = (each for each in reversed(self.executions) if each.result.step)
        return next((each for each in steps if sha256_of(each.code) == file.sha256), None)

    def _follow(self, event: ev.Event) -> None:
        card = self._card
        match event:
            case ev.RunStarted():
                self._team = event.team.name
            case ev.ApprovalRequested():
                self._card = event
            case ev.ApprovalSettled() if event.decision != "approve":
                self._card = None
            case ev.Message():
                self._add(Source(file, "upload") for file in event.files)
            case ev.FilesInspected():
                self._add(Source(f, "upload") for project in event.projects for f in project.files)
            case ev.RunFinished():
                self._add(Source(f, "written") for f in event.files if f.path in event.patches)
            case ev.ToolFinished() if card and card.tool_call:
                call = card.tool_call.model_copy(update={"id": f"saved_{event.seq}"})
                self._add(Source(file, "tool", (call, self._team)) for file in event.files)
            case ev.ActionFinished(project=ev.Project(files=files)):
                self._add(Source(file, "upload") for file in files)
            case ev.ActionFinished():  # A recipe keeps a copy of what it needs of a skill.
                self._add(Source(file, "written") for file in (*event.files, *event.skill_files))
            case ev.FilesWritten() if card and card.proposal and not card.proposal.command:
                self._carry_out(card, event.files)
            case ev.FilesWritten():
                written = self._add(Source(file, "written") for file in event.files)
                self.approved |= {p: it for p, it in written.items() if self.step_saved_as(it.file)}
            case ev.ExecutionFinished() if card:
                self._carry_out(card, event.code_files)
                if event.exit_code == 0 and not event.needs:
                    self._succeeded(card, event)
            case _:
                pass

    def _carry_out(self, card: ev.ApprovalRequested, code: Iterable[ev.File]) -> None:
        inputs = {file.path: self.source_of(file) for file in card.inputs}
        self.approved = inputs | self._add(Source(file, "written") for file in code)
        self._card = None

    def _succeeded(self, card: ev.ApprovalRequested, result: ev.ExecutionFinished) -> None:
        assert card.proposal
        found = self.approved
        self.executions.append(maker := Execution(card.proposal, card.hosts, result, found))
        sent = {path: each.as_sent for path, each in found.items()}
        made = (Source(f, "made", maker=maker, replaced=sent.get(f.path)) for f in result.files)
        left = {path: each for path, each in found.items() if path not in result.deleted}
        self.approved = left | self._add(made)

    def _add(self, sources: Iterable[Source]) -> dict[str, Source]:
        added = {each.file.path: each for each in sources}
        self._sources |= {(path, each.file.sha256): each for path, each in added.items()}
        return added


def sha256_of(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()
