"""Joins executions into one proposal, so that one card and one route show all that will run."""

import shlex
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from threadcrew.automation.lineage import Execution, sha256_of
from threadcrew.conversation.events import CodeFile, Proposal
from threadcrew.languages import BASH
from threadcrew.sandbox.names import unused_name

_SHOWING_THE_VALUE = {"python": "run-python", "node": "run-node"}


class Assembly:
    """Each step finds every file under the name, and with the content, that it had at the time.

    So a step's code, and any later version of a file, waits in a folder until a script moves it.
    """

    def __init__(self, given: Mapping[str, str], taken: Collection[str]) -> None:
        """`given` has the SHA-256 of each file that is there at the start, by its path."""
        self._present: dict[str, str | None] = dict(given)
        self._folder = unused_name(".recipe", {path.partition("/")[0] for path in taken})
        self._in_place: list[CodeFile] = []
        self._waiting: list[CodeFile] = []
        self._executions: list[Execution] = []
        self._script: list[str] = []

    def write(self, file: CodeFile) -> None:
        sha256 = sha256_of(file.code)
        if file.path not in self._present:
            self._in_place.append(file)
        elif self._present[file.path] != sha256:
            self._move_in(file)
        self._present[file.path] = sha256

    def run(self, execution: Execution, *, shows_value: bool, is_aside: bool) -> None:
        """What an aside prints goes to stderr, where no check on the output reads it."""
        program, *arguments = execution.proposal.command
        program = _SHOWING_THE_VALUE.get(program, program) if shows_value else program
        command = shlex.join([program, *arguments]) + " >&2" * is_aside
        self._executions.append(execution)
        if execution.result.step:
            [step] = execution.own_files
            self._move_in(step)
            self._script += [command, shlex.join(["rm", "-f", "--", step.path]), ""]
        else:
            for file in execution.own_files:
                self.write(file)
            self._script += [command, ""]
        self._present |= dict.fromkeys(execution.result.deleted)
        self._present |= {file.path: None for file in execution.result.files}

    def proposal(self) -> Proposal:
        first, *others = self._executions
        if not others and len(self._waiting) == bool(first.result.step):
            modules = [file for file in self._in_place if file not in first.own_files]
            return Proposal(files=(*first.own_files, *modules), command=first.proposal.command)
        lines = ["set -e", "", *self._script, f"rm -rf {self._folder}", ""]
        script = CodeFile(path=f"{self._folder}/run.sh", language=BASH.name, code="\n".join(lines))
        files = (script, *self._waiting, *self._in_place)
        return Proposal(files=files, command=(*BASH.run, script.path))

    def _move_in(self, file: CodeFile) -> None:
        path = PurePosixPath(file.path)
        waits_at = f"{self._folder}/{len(self._waiting) + 1}/{path.name}"
        self._waiting.append(file.model_copy(update={"path": waits_at}))
        if path.parent.name:
            self._script.append(shlex.join(["mkdir", "-p", "--", str(path.parent)]))
        self._script.append(shlex.join(["cp", "--", waits_at, file.path]))
