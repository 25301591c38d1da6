"""The languages that a sandbox runs, and how their files are named."""

import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import PurePosixPath


@dataclass(frozen=True)
class Language:
    name: str
    labels: tuple[str, ...]
    """What a code fence may call it."""
    suffix: str
    run: tuple[str, ...]
    check_syntax: tuple[str, ...] = ()
    lint: tuple[str, ...] = ()
    needs: str | None = None
    """A program that not every sandbox has."""


@dataclass(frozen=True)
class Languages:
    all: tuple[Language, ...]
    """Where two share a label or a suffix, the first has it."""
    installed: Container[str] | None = None
    """The sandbox's programs. Until it has been asked, it is taken to have them all."""

    def labelled(self, label: str) -> Language | None:
        return next((each for each in self.all if label.casefold() in each.labels), None)

    def of(self, path: str) -> Language | None:
        return next((each for each in self.all if PurePosixPath(path).suffix == each.suffix), None)

    def can_run(self, language: Language | None) -> bool:
        if language is None:
            return False
        return not language.needs or self.installed is None or language.needs in self.installed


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
JAVASCRIPT = Language(
    name="javascript",
    labels=("javascript", "js", "node", "nodejs"),
    suffix=".js",
    run=("node",),
    check_syntax=("node", "--check"),
    lint=("node", "--check"),
    needs="node",
)
SQL = Language(
    name="sql",
    labels=("sql", "sqlite", "sqlite3"),
    suffix=".sql",
    run=("run-sql",),
    check_syntax=("run-sql", "--check"),
    lint=("run-sql", "--check"),
)
GO = Language(
    name="go",
    labels=("go", "golang"),
    suffix=".go",
    run=("run-go",),
    check_syntax=("gofmt", "-e", "-l"),
    lint=("gofmt", "-e", "-l"),
    needs="go",
)
RUST = Language(name="rust", labels=("rust", "rs"), suffix=".rs", run=("run-rust",), needs="rustc")
BUILT_IN = Languages((PYTHON, BASH, JAVASCRIPT, SQL, GO, RUST))

DELIVERED_ONLY = {
    **dict.fromkeys(("typescript", "ts"), ".ts"),
    **dict.fromkeys(("cpp", "c++"), ".cpp"),
    **{label: f".{label}" for label in ("c", "java", "php", "html")},
    "ruby": ".rb",
}
"""By fence label, the suffixes of code that is saved but not run, unless an operator adds it."""

_TEST_FILE = re.compile(r"(^|/)(tests?/.*|tests?([_-][^/]*)?\.\w+|[^/]*(_test|\.test)\.\w+)$")
_PYTEST_FILE = re.compile(r"tests?(_.*)?\.py|.*_test\.py")


def language_of(path: str) -> Language | None:
    """Among the built-in ones, for what must not depend on settings, such as folding a log."""
    return BUILT_IN.of(path)


def is_test_file(path: str) -> bool:
    return _TEST_FILE.search(path) is not None


def is_pytest_file(path: str) -> bool:
    return _PYTEST_FILE.fullmatch(PurePosixPath(path).name) is not None


def is_program_file(path: str) -> bool:
    return language_of(path) is not None and not is_test_file(path)


def is_source_file(path: str) -> bool:
    """A program, or part of one, even in a language that is only delivered."""
    is_delivered = PurePosixPath(path).suffix in DELIVERED_ONLY.values()
    return is_program_file(path) or (is_delivered and not is_test_file(path))


def as_argument(path: str) -> str:
    """The path in a form that no command takes for an option."""
    return f"./{path}" if path.startswith(("-", "@", "+")) else path
