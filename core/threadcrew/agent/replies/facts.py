"""What is read from a reply, and the setbacks that make one of no use."""

from dataclasses import dataclass

from threadcrew.agent.replies.equipment import Equipment
from threadcrew.conversation.events import Assignment, CodeFile, Notice, Proposal, Setback
from threadcrew.models.interface import ToolCall
from threadcrew.sandbox.interface import INSTALLED_PACKAGES

MAX_CALLS_IN_A_REPLY = 32
ONLY_THESE_PACKAGES = (
    f"Use only the standard library, {', '.join(INSTALLED_PACKAGES)} and what else is installed."
)
_SETBACKS: dict[Setback, tuple[str, str]] = {
    "empty": ("The reply was empty.", "Reply again."),
    "truncated": (
        "The reply was cut off at the token limit, so its code was not run.",
        "Write a shorter, complete version.",
    ),
    "repeated": (
        "The reply was the same as an earlier attempt, so it was not tried again.",
        "Try a different approach.",
    ),
    "no_code": ("The reply held no code.", "Give the whole program in one fenced block."),
    "no_packages": (
        "The sandbox cannot reach a package index, so nothing can be installed.",
        ONLY_THESE_PACKAGES,
    ),
    "malformed": ("The reply did not fit the agent's schema.", "Reply with JSON only:"),
}


@dataclass(frozen=True)
class Reading:
    text: str = ""
    """What people are shown."""
    setback: Setback | None = None
    notice: Notice | None = None
    proposal: Proposal | None = None
    documents: tuple[CodeFile, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    question: str | None = None
    approves: bool | None = None
    keywords: tuple[str, ...] = ()
    assignments: tuple[Assignment, ...] = ()
    actions: tuple[str, ...] = ()
    refused: int = 0
    submits: bool = False
    untraced: tuple[str, ...] = ()
    at_limit: str | None = None


@dataclass(frozen=True)
class Terms:
    """What the agent was offered and told for this turn."""

    equipment: Equipment
    actions: frozenset[str]
    steps_left: int
    at_limit: str | None = None
    after_a_program: bool = False
    may_go_on: bool = True


def set_back(kind: Setback, shown: str = "", detail: str = "") -> Reading:
    text, advice = _SETBACKS[kind]
    return Reading(shown, kind, Notice(text=text, advice=f"{advice} {detail}".strip()))
