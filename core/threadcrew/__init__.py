"""A team of AI agents that writes code, asks before running it, and shows the evidence.

What `__all__` names here, and what `threadcrew.testing` exports, is public and stays working.
"""

from threadcrew.conversation.events import Delta, Event
from threadcrew.errors import ThreadcrewError
from threadcrew.runtime.attending import Result
from threadcrew.runtime.crew import Crew
from threadcrew.settings import Settings
from threadcrew.teams.agents import Agent
from threadcrew.teams.files import load_team
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team
from threadcrew.tools.interface import ToolResult, tool

__all__ = [
    "Agent",
    "Crew",
    "Delta",
    "Event",
    "Person",
    "Result",
    "Settings",
    "Team",
    "ThreadcrewError",
    "ToolResult",
    "load_team",
    "tool",
]
