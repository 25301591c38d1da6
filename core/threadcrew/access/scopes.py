"""What a caller may do. An API key lists its scopes, and a role stands for a set of them."""

from collections.abc import Mapping
from typing import Literal

from threadcrew.errors import NotAllowed
from threadcrew.settings import Settings
from threadcrew.settings.sign_in import Members, Role
from threadcrew.teams.people import Person

KeyScope = Literal["ask", "approve", "read", "schedule", "metrics"]
Scope = KeyScope | Literal["build"]

KEY_SCOPES: Mapping[KeyScope, str] = {
    "ask": "Give tasks to teams, run recipes, and follow its own conversations.",
    "approve": "Approve code and tool calls, sign off results, and save recipes.",
    "read": "Read everyone's conversations.",
    "schedule": "Add and remove schedules of its own.",
    "metrics": "Read /metrics.",
}
ROLES: Mapping[Role, tuple[Scope, ...]] = {
    "viewer": ("read",),
    "approver": ("read", "ask", "approve"),
    "builder": ("read", "ask", "approve", "schedule", "build"),
    "admin": ("read", "ask", "approve", "schedule", "build", "metrics"),
}
"""The least first."""


def role_of(settings: Settings, person: Person) -> Role | None:
    """The highest that the settings give to someone who signed in through the provider."""
    for role in reversed(list(ROLES)):
        members = settings.roles.get(role, Members())
        is_listed = any(person.id == f"console:{email}" for email in members.emails)
        if is_listed or any(f"oidc:{group}" in person.groups for group in members.groups):
            return role
    return None


def in_role(settings: Settings, person: Person, role: Role) -> Person:
    rights = {"admin": role == "admin", "is_approver": "approve" in ROLES[role]}
    return tied(settings, person).model_copy(update=rights)


def in_todays_role(settings: Settings, person: Person, needed: Scope) -> Person:
    """For work that someone left behind in the console. Anyone else is returned unchanged."""
    if not person.id.startswith(("console:", "oidc:")):
        return person
    if not (role := role_of(settings, person)) or needed not in ROLES[role]:
        raise NotAllowed(f"{person.name} no longer has a role with the scope {needed}.")
    vouched = tuple(alias for alias in person.aliases if alias.startswith("oidc:"))
    return in_role(settings, person.model_copy(update={"aliases": vouched}), role)


def tied(settings: Settings, person: Person) -> Person:
    """With the other ids that the `people` setting gives them."""
    ids = person.ids
    for id, others in settings.people.items():
        if id in person.ids or person.id in others:
            ids |= {id, *others}
    return person.model_copy(update={"aliases": tuple(sorted(ids - {person.id}))})
