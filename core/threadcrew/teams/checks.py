"""The kinds of check that can make a run `verified`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, PositiveInt, Tag, model_validator

from threadcrew.teams.agents import JsonSchema
from threadcrew.values import Value

Supplier = Literal["person", "team", "agent"]
Phrase = Annotated[str, Field(min_length=1)]


class _Check(Value):
    name: str | None = Field(default=None, description="Shown on the card and the receipt.")
    supplied_by: Supplier = "team"

    @property
    def label(self) -> str:
        return self.name or self._describe()

    @property
    def runs_tests(self) -> bool:
        return False

    def _describe(self) -> str:
        raise NotImplementedError


class CommandCheck(_Check):
    """A shell command that must exit 0 in the sandbox."""

    command: Phrase
    files: dict[str, str] = Field(default={}, description="Its own files, by name.")

    @property
    def runs_tests(self) -> bool:
        return "pytest" in self.command or "unittest" in self.command

    def _describe(self) -> str:
        return self.command


class TestsCheck(_Check):
    """pytest must report at least one pass and no failure."""

    __test__ = False

    tests: tuple[Phrase, ...] = Field(description="Test files or folders; none means all.")
    files: dict[str, str] = Field(default={}, description="Its own files, by name.")

    @property
    def runs_tests(self) -> bool:
        return True

    def _describe(self) -> str:
        return f"tests pass: {', '.join(self.tests)}" if self.tests else "tests pass"


class LintCheck(_Check):
    """The code's files pass pyflakes, or `bash -n`."""

    lint: Literal[True]

    def _describe(self) -> str:
        return "lint is clean"


class OutputCheck(_Check):
    """What the program printed."""

    output: Phrase
    match: Literal["exact", "contains"] = "exact"

    def _describe(self) -> str:
        return f"output {'is' if self.match == 'exact' else 'contains'} {self.output!r}"


class FileCheck(_Check):
    """A file that is not empty exists. `*` matches any characters."""

    file: Phrase

    def _describe(self) -> str:
        return f"{self.file} exists"


class SchemaCheck(_Check):
    """A file, or else what the program printed, is JSON that fits the schema."""

    json_schema: JsonSchema
    file: str | None = None

    def _describe(self) -> str:
        return f"{self.file or 'output'} fits the JSON schema"


class Rubric(Value):
    min_words: PositiveInt | None = None
    max_words: PositiveInt | None = None
    length_on_request: bool = Field(
        default=False, description="A number of words that the person asks for replaces those two."
    )
    banned_phrases: tuple[Phrase, ...] = ()
    required_words: tuple[Phrase, ...] = ()
    ends_with_question: bool = False
    judged: tuple[Phrase, ...] = Field(default=(), description="Rules that the critic judges.")

    @model_validator(mode="after")
    def _has_a_rule_for_code(self) -> Self:
        if not self.model_dump(exclude={"judged", "length_on_request"}, exclude_defaults=True):
            raise ValueError(
                "A rubric needs a rule that code decides, such as max_words, because a model's "
                "opinion alone never verifies a run. For opinion alone, use a CriticAgent."
            )
        if self.min_words and self.max_words and self.min_words > self.max_words:
            raise ValueError("min_words is above max_words, so nothing could pass.")
        return self


class RubricCheck(_Check):
    """Rules for the text that the team writes."""

    rubric: Rubric

    def _describe(self) -> str:
        return "rubric"


CodeCheck = CommandCheck | TestsCheck | LintCheck | OutputCheck | FileCheck | SchemaCheck

# `file` comes last because a schema check may have one too.
CHECK_KINDS = ("command", "tests", "lint", "output", "json_schema", "rubric", "file")


def _kind(check: Any) -> str | None:
    keys = check if isinstance(check, dict) else getattr(type(check), "model_fields", ())
    return next((kind for kind in CHECK_KINDS if kind in keys), None)


Check = Annotated[
    Annotated[CommandCheck, Tag("command")]
    | Annotated[TestsCheck, Tag("tests")]
    | Annotated[LintCheck, Tag("lint")]
    | Annotated[OutputCheck, Tag("output")]
    | Annotated[SchemaCheck, Tag("json_schema")]
    | Annotated[RubricCheck, Tag("rubric")]
    | Annotated[FileCheck, Tag("file")],
    Discriminator(
        _kind,
        custom_error_type="unknown_check",
        custom_error_message=f"A check needs one of these keys: {', '.join(CHECK_KINDS)}",
    ),
]
