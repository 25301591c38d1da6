"""What a button or a form stands for. Only these ids travel through the platform."""

from dataclasses import dataclass
from typing import Literal, cast, get_args

from threadcrew.errors import InvalidInput

_OnACard = Literal["approve", "rest", "edit", "deny", "revise", "choose", "write"]
OnAHandoff = Literal["take", "reply", "back", "close"]
Verb = Literal[_OnACard, OnAHandoff, "stop", "save", "work", "notes", "good", "bad"]
_WITH_A_FORM = ("edit", "revise", "write", "save", "bad", "reply")


@dataclass(frozen=True)
class Action:
    verb: Verb
    conversation: str
    target: str
    """The id of the approval or request, or for a button of the whole run its number.

    For a hand-off it is the `seq` of its request.
    """
    choice: int = 0

    def __str__(self) -> str:
        return f"{self.verb}:{self.conversation}:{self.target}:{self.choice}"

    @classmethod
    def read(cls, value: str) -> "Action":
        match value.split(":"):
            case [verb, conversation, target, choice] if (
                verb in get_args(Verb) and choice.isdecimal()
            ):
                return cls(cast(Verb, verb), conversation, target, int(choice))
            case _:
                raise InvalidInput("This button is not one that this Threadcrew knows.")


def opens_a_form(value: str) -> bool:
    """For a platform that must choose its kind of answer before the click is dealt with."""
    return value.partition(":")[0] in _WITH_A_FORM
