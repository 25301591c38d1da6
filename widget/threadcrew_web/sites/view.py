"""What a visitor is shown of each event. A new field or event stays hidden until listed here."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict
from typing import Any

from threadcrew.access.quotas import budget_reset
from threadcrew.conversation import events as ev
from threadcrew.effects.network import without_remedies
from threadcrew.teams.people import Person, name_for_visitors
from threadcrew.tools.knowledge import links_in
from threadcrew_web.sites.visitors import Rights

_ALWAYS = "seq type run at"
_FIELDS: Mapping[str, str] = {
    "message": "role author text files",
    "notice": "text",
    "queued": "waiting_for",
    "turn_started": "agent purpose",
    "approval_requested": (
        "approval_id digest author proposal inputs folders checks sandbox tool_call "
        "offers_rest_of_run expires_at replaces title step diff edited"
    ),
    "approval_settled": "approval_id decision by reason rest_of_run",
    "execution_finished": (
        "exit_code stdout stderr timed_out limit files deleted notes needs seconds step"
    ),
    "action_finished": "author name summary failed files diff",
    "files_written": "author files",
    "check_started": "name",
    "check_finished": "name passed",
    "tool_started": "name",
    "tool_finished": "name failed files seconds",
    "input_requested": "request_id kind text choices expires_at diff",
    "input_given": "request_id choice by",
    "team_entered": "name",
    "team_left": "name reason",
    "run_finished": "outcome reason answer files delivered diff receipt called_staff unfinished",
    "handoff_missed": "opens_at",
    "handoff_taken": "by",
    "handoff_message": "role author text files",
    "handoff_ended": "how by",
}
_FILE_FIELDS = ("path", "sha256", "size", "preview", "tool")
# Any other failure's reason may quote a provider, a path or a setting.
_FAILURES_OF_THE_WORK = ("Still failing after ", "The checks could not run: ")
_SPENDING = re.compile(r"\$\d|\d tokens")


def visitor_view(
    event: ev.Event, visitor: Person, rights: Rights, searches: Collection[str]
) -> dict[str, Any]:
    """Even a hidden event keeps its `seq` and `type`, so a reader can tell that it missed none.

    `searches` are the names of the built-in search's tools, whose links are shown.
    """
    fields = {*_ALWAYS.split(), *_FIELDS.get(event.type, "").split()}
    view = event.model_dump(mode="json", include=fields)
    if isinstance(event, ev.Message | ev.ApprovalSettled | ev.InputGiven | ev.HandoffMessage):
        view["actor"] = {visitor.id: "you", None: "policy"}.get(event.person_id, "person")
    if isinstance(event, ev.ApprovalSettled | ev.InputGiven) and view["actor"] == "person":
        view["by"] = name_for_visitors(event.by, event.person_id or "")
    if isinstance(event, ev.Message) and view["actor"] == "person":
        view["author"] = name_for_visitors(event.author, event.person_id or "")
    match event:
        case ev.RunStarted(team=team, requester=requester):
            view["may_sign_off"] = team.approvers.refusal(visitor, requester) is None
            view["may_approve"] = view["may_sign_off"] and rights.approve
        case ev.Message() if event.quoted and event.person_id == visitor.id:
            view["links"] = asdict(links_in(event.quoted))
        case ev.ApprovalRequested(tool_call=call) if call and not rights.approve:
            view["tool_call"] = {"name": call.name}
        case ev.ApprovalRequested() if event.terms:
            view |= event.model_dump(mode="json", include={"terms", "listings"})
        case ev.ActionFinished(failed=True):
            # It is advice for the agent, which may name a tool's files or the operator's limits.
            view["summary"] = event.summary if rights.see_errors and rights.approve else ""
        case ev.ToolFinished(failed=False) if event.name in searches:
            view["links"] = asdict(links_in(event.text))
        case ev.ToolFinished() if rights.see_errors if event.failed else rights.approve:
            view["text"] = event.text
        case ev.CheckFinished() if not _may_quote_hidden_files(event):
            view["detail"] = event.detail
        case ev.RunRated() if event.person_id == visitor.id:
            view |= {"actor": "you", "rating": event.rating, "comment": event.comment}
        case ev.RunFinished():
            is_internal = not event.reason.startswith(_FAILURES_OF_THE_WORK)
            if event.outcome == "failed" and is_internal and not rights.see_errors:
                view["reason"] = ""
            if reset := budget_reset(event):
                view["retry_at"] = reset.isoformat()
            del view["receipt"]["notes"], view["receipt"]["skills"]
            if not rights.see_cost:
                for field in ("tokens", "cached_tokens", "unpriced_tokens", "usd"):
                    del view["receipt"][field]
        case _:
            pass
    if isinstance(event, ev.RunFinished | ev.TeamLeft) and not rights.see_cost:
        view["reason"] = "" if _SPENDING.search(event.reason) else view["reason"]
    for field in view.keys() & {"files", "inputs", "delivered"}:
        view[field] = view[field] and [
            {name: file[name] for name in _FILE_FIELDS}
            for file in view[field]
            if rights.approve or not file["tool"]
        ]
    if not rights.see_errors:
        for field in view.keys() & {"needs", "reason"}:
            view[field] = view[field] and without_remedies(view[field])
        if "notes" in view:
            view["notes"] = [without_remedies(note) for note in view["notes"]]
    return view


def is_anyones_to_read(sha256: str, events: Iterable[ev.Event]) -> bool:
    """A person, an agent or approved code made those bytes as a file, and not only a tool."""
    return any(
        file.sha256 == sha256 and not file.tool
        for event in events
        for file in (*getattr(event, "files", ()), *getattr(event, "code_files", ()))
    )


def _may_quote_hidden_files(check: ev.CheckFinished) -> bool:
    """A failing test prints its own source, and a team's tests are not the visitor's to read."""
    return check.subject == "code" and check.supplied_by == "team"
