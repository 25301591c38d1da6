"""Compares requests with Slack's published method reference, where a copy is at hand."""

import json
from functools import cache

import jsonschema

from tests.support.services import SPECS_DIR


@cache
def method(name):
    path = SPECS_DIR / "slack-methods" / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else None


def objections(name, args):
    if (spec := method(name)) is None:
        return []
    schema = spec["args"]
    form = {name: _typed(value, schema["properties"].get(name, {})) for name, value in args.items()}
    errors = jsonschema.Draft7Validator(schema).iter_errors({"token": "given", **form})
    unknown = [f"{name} takes no {key}" for key in args if key not in schema["properties"]]
    return [*unknown, *(f"{name}: {error.message}" for error in errors)]


def _typed(value, schema):
    """The reference describes a form, in which a structure or a number may be a string."""
    kinds = {each.get("type") for each in (schema, *schema.get("anyOf", ()))}
    if isinstance(value, dict | list) and "string" in kinds:
        return json.dumps(value)
    if isinstance(value, str) and "string" not in kinds:
        if "boolean" in kinds:
            return {"0": False, "1": True}.get(value, value)
        if kinds & {"integer", "number", "array", "object"}:
            return json.loads(value)
    return value
