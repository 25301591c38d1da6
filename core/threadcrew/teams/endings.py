"""The conditions that a team's `until` combines."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, PositiveFloat, PositiveInt, Tag

from threadcrew.values import Value

DEFAULT_KEYWORD = "TERMINATE"

Milestone = Literal["checks_pass", "approved", "sign_off"]


class Keyword(Value):
    """An agent ends a reply with the word, outside code and reasoning."""

    keyword: str = Field(min_length=1)
    said_by: str | None = Field(default=None, description="An agent's name; by default any.")


class ApprovedBy(Value):
    """That critic approves the latest work."""

    approved_by: str


class NoProgress(Value):
    """This many turns in a row say nothing that was not said before."""

    no_progress: PositiveInt


class Predicate(Value):
    """A registered Python function returns true for the run's events."""

    predicate: str


class Spent(Value):
    """Any of these amounts is used up."""

    max_rounds: PositiveInt | None = None
    timeout: PositiveFloat | None = None
    tokens: PositiveInt | None = None
    usd: PositiveFloat | None = None


class AnyOf(Value):
    any: tuple["Ending", ...] = Field(min_length=1)


class AllOf(Value):
    all: tuple["Ending", ...] = Field(min_length=1)


_KINDS = {
    **{key: key for key in ("keyword", "approved_by", "no_progress", "predicate", "any", "all")},
    **dict.fromkeys(Spent.model_fields, "spent"),
}


def _kind(ending: Any) -> str | None:
    if isinstance(ending, str):
        return "word"
    keys = ending if isinstance(ending, dict) else getattr(type(ending), "model_fields", ())
    return next((kind for key, kind in _KINDS.items() if key in keys), None)


Ending = Annotated[
    Annotated[Milestone, Tag("word")]
    | Annotated[Keyword, Tag("keyword")]
    | Annotated[ApprovedBy, Tag("approved_by")]
    | Annotated[NoProgress, Tag("no_progress")]
    | Annotated[Predicate, Tag("predicate")]
    | Annotated[Spent, Tag("spent")]
    | Annotated[AnyOf, Tag("any")]
    | Annotated[AllOf, Tag("all")],
    Discriminator(
        _kind,
        custom_error_type="unknown_ending",
        custom_error_message=f"An ending needs one of these keys: {', '.join(_KINDS)}",
    ),
]


def conditions(ending: Ending | None) -> Iterator[Ending]:
    """The single conditions inside an ending, however deeply they are combined."""
    if isinstance(ending, AnyOf | AllOf):
        for part in ending.any if isinstance(ending, AnyOf) else ending.all:
            yield from conditions(part)
    elif ending is not None:
        yield ending
