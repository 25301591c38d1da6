"""Reads tasks in HumanEval's format: a line of JSON for each function to write."""

import gzip
import zlib
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from threadcrew.agent.replies.fences import fenced
from threadcrew.agent.replies.python_source import parse
from threadcrew.errors import SetupError
from threadcrew.evaluation.examples import examples_as_tests
from threadcrew.evaluation.task import MAX_TASKS, Task
from threadcrew.teams.checks import TestsCheck
from threadcrew.typed_text import SAVE_AS_UTF8, UNDECODED, as_text
from threadcrew.validation import in_plain_words

MAX_BYTES = 200 * 2**20
_GZIP = b"\x1f\x8b"

# As in HumanEval itself, the program follows the prompt, and so has its imports and helpers.
_HIDDEN_TESTS = """\
exec({prompt!r})
exec(compile(open("main.py", "rb").read(), "main.py", "exec"))
{test}


def test_hidden(_function={entry_point}):
    check(_function)
"""


class _Line(BaseModel):
    """Other fields are ignored, `canonical_solution` among them."""

    task_id: str = Field(min_length=1)
    prompt: str = Field(min_length=1)
    entry_point: str
    test: str


def read_humaneval(path: Path) -> list[Task]:
    tasks: dict[str, Task] = {}
    for number, text in enumerate(_text_of(path).split("\n"), 1):
        if not text.strip():
            continue
        try:
            task = _task(_parsed(text))
            if tasks.setdefault(task.id, task) is not task:
                raise SetupError(f"the task_id {task.id!r} is taken. Give each task its own.")
        except SetupError as error:
            raise SetupError(f"{path}:{number}: {error}") from None
        if len(tasks) > MAX_TASKS:
            raise SetupError(f"{path}: has over {MAX_TASKS:,} tasks. Split the file.")
    return list(tasks.values())


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            is_packed = file.peek(2).startswith(_GZIP)
            content = (gzip.GzipFile(fileobj=file) if is_packed else file).read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise SetupError(f"{path}: is cut short or damaged. Fetch it again.") from None
    except OSError as error:
        raise SetupError(f"{path}: cannot be read: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise SetupError(f"{path}: is over the limit of {MAX_BYTES >> 20} MB. Split the file.")
    if (text := as_text(content)) is None or UNDECODED in text:
        raise SetupError(f"{path}: is not text in a known encoding. {SAVE_AS_UTF8}")
    return text


def _parsed(text: str) -> _Line:
    try:
        line = _Line.model_validate_json(text)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        if error["loc"]:
            raise SetupError(in_plain_words(str(error["loc"][0]), error)) from None
        raise SetupError("this is not a JSON object. Put each task on one line.") from None
    if not line.entry_point.isidentifier():
        raise SetupError("entry_point must be the name of a Python function.")
    if parse(line.test) is None or "def check(" not in line.test:
        raise SetupError("test must be Python that defines check(candidate).")
    return line


def _task(line: _Line) -> Task:
    checks = []
    if examples := examples_as_tests(line.prompt, line.entry_point):
        files = {"test_examples.py": examples}
        checks = [TestsCheck(name="the examples in the task", tests=tuple(files), files=files)]
    prompt = line.prompt if parse(line.prompt) else ""  # A bare signature does not run alone.
    return Task(
        id=line.task_id,
        text=f"Write this Python function.\n\n{fenced(line.prompt.strip(), 'python')}",
        checks=tuple(checks),
        hidden_tests=_HIDDEN_TESTS.format(
            prompt=prompt, test=line.test, entry_point=line.entry_point
        ),
        only_test="test_hidden",
    )
