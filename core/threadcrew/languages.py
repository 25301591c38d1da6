"""The languages that a sandbox runs, and how their files are named."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath


@dataclass(frozen=True)
class Language:
    name: str
    labels: tuple[str, ...]
    """What a code fence may call it."""
    suffix: str
    run: tuple[str, ...]
    check_syntax: tuple[str, ...]
    lint: tuple[str, ...]


PYTHON = Language(
    name="python",
    labels=("python", "python3", "py", "py3"),
    suffix=".py",
    run=("python",),
    check_syntax=("python", "-I", "-m", "py_compile"),
    lint=("pyflakes",),
)
BASH = Language(
    name="bash",
    labels=("bash", "sh", "shell", "zsh"),
    suffix=".sh",
    run=("bash",),
    check_syntax=("bash", "-n"),
    lint=("bash", "-n"),
)
LANGUAGES = (PYTHON, BASH)
DELIVERED_ONLY = {
    **dict.fromkeys(("javascript", "js", "node"), ".js"),
    **dict.fromkeys(("typescript", "ts"), ".ts"),
    **dict.fromkeys(("go", "golang"), ".go"),
    **dict.fromkeys(("rust", "rs"), ".rs"),
    **dict.fromkeys(("cpp", "c++"), ".cpp"),
    **{label: f".{label}" for label in ("c", "java", "php", "sql", "html")},
    "ruby": ".rb",
}
"""By fence label, the suffixes of code that is saved but that no sandbox runs."""

_TEST_FILE = re.compile(r"(^|/)(tests?/.*|tests?([_-][^/]*)?\.\w+|[^/]*_test\.\w+)$")


def language_labelled(label: str) -> Language | None:
    return next((each for each in LANGUAGES if label.casefold() in each.labels), None)


def language_of(path: str) -> Language | None:
    return next((each for each in LANGUAGES if PurePosixPath(path).suffix == each.suffix), None)


def is_test_file(path: str) -> bool:
    return _TEST_FILE.search(path) is not None


def is_program_file(path: str) -> bool:
    return language_of(path) is not None and not is_test_file(path)


def as_argument(path: str) -> str:
    """The path in a form that no command takes for an option."""
    return f"./{path}" if path.startswith(("-", "@", "+")) else path
