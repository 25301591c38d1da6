"""What people bring from AutoGen: a pasted `group_chat:`, and options that differ here."""

from typing import Any

from yaml import MappingNode, Node, ScalarNode

from threadcrew.teams.agents import TYPE_ALIASES, TYPE_NAMES, Agent
from threadcrew.teams.files.document import is_blank
from threadcrew.teams.files.nodes import find
from threadcrew.typed_text import spelled, tidy

_COUNTERPARTS = {
    "max_consecutive_auto_reply": "max_rounds and max_iterations",
    "is_termination_msg": "until",
    "code_execution_config": "sandbox and approval",
    "llm_config": "an agent's model, temperature and max_tokens",
}
MAPPED_DIFFERENTLY = {
    option: f"is an AutoGen option. Use {ours} instead: see docs/from-autogen.md."
    for option, ours in _COUNTERPARTS.items()
}


def group_chat(root: Node) -> Node | None:
    """What `group_chat:` holds: its value or, if the indentation was lost, the keys beside it."""
    if (inside := find(root, "group_chat")) is None:
        return None
    if not is_blank(inside):
        return inside if len(root.value) == 1 else None
    beside = [(key, value) for key, value in root.value if value is not inside]
    return MappingNode(root.tag, beside, root.start_mark, root.end_mark)


def as_group(values: dict[str, Any]) -> dict[str, Any]:
    """A group chat's fields, with an admin that is given by its type found or enlisted."""
    values = {"pattern": "group", **values}
    admin = values.get("admin")
    if not isinstance(admin, str):
        return values
    agents = [each for each in values.get("participants", ()) if isinstance(each, Agent)]
    if name := spelled(admin, [agent.name for agent in agents]):
        values["admin"] = admin if any(agent.name == admin for agent in agents) else name
    elif kind := spelled(admin, TYPE_NAMES):
        listed = (agent.name for agent in agents if agent.type == TYPE_ALIASES.get(kind, kind))
        values["admin"] = next(listed, None) or Agent.model_validate(kind)
    return values


def declared_name(root: Node) -> str:
    """The `name` of a team or of a pasted group chat. Empty if it gives none."""
    name = find(group_chat(root) or root, "name")
    return tidy(name.value) if isinstance(name, ScalarNode) else ""
