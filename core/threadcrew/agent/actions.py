"""What an agent can do besides talk. A class's docstring and fields are what its model reads."""

import inspect
from collections.abc import Container
from functools import cache
from typing import Annotated

from pydantic import Field, StringConstraints, ValidationError

from threadcrew.models.interface import ToolCall, ToolSpec
from threadcrew.schemas import WithoutFieldTitles
from threadcrew.teams.agents import Agent
from threadcrew.tools.arguments import parse_arguments, wrong_arguments
from threadcrew.values import Value

DEFAULT_LINES = 2000
MAX_CHOICES = 10
MAX_DELIVERED = 100

_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class RunCode(Value):
    """Runs a program in the working folder. Returns its exit status, what it printed, and the
    files and pictures that it made. Each call is a new process: variables are lost, and files are
    kept if it exits 0. The code is in a file such as step.py only while it runs."""

    code: str = Field(min_length=1)
    language: str = Field(default="python", description="Such as python, bash, javascript or sql.")
    title: str = Field(default="", description="What it is for, in a few words for the person.")


class ReadFile(Value):
    """Returns lines of a text file, a picture, a description of any other file, or a folder's
    listing. The path "." lists all files."""

    path: str
    start: int = Field(default=1, ge=1, description="The first line, counting from 1.")
    lines: int = Field(default=DEFAULT_LINES, ge=1)


class WriteFile(Value):
    """Makes a text file, or replaces one whole. Folders are made as needed."""

    path: str
    content: str


class EditFile(Value):
    """Replaces one passage of a text file."""

    path: str
    old: str = Field(min_length=1, description="Must occur exactly once, with its indentation.")
    new: str


class Deliver(Value):
    """Names the files that go to the person with your answer, in place of any that you named
    before. Unless you call it, they get every file that was made or changed."""

    paths: tuple[str, ...] = Field(max_length=MAX_DELIVERED)


class AskPerson(Value):
    """Asks the person and waits for the reply. Only for a fact or a decision that the work depends
    on, and that you can neither find out nor reasonably assume."""

    question: _Words = Field(max_length=2000)
    choices: tuple[Annotated[_Words, Field(max_length=75)], ...] = Field(
        default=(), max_length=MAX_CHOICES, description="Buttons. They can still write freely."
    )


Action = RunCode | ReadFile | WriteFile | EditFile | Deliver | AskPerson

_ACTIONS: dict[str, type[Action]] = {
    "run_code": RunCode,
    "read_file": ReadFile,
    "write_file": WriteFile,
    "edit_file": EditFile,
    "deliver": Deliver,
    "ask_person": AskPerson,
}


def offered_to(agent: Agent, own_tools: Container[str]) -> tuple[ToolSpec, ...]:
    """A tool of the agent's own wins over an action of the same name."""
    if agent.output_schema:  # Beside tools, providers no longer hold a reply to its schema.
        return ()
    names = []
    if agent.is_critic:
        names = ["read_file"]
    elif agent.writes_code:
        names = ["run_code", "read_file", "write_file", "edit_file", "deliver"]
    names += ["ask_person"] if agent.asks_questions else []
    return tuple(_spec(name) for name in names if name not in own_tools)


def parse_action(call: ToolCall) -> Action:
    """Raises InvalidInput, in words for the model."""
    # Where a provider makes every argument required, a model gives null for those it leaves out.
    given = {
        key: value for key, value in parse_arguments(call.arguments).items() if value is not None
    }
    try:
        return _ACTIONS[call.name].model_validate(given)
    except ValidationError as error:
        raise wrong_arguments((each["loc"], each["msg"]) for each in error.errors()) from None


@cache
def _spec(name: str) -> ToolSpec:
    schema = _ACTIONS[name].model_json_schema(schema_generator=WithoutFieldTitles)
    del schema["title"], schema["description"]
    description = " ".join((inspect.getdoc(_ACTIONS[name]) or "").split())
    return ToolSpec(name=name, description=description, parameters=schema)
