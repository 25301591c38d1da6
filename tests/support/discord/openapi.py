"""Checks bodies against Discord's own OpenAPI file, where a copy is at hand."""

import json
import os
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

_BESIDE_THE_CHECKOUT = Path(__file__).resolve().parents[4] / "shared" / "specs"
FILE = Path(os.environ.get("TEST_SPECS_DIR") or _BESIDE_THE_CHECKOUT) / "discord" / "openapi.json"


@cache
def _spec():
    return json.loads(FILE.read_text(encoding="utf-8"))


@cache
def _validator(method, path):
    operation = _spec()["paths"][path][method.lower()]
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    return Draft202012Validator({**schema, "components": _spec()["components"]})


def objection(method, path, body):
    if not FILE.exists():
        return None
    error = best_match(_validator(method, path).iter_errors(_with_ids_as_text(body)))
    return error and f"{error.json_path}: {error.message[:300]}"


def _with_ids_as_text(value, key=""):
    """The file wants an id as a string. discord.py sends numbers, which Discord takes too."""
    if isinstance(value, dict):
        is_component = "type" in value
        return {
            name: each if name == "id" and is_component else _with_ids_as_text(each, name)
            for name, each in value.items()
        }
    if isinstance(value, list):
        return [_with_ids_as_text(each, key) for each in value]
    is_id = key in ("id", "users", "roles") or key.endswith("_id")
    return str(value) if is_id and isinstance(value, int) else value
