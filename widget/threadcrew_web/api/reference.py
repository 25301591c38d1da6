"""The OpenAPI file as one page. It has no script, and loads nothing."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

Json = dict[str, Any]

_STYLE = """
:root { color-scheme: light dark; --line: #8884; --soft: light-dark(#555, #aaa) }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 58rem; margin: auto; padding: 1rem }
h2 { margin-top: 2.5rem } h3 { font-size: 1rem; margin: 0 0 .4rem } p { margin: .4rem 0 }
section { border: 1px solid var(--line); border-radius: 8px; margin: 1rem 0; padding: .8rem 1rem }
section:target { outline: 2px solid LinkText }
code { font: .9em ui-monospace, monospace; overflow-wrap: anywhere }
table { border-collapse: collapse; table-layout: fixed; width: 100%; margin: .6rem 0 }
th, td { border-top: 1px solid var(--line); padding: .3rem .6rem .3rem 0; text-align: left;
  vertical-align: top; overflow-wrap: anywhere }
th:first-child { width: 24% } th, small { color: var(--soft); font-size: .85rem }
nav a { margin-right: 1rem; display: inline-block }
"""
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; frame-ancestors 'none'"
_BEYOND_REACH = 2**32
_BOUNDS = {
    "minimum": "at least {:,.0f}",
    "maximum": "at most {:,.0f}",
    "maxLength": "up to {:,} characters",
    "maxProperties": "up to {:,} entries",
}


def page(api: Json) -> str:
    chapters: dict[str, list[str]] = {}
    for path, operations in api["paths"].items():
        for method, operation in operations.items():
            tag = operation.get("tags", ["Operations"])[0]
            chapters.setdefault(tag, []).append(_operation(method, path, operation))
    chapters["Operations"] = chapters.pop("Operations")
    chapters["Types"] = [_shape(*each) for each in api["components"]["schemas"].items()]
    title = escape(f"{api['info']['title']} API {api['info']['version']}")
    links = "".join(f'<a href="#{tag.lower()}">{tag}</a>' for tag in chapters)
    body = "".join(
        f'<h2 id="{tag.lower()}">{tag}</h2>{"".join(it)}' for tag, it in chapters.items()
    )
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{_STYLE}</style><main><h1>{title}</h1>"
        f"<p>{_prose(api['info']['description'])}</p>"
        f'<nav>{links}<a href="openapi.json">openapi.json</a></nav>{body}</main></html>'
    )


def _operation(method: str, path: str, operation: Json) -> str:
    rows = [
        _row(it["name"], it["schema"], it["in"], is_required=it["required"])
        for it in operation.get("parameters", ())
        if it["in"] != "path"
    ]
    facts = {
        "Scope": _scopes(operation),
        "Body": _content(operation.get("requestBody", {})),
        "Answer": _content(operation["responses"]["200"]),
    }
    summary = " · ".join(f"<small>{name}</small> {fact}" for name, fact in facts.items() if fact)
    return (
        f'<section id="{escape(operation["operationId"])}">'
        f"<h3><code>{method.upper()} {escape(path)}</code></h3>"
        f"<p>{_prose(operation.get('description', ''))}</p><p>{summary}</p>"
        f"{_table('Parameter', rows)}</section>"
    )


def _scopes(operation: Json) -> str:
    if "x-scopes" not in operation:
        return "none needed"
    return " or ".join(map(_code, operation["x-scopes"])) or "the admin token only"


def _content(message: Json) -> str:
    return " or ".join(
        _type(it["schema"]) if kind == "application/json" and it.get("schema") else _code(kind)
        for kind, it in message.get("content", {}).items()
    )


def _shape(name: str, schema: Json) -> str:
    rows = (
        _row(field, it, is_required=field in schema.get("required", ()))
        for field, it in schema.get("properties", {}).items()
    )
    return (
        f'<section id="{escape(name)}"><h3>{escape(name)}</h3>'
        f"<p>{_prose(schema.get('description', ''))}</p>{_table('Field', rows)}</section>"
    )


def _table(heading: str, rows: Iterable[str]) -> str:
    head, body = f"<tr><th>{heading}</th><th>Type</th><th>Meaning</th></tr>", "".join(rows)
    return f"<table>{head}{body}</table>" if body else ""


def _row(name: str, schema: Json, place: str = "", *, is_required: bool) -> str:
    notes = ", ".join(filter(None, [place, "required" * is_required, *_notes(schema)]))
    return (
        f"<tr><td>{_code(name)}</td><td>{_type(schema)} <small>{escape(notes)}</small></td>"
        f"<td>{_prose(schema.get('description', ''))}</td></tr>"
    )


def _notes(schema: Json) -> Iterator[str]:
    for each in (schema, *schema.get("anyOf", ())):
        for bound, words in _BOUNDS.items():
            if each.get(bound, _BEYOND_REACH) < _BEYOND_REACH:
                yield words.format(each[bound])
    if schema.get("default") and "const" not in schema and "format" not in schema:
        yield f"by default {json.dumps(schema['default'])}"


def _type(schema: Json) -> str:
    match schema:
        case {"$ref": str(reference)}:
            name = escape(reference.rpartition("/")[2])
            return f'<a href="#{name}">{name}</a>'
        case {"anyOf": list(options)} | {"oneOf": list(options)}:
            return " or ".join(map(_type, options))
        case {"enum": list(values)}:
            return ", ".join(_code(str(value)) for value in values)
        case {"const": value}:
            return _code(json.dumps(value))
        case {"items": dict(item)}:
            return f"list of {_type(item)}"
        case {"additionalProperties": dict(item)}:
            return f"{_type(item)} by name"
        case _:
            return escape(schema.get("format") or schema.get("type", "anything"))


def _code(text: str) -> str:
    return f"<code>{escape(text)}</code>"


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
