"""The things that a runner can be told to do next."""

from dataclasses import dataclass
from datetime import datetime

from threadcrew.conversation.events import InputKind, Message, Outcome, TurnFinished
from threadcrew.teams.agents import Agent
from threadcrew.teams.checks import Check


@dataclass(frozen=True)
class Inspect:
    message: Message


@dataclass(frozen=True)
class Replay:
    """A turn that a recipe holds, in place of one from a model."""

    turn: TurnFinished


@dataclass(frozen=True)
class Speak:
    agent: Agent
    why: str


@dataclass(frozen=True)
class Explain:
    """The turn after a program has run: to put its result into words, or to give the next one."""

    agent: Agent


@dataclass(frozen=True)
class ChooseSpeaker:
    candidates: tuple[str, ...]
    fallback: str


@dataclass(frozen=True)
class Act:
    """Carry out the action that is next, or put up the card or the question that it needs."""

    name: str


@dataclass(frozen=True)
class AskApproval:
    """Put up the card for the pending code or tool call, or for checks on outstanding files."""


@dataclass(frozen=True)
class AskPerson:
    kind: InputKind
    text: str
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Execute:
    """Run the approved code."""


@dataclass(frozen=True)
class CallTool:
    """Make the approved tool call."""


@dataclass(frozen=True)
class RunCheck:
    check: Check


@dataclass(frozen=True)
class AskPredicates:
    names: tuple[str, ...]


@dataclass(frozen=True)
class EnterTeam:
    name: str


@dataclass(frozen=True)
class LeaveTeam:
    reason: str


@dataclass(frozen=True)
class Finish:
    outcome: Outcome
    reason: str


@dataclass(frozen=True)
class Wait:
    """Nothing to do until a person acts, or until the card that waits for one expires."""

    until: datetime | None = None


Work = (
    Inspect
    | Replay
    | Speak
    | Explain
    | ChooseSpeaker
    | Act
    | AskApproval
    | AskPerson
    | Execute
    | CallTool
    | RunCheck
    | AskPredicates
    | EnterTeam
    | LeaveTeam
    | Finish
)
Step = Work | Wait
