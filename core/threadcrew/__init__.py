"""A team of AI agents that writes code, asks before running it, and shows the evidence.

Public are `__all__` here and in `threadcrew.testing`, and no other module: docs/compatibility.md.
"""

from threadcrew.conversation.events import Delta, Event
from threadcrew.crew.crew import Crew
from threadcrew.crew.responder import Result
from threadcrew.errors import (
    AlreadySettled,
    InvalidInput,
    NotAllowed,
    NotFound,
    OverLimit,
    SetupError,
    ThreadcrewError,
    TooLarge,
)
from threadcrew.settings import Settings
from threadcrew.teams.agents import Agent
from threadcrew.teams.files import load_team
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team
from threadcrew.tools.interface import ToolResult, tool

__all__ = [
    "Agent",
    "AlreadySettled",
    "Crew",
    "Delta",
    "Event",
    "InvalidInput",
    "NotAllowed",
    "NotFound",
    "OverLimit",
    "Person",
    "Result",
    "Settings",
    "SetupError",
    "Team",
    "ThreadcrewError",
    "TooLarge",
    "ToolResult",
    "load_team",
    "tool",
]
