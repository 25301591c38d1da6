"""Which scope opens which route, for API keys and for the console's roles alike."""

from collections.abc import Collection, Mapping

from fastapi import Request

from threadcrew.access.scopes import Scope
from threadcrew.errors import NotAllowed
from threadcrew.store.audit import Audit
from threadcrew.teams.people import Person

_TO_LOOK: tuple[Scope, ...] = ("ask", "approve", "read", "schedule")
_ROUTES_BY_SCOPES: Mapping[tuple[Scope, ...], str] = {
    _TO_LOOK: """
        list_teams get_team list_conversations get_conversation read_events list_files
        download_file list_recipes get_recipe read_session sign_out
    """,
    ("read",): """
        read_inbox list_handoffs read_usage read_audit export_audit
        read_trace export_trace read_prompt
    """,
    ("ask",): "start_conversation send_message run_recipe rate_run call_mcp",
    ("ask", "approve"): "answer_request stop_run",
    ("approve",): """
        decide_approval draft_recipe save_recipe delete_recipe
        take_handoff reply_to_visitor end_handoff
    """,
    ("schedule",): "list_schedules get_schedule add_schedule change_schedule remove_schedule",
    ("build",): """
        read_team suggest check_team try_team save_team restore_team withdraw_team
        list_notes add_note delete_note list_ratings draft_task download_task
    """,
    ("metrics",): "metrics",
}
SCOPES_BY_ROUTE = {
    route: scopes for scopes, routes in _ROUTES_BY_SCOPES.items() for route in routes.split()
}
"""Any one of a route's scopes opens it. One that is not listed is for admins alone."""


async def must_open(
    request: Request, caller: Person, scopes: Collection[Scope], audit: Audit, *, holder: str
) -> None:
    """`holder` is what has the scopes, in the caller's words: a key or a role."""
    route = request.scope["route"].name
    needed = SCOPES_BY_ROUTE.get(route, ())
    if caller.admin or any(scope in scopes for scope in needed):
        return
    why = f"That needs a {holder} with the scope {' or '.join(needed)}."
    why = why if needed else "Only the operator, or another admin, can do that."
    await audit.refused(caller, route.replace("_", " ").capitalize(), why)
    raise NotAllowed(why)
