"""The results file: a line of JSON for each score, added as soon as it is known."""

import json
import os
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from threadcrew.conversation.events import Outcome
from threadcrew.errors import SetupError
from threadcrew.values import Value

RESULTS_VERSION = 1

Solver = Literal["team", "one_shot"]


class Score(Value):
    """This is the stored format."""

    version: int = RESULTS_VERSION
    task: str
    solver: Solver
    digest: str
    """Of the task and whoever tried it. A score is reused only while both are unchanged."""
    solved: bool
    solved_at_first: bool
    outcome: Outcome | None = None
    attempts: int
    tokens: int
    usd: float | None
    seconds: float
    conversation: str | None = None
    answer: str
    problem: str | None


class ResultsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with path.open("a+b") as file:
                file.seek(0)
                lines = file.read().splitlines(keepends=True)
                # A kill in the middle of a write leaves half a line, whose task is tried again.
                torn = lines.pop() if lines and _is_torn(lines[-1]) else b""
                scores = [self._score(line, n) for n, line in enumerate(lines, 1) if line.strip()]
                file.truncate(file.tell() - len(torn))
                if lines and not lines[-1].endswith(b"\n"):
                    file.write(b"\n")
        except OSError as error:
            raise self._unwritable(error) from None
        self._by_digest = {score.digest: score for score in scores}
        teams = [score for score in scores if score.solver == "team"]
        self.last_time = {score.task: score for score in teams}
        """The team's latest score for each task, when the file was opened."""
        self.once_solved = {score.task for score in teams if score.solved}

    def get(self, digest: str) -> Score | None:
        return self._by_digest.get(digest)

    def add(self, score: Score) -> None:
        try:
            with self.path.open("ab") as file:
                file.write(score.model_dump_json().encode() + b"\n")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise self._unwritable(error) from None
        self._by_digest[score.digest] = score

    def _score(self, line: bytes, number: int) -> Score:
        try:
            fields = json.loads(line)
            if (version := fields["version"]) > RESULTS_VERSION:
                raise SetupError(
                    f"{self.path} is in results format {version}, and this Threadcrew reads up to "
                    f"format {RESULTS_VERSION}. Upgrade Threadcrew."
                )
            return Score.model_validate(fields)
        except (ValueError, TypeError, KeyError, RecursionError, ValidationError):
            raise SetupError(
                f"{self.path}:{number}: this is not a result of threadcrew eval. Remove the line, "
                "or name another file with --results."
            ) from None

    def _unwritable(self, error: OSError) -> SetupError:
        return SetupError(
            f"Cannot write {self.path}: {error.strerror}. Name another file with --results."
        )


def _is_torn(line: bytes) -> bool:
    start = b'{"version":%d,"task"' % RESULTS_VERSION
    if line.endswith(b"\n") or not start.startswith(line[: len(start)]):
        return False
    try:
        json.loads(line)
    except ValueError:
        return True
    return False
