"""Whether a job that checks code has passed, and if not, what to say of it."""

import re
import secrets
import shlex
from collections.abc import Iterable

from threadcrew.languages import as_argument
from threadcrew.sandbox.guest.protocol import WORKSPACE
from threadcrew.sandbox.interface import JobResult

# Progress, banners, carets and advice: half of a short report, and no help in a repair.
_PYTEST_DECORATION = re.compile(
    r"^([.FEsxX]+ +\[ *\d+%\]|=+ (FAILURES|ERRORS) =+|[ ^]+|E +(Use -v to get more diff)?)\n",
    re.MULTILINE,
)
_PYTEST_HEADING = re.compile(r"^_{3,} (.+) _{3,}$", re.MULTILINE)


class Pytest:
    """One run of pytest. Its exit status is not enough: `os._exit(0)` gives one with no test."""

    def __init__(self, targets: Iterable[str], project: str = "", *options: str) -> None:
        """In a project's folder, its own configuration says where modules are."""
        self._report = f"report-{secrets.token_hex(8)}.xml"
        options += ("-q", "--tb=short", "-rN", f"--junitxml={WORKSPACE}/{self._report}")
        # Many make warnings errors, and were written for an older pytest than the sandbox's.
        lenient = ("-W", "ignore::pytest.PytestDeprecationWarning")
        options += lenient if project else ("-o", "pythonpath=.")
        self.command = ["pytest", *options, *map(as_argument, targets)]
        if project:
            self.command = in_folder(project, shlex.join(self.command))

    def problem(self, result: JobResult) -> str | None:
        suite = re.search(rb"<testsuite ([^>]{0,1000})>", result.changed.get(self._report, b""))
        counts = {
            k.decode(): int(n) for k, n in re.findall(rb'(\w+)="(\d+)"', suite[1] if suite else b"")
        }
        if result.exit_code or counts.get("failures") or counts.get("errors"):
            return _PYTEST_HEADING.sub(r"\1", _PYTEST_DECORATION.sub("", failure(result)))
        if counts.get("tests", 0) <= counts.get("skipped", 0):
            return f"No test was reported as passed.\n{result.stdout}"
        return None


def in_folder(folder: str, command: str) -> list[str]:
    return ["bash", "-c", f"cd {shlex.quote(folder)} || exit; {command}" if folder else command]


def failure(result: JobResult) -> str:
    ending = (
        f"Stopped at the {result.limit} limit." if result.limit else f"Exit {result.exit_code}."
    )
    return "\n".join(filter(None, [result.stdout.strip(), result.stderr.strip(), ending]))
