"""The tools as a calling model sees them. None of them can approve anything."""

import hashlib
import re
from collections.abc import Iterable

from mcp import types
from pydantic import Field

from threadcrew.mcp_server.reports import Report
from threadcrew.teams.team import Team
from threadcrew.values import Value

MAX_FILES = 100
_LONGEST_NAME = 40  # Providers allow 64 characters, and clients put the server's name in front.


class TextFile(Value):
    name: str = Field(min_length=1, max_length=1000)
    text: str


class Ask(Value):
    task: str = Field(description="All that the team needs to know. It cannot see your chat.")
    files: list[TextFile] | None = Field(
        default=None, max_length=MAX_FILES, description="Text files to work on, if any."
    )


class About(Value):
    conversation: str = Field(pattern=r"^[0-9a-f]{24}$", description="As a result gave it.")


class FollowUp(About):
    text: str


class ReadFile(About):
    path: str


def teams_by_tool(teams: Iterable[Team]) -> dict[str, Team]:
    return {_tool_name(team.name): team for team in teams}


def listing(teams: dict[str, Team]) -> list[types.Tool]:
    asks = [
        _tool(name, f"Give a task to the team {team.name}. {team.description or ''}".strip(), Ask)
        for name, team in teams.items()
    ]
    return [
        *asks,
        _tool("get_result", "Wait for a task that is not over yet.", About, reads_only=True),
        _tool("reply", "Answer a team's question, or follow up. It approves nothing.", FollowUp),
        _tool("stop", "Call off a task.", About),
        types.Tool(
            name="read_file",
            description="Read a text file or an image that a task made.",
            input_schema=ReadFile.model_json_schema(),
            annotations=types.ToolAnnotations(read_only_hint=True),
        ),
    ]


def _tool(name: str, what: str, takes: type[Value], *, reads_only: bool = False) -> types.Tool:
    return types.Tool(
        name=name,
        description=what,
        input_schema=takes.model_json_schema(),
        output_schema=Report.model_json_schema(),
        annotations=types.ToolAnnotations(read_only_hint=reads_only),
    )


def _tool_name(team: str) -> str:
    """A name that had to change gains a hash, so that no two teams can share one."""
    name = f"ask_{team.casefold()}"
    safe = re.sub(r"[^a-z0-9_-]+", "_", name)[:_LONGEST_NAME]
    return name if safe == name else f"{safe}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
