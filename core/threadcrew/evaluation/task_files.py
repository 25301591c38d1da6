"""Reads a task file. One's own tasks are YAML, read as forgivingly as a team file."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, Self

from pydantic import Field, model_validator
from yaml import Node, ScalarNode

from threadcrew.agent.replies.python_source import definitions, parse
from threadcrew.errors import SetupError
from threadcrew.evaluation.humaneval import read_humaneval
from threadcrew.evaluation.right_answers import problem_with_right_answer
from threadcrew.evaluation.task import MAX_TASKS, Asked, Task
from threadcrew.sandbox.paths import check_workspace_path
from threadcrew.teams.checks import Check, CommandCheck, TestsCheck
from threadcrew.teams.files.document import Contents, read_document
from threadcrew.teams.files.loading import file_beside, neighbours_of
from threadcrew.teams.files.nodes import Read, Unreadable, find
from threadcrew.teams.files.reader import TeamReader
from threadcrew.values import Value

TASK_SUFFIX = ".task.yaml"

_TASKS = Contents("list of tasks", "- {id: sum, task: Print 6 times 7, expect: 42}")


def read_tasks(path: Path) -> list[Task]:
    """Raises SetupError with each mistake as `file:line: ...`."""
    name = path.name.casefold()
    if path.is_dir():
        tasks = _read_folder(path)
    elif name.endswith((".jsonl", ".jsonl.gz")):
        tasks = read_humaneval(path)
    elif name.endswith((".yaml", ".yml")):
        tasks = _TaskReader(path, set()).tasks()
    else:
        raise SetupError(
            f"{path}: a task file ends in .yaml, or in .jsonl or .jsonl.gz for HumanEval's format. "
            "There is no folder of this name either."
        )
    if not tasks:
        raise SetupError(f"{path}: has no tasks. Add one.")
    return tasks


def _read_folder(folder: Path) -> list[Task]:
    paths = sorted([*folder.glob(f"[!.]*{TASK_SUFFIX}"), *folder.glob(f"*/[!.]*{TASK_SUFFIX}")])
    if not paths:
        raise SetupError(
            f"{folder}: has no file NAME{TASK_SUFFIX}, and nor have the folders directly in it. "
            "Name one team's folder, such as tasks/analyst."
        )
    ids: set[str] = set()
    tasks: list[Task] = []
    for path in paths:
        tasks += _TaskReader(path, ids).tasks()
        if len(tasks) > MAX_TASKS:
            raise SetupError(f"{folder}: has over {MAX_TASKS:,} tasks. Split it.")
    return tasks


class _Entry(Value):
    id: str = Field(min_length=1, max_length=200)
    task: str = Field(min_length=1)
    files: tuple[tuple[str, Path], ...] = ()
    checks: tuple[Check, ...] = ()
    hidden_tests: str | None = None
    expect: str | None = None
    answer: str | None = None
    asked: Asked | None = None

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        if self.hidden_tests is None and not (self.answer or (self.expect or "").strip()):
            raise ValueError(
                "a task needs hidden_tests or expect, or an answer, or nothing could score it."
            )
        if self.answer is not None and (problem := problem_with_right_answer(self.answer)):
            raise ValueError(f"answer: {problem}")
        if self.hidden_tests is None:
            return self
        if parse(self.hidden_tests) is None:
            raise ValueError("hidden_tests: this is not valid Python. Put it under a |.")
        if not any(name.lower().startswith("test") for name in definitions(self.hidden_tests)):
            raise ValueError("hidden_tests: pytest would find no test here. Add a def test_...")
        return self


class _TaskReader(TeamReader):
    prose = (*TeamReader.prose, "task", "hidden_tests", "expect", "answer")

    def __init__(self, path: Path, taken_ids: set[str]) -> None:
        super().__init__(neighbours_of(path, "a task"))
        self._path = path
        self._ids = taken_ids

    def tasks(self) -> list[Task]:
        with suppress(Unreadable):
            tasks = self.items(read_document(self._path, _TASKS), "the file", self._task)
            if not self.problems:
                return list(tasks)
        raise self.mistakes_in(self._path)

    def _task(self, node: Node, subject: str) -> Task:
        self._neighbours = neighbours_of(self._path, "a task")  # Each has the whole limit.
        readers: dict[str, Read[Any]] = {
            "files": self._list_of(lambda at, _: self._fetch(at, "file", self._given)),
            "checks": self._list_of(self._check),
            "hidden_tests": self._hidden_tests,
        }
        entry = self.model(node, "a task", _Entry, readers)
        if entry.id in self._ids:
            self.fail(node, f"the id {entry.id!r} is taken. Give each task its own.")
        self._ids.add(entry.id)
        files, tests = dict(entry.files), entry.hidden_tests
        in_checks = [text for check in entry.checks for text in _own_files(check)]
        named = find(node, "hidden_tests")
        if named and (str(PurePosixPath(named.value)) in files or tests in in_checks):
            self.fail(named, "the team would see these hidden tests. Take them out of files.")
        expected = entry.expect if (entry.expect or "").strip() else None
        return Task(
            entry.id,
            entry.task,
            files,
            entry.checks,
            tests,
            expected=expected,
            right_answer=entry.answer,
            asked=entry.asked,
        )

    def _given(self, name: str) -> tuple[str, Path]:
        path = file_beside(self._path, name)
        if path.samefile(self._path):
            raise SetupError("the team would see what it is scored by. Take this file out.")
        return check_workspace_path(str(PurePosixPath(name))), path

    def _hidden_tests(self, node: Node, subject: str) -> str:
        if isinstance(node, ScalarNode) and node.value.endswith(".py") and "\n" not in node.value:
            return self._fetch(node, subject, self._neighbours.text)
        return self.text(node, subject)


def _own_files(check: Check) -> Iterable[str]:
    return check.files.values() if isinstance(check, CommandCheck | TestsCheck) else ()
