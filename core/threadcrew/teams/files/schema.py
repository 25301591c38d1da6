"""The JSON Schema of a team file: the model's own, widened by the shorthands."""

import json
from typing import Any

from threadcrew.schemas import WithoutFieldTitles
from threadcrew.teams.agents import TYPE_NAMES
from threadcrew.teams.team import AUTOGEN_SPELLINGS, Team

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string", "minLength": 1}


def team_file_schema() -> str:
    """As published in docs/team.schema.json."""
    definitions = Team.model_json_schema(schema_generator=WithoutFieldTitles)["$defs"]
    _widen_team(definitions["Team"])
    _widen_agent(definitions["Agent"])
    for name, definition in definitions.items():
        if name.endswith("Check"):
            _widen_check(definition["properties"])
    definitions["IncludedTeam"] = {
        "type": "object",
        "properties": {
            "team": {**_TEXT, "description": "A team's name, or a file relative to this one."},
            "name": definitions["Team"]["properties"]["name"],
        },
        "required": ["team"],
        "additionalProperties": False,
    }
    schema = {
        "$schema": WithoutFieldTitles.schema_dialect,
        "title": "Threadcrew team file",
        "if": {"required": ["group_chat"]},
        "then": {"properties": {"group_chat": _ref("Team")}, "additionalProperties": False},
        "else": _ref("Team"),
        "type": "object",
        "$defs": definitions,
    }
    return json.dumps(schema, indent=2, sort_keys=True) + "\n"


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _widen_team(team: Schema) -> None:
    team["required"].remove("name")  # A file's team is named after the file.
    fields = team["properties"]
    del fields["pattern"]["default"]  # It depends on the number of agents.
    fields["participants"]["items"] = {
        "anyOf": [
            {"enum": list(TYPE_NAMES)},
            _ref("Agent"),
            _ref("IncludedTeam"),
            {**_ref("Team"), "required": ["name"]},
        ]
    }
    fields["admin"]["anyOf"].append(_ref("Agent"))
    fields["checks"]["items"]["oneOf"].append({**_TEXT, "description": "A command."})
    for theirs, ours in AUTOGEN_SPELLINGS.items():
        fields[theirs] = {**fields[ours], "description": f"AutoGen's spelling of {ours}."}


def _widen_agent(agent: Schema) -> None:
    del agent["required"]
    agent["anyOf"] = [{"required": ["name"]}, {"required": ["type"]}]
    agent["not"] = {"required": ["reference", "reference_file"]}
    agent["properties"]["type"]["enum"] = list(TYPE_NAMES)
    agent["properties"]["reference_file"] = {
        **_TEXT,
        "description": "A file, relative to this one, whose text is the reference.",
    }


def _widen_check(fields: Schema) -> None:
    del fields["supplied_by"]
    if "files" in fields:
        relative = {"type": "array", "items": _TEXT, "description": "Files relative to this one."}
        fields["files"] = {"anyOf": [fields["files"], relative]}
    if "tests" in fields:
        fields["tests"] = {"anyOf": [fields["tests"], _TEXT, {"const": True}]}
    if "output" in fields:
        fields["output"]["type"] = ["string", "number"]  # To an editor, `output: 1060` is a number.
