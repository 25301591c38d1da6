"""Decides whether a piece of work solves its task, in a sandbox that no agent has touched."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from threadcrew.conversation.originals import is_test_configuration
from threadcrew.effects.verdicts import Pytest
from threadcrew.evaluation.right_answers import problem_with_answer
from threadcrew.evaluation.task import Task
from threadcrew.sandbox.interface import Job, JobResult, Sandbox, SandboxPolicy
from threadcrew.settings.capacity import Capacity

_HIDDEN_FILE = "test_hidden.py"
_OWN_SETTINGS = "test_hidden.ini"
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Work:
    files: Mapping[str, bytes]
    said: str
    """What its program printed or, where none ran, its answer."""
    answer: str = ""
    """Where there is none, or it is only code, `said` stands for it."""
    crashed: bool = False
    """What a program printed on its way to a crash is no answer."""


@dataclass(frozen=True)
class Examiner:
    sandbox: Sandbox
    policy: SandboxPolicy
    capacity: Capacity

    async def problem_with(self, work: Work, task: Task) -> str | None:
        if task.expected and not holds(work.said, task.expected):
            return f"Expected {task.expected.strip()!r} in:\n{work.said}"
        printed = "" if work.crashed else work.said
        answer = work.answer if _CODE.sub("", work.answer).strip() else printed
        if task.right_answer and (problem := problem_with_answer(answer, task.right_answer)):
            return problem
        if task.hidden_tests is None:
            return None
        files = {path: each for path, each in work.files.items() if not _could_rig_tests(path)}
        tests = Pytest(["::".join(filter(None, [_HIDDEN_FILE, task.only_test]))])
        files |= {_HIDDEN_FILE: task.hidden_tests.encode(), _OWN_SETTINGS: b"[pytest]\n"}
        return tests.problem(await self.run([*tests.command, "-c", _OWN_SETTINGS], files))

    async def run(
        self, command: Sequence[str], files: Mapping[str, bytes], *, show_value: bool = False
    ) -> JobResult:
        offline = self.policy.model_copy(update={"hosts": ()})
        job = Job(tuple(command), files, offline, capacity=self.capacity, show_value=show_value)
        return await self.sandbox.run(job)


def _could_rig_tests(path: str) -> bool:
    """A file such as pyproject.toml may be the work itself, and pytest is pointed elsewhere."""
    return is_test_configuration(path) and not path.endswith((".toml", ".cfg", ".ini"))


def holds(text: str, expected: str) -> bool:
    """Whole words and numbers, whatever their case and spacing: 42 is not in 142, 42.5 or -42."""
    words = r"\s+".join(map(re.escape, expected.split()))
    before = r"(?<!\w)" if re.match(r"\w", expected.strip()) else ""
    after = r"(?!\w)" if re.search(r"\w\s*\Z", expected) else ""
    if expected.strip()[0].isdigit():
        before += r"(?<!\d[.,])(?<!(?<!\w)-)"
    if expected.strip()[-1].isdigit():
        zeros = r"0*" if re.search(r"\.\d+\s*\Z", expected) else r"(\.0+)?"
        after = rf"{zeros}{after}(?![.,]\d)"
    return re.search(before + words + after, text, re.IGNORECASE) is not None
