"""What a visitor is shown of each event. A new field or event stays hidden until listed here."""

from collections.abc import Mapping
from typing import Any

from threadcrew.conversation.events import (
    ApprovalSettled,
    CheckFinished,
    Event,
    InputGiven,
    Message,
)
from threadcrew.teams.people import Person

_ALWAYS = "seq type run at"
_FIELDS: Mapping[str, str] = {
    "message": "role author text files",
    "notice": "text",
    "queued": "waiting_for",
    "turn_started": "agent purpose",
    "approval_requested": (
        "approval_id digest author proposal inputs checks sandbox tool_call "
        "offers_rest_of_run expires_at replaces"
    ),
    "approval_settled": "approval_id decision by reason rest_of_run",
    "execution_finished": (
        "exit_code stdout stderr timed_out limit files deleted notes needs seconds"
    ),
    "files_written": "author files",
    "check_started": "name",
    "check_finished": "name passed",
    "tool_started": "name",
    "tool_finished": "name text failed files seconds",
    "input_requested": "request_id kind text choices expires_at",
    "input_given": "request_id choice by",
    "team_entered": "name",
    "team_left": "name reason",
    "run_finished": "outcome reason answer files diff receipt",
}


def visitor_view(event: Event, visitor: Person) -> dict[str, Any]:
    """Even a hidden event keeps its `seq` and `type`, so a reader can tell that it missed none."""
    fields = {*_ALWAYS.split(), *_FIELDS.get(event.type, "").split()}
    if isinstance(event, CheckFinished) and not _may_quote_hidden_files(event):
        fields.add("detail")
    view = event.model_dump(mode="json", include=fields)
    if isinstance(event, Message | ApprovalSettled | InputGiven):
        view["actor"] = {visitor.id: "you", None: "policy"}.get(event.person_id, "person")
    return view


def _may_quote_hidden_files(check: CheckFinished) -> bool:
    """A failing test prints its own source, and a team's tests are not the visitor's to read."""
    return check.subject == "code" and check.supplied_by == "team"
