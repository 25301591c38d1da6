"""What Slack accepts in a message or a view, and what it would make of the text."""

import json
import re

from tests.support.slack import validator

_PING = re.compile(r"<(?:@\w+|!(?:here|channel|everyone|subteam\^\w+))[^>]*>")
_ADDRESS = re.compile(r"https?://\S+|\b[a-z0-9-]+\.(?:com|org|net|io|example)\b\S*")
_ELEMENTS = {
    "rich_text": {
        "rich_text_section",
        "rich_text_list",
        "rich_text_preformatted",
        "rich_text_quote",
    },
    "rich_text_list": {"rich_text_section"},
    "rich_text_section": {"text", "link", "user", "broadcast"},
    "rich_text_quote": {"text", "link", "user", "broadcast"},
    "rich_text_preformatted": {"text", "link"},
    "context": {"plain_text", "mrkdwn", "image"},
    "actions": {"button", "static_select"},
}
_MARKS = {"pending": "·", "in_progress": "⏳", "complete": "✅", "error": "❌"}
_MOST_ELEMENTS = {"context": 10, "actions": 25}


class SlackError(Exception):
    def __init__(self, code, **details):
        super().__init__(code, details)
        self.code, self.details = code, details


def require(holds, code, why=None):
    if not holds:
        raise SlackError(code, **({"errors": [why]} if why else {}))


def parts(value):
    """Every block, element and text object within."""
    if isinstance(value, dict):
        if "type" in value:
            yield value
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from parts(inner)


def check_message(args, *, most_text):
    text, blocks = args.get("text") or "", args.get("blocks") or []
    require(text or blocks, "no_text")
    require(len(text) <= most_text, "msg_too_long")
    require(len(json.dumps(blocks, ensure_ascii=False)) <= 13_200, "msg_blocks_too_long")
    _check_blocks(blocks, most=50, code="invalid_blocks")
    tables = [block for block in blocks if block["type"] == "table"]
    require(len(tables) <= 1, "invalid_blocks", "only_one_table_allowed")
    problem = validator.problem(blocks)
    require(not problem, "invalid_blocks", problem)


def check_view(view):
    for name in ("title", "submit", "close"):
        require(len(view.get(name, {}).get("text", "")) <= 24, "invalid_arguments", name)
    require(len(view.get("private_metadata", "")) <= 3000, "invalid_arguments", "private_metadata")
    _check_blocks(view["blocks"], most=100, code="invalid_arguments")


def check_home(view):
    require(view["type"] == "home", "invalid_arguments", "type")
    require(len(json.dumps(view).encode()) <= 250_000, "view_too_large")
    _check_blocks(view["blocks"], most=100, code="invalid_arguments")
    problem = validator.problem(view["blocks"], is_home=True)
    require(not problem, "invalid_arguments", problem)


def _check_blocks(blocks, *, most, code):
    def within(value, least, limit, what):
        require(least <= len(value) <= limit, code, f"{what} has {len(value)}")

    within(blocks, 0, most, "blocks")
    for part in parts(blocks):
        kind = part["type"]
        if kind in _ELEMENTS:
            within(part["elements"], 1, _MOST_ELEMENTS.get(kind, 10_000), kind)
            require({each["type"] for each in part["elements"]} <= _ELEMENTS[kind], code, kind)
        if kind == "actions":
            ids = [each["action_id"] for each in part["elements"]]
            require(len(set(ids)) == len(ids), code, "action_id is not unique")
        elif kind in ("plain_text", "mrkdwn", "raw_text"):
            within(part["text"], 1, 3000, kind)
        elif kind == "text":
            within(part["text"], 1, 12_000, kind)
        elif kind == "link":
            within(part["url"], 1, 3000, kind)
        elif kind == "rich_text_list":
            require(part.get("indent", 0) <= 8, code, "indent")
        elif kind == "table":
            within(part["rows"], 1, 100, "rows")
            for row in part["rows"]:
                within(row, 1, 20, "cells")
                require(len(row) == len(part["rows"][0]), code, "rows of different lengths")
                require({cell["type"] for cell in row} <= {"raw_text", "rich_text"}, code, "cell")
        elif kind == "plan":
            within(part["tasks"], 0, 50, "tasks")
            for each in (part, *part["tasks"]):
                within(each["title"], 1, 256, "title")
        elif kind == "button":
            within(part["text"]["text"], 1, 75, "label")
            within(part["value"], 1, 2000, "value")
            within(part["action_id"], 1, 255, "action_id")
        elif kind == "plain_text_input":
            within(part.get("initial_value", " "), 1, 3000, "initial_value")
        elif kind == "static_select":
            within(part["options"], 1, 100, "options")
            for option in part["options"]:
                within(option["value"], 1, 150, "option")
                for name in option.keys() & {"text", "description"}:
                    within(option[name]["text"], 1, 75, name)


def _parsed_text(args):
    """The text in which Slack looks for mentions and addresses. Plain text is assumed to count."""
    kinds = ("mrkdwn", "markdown", "plain_text", "raw_text")
    inner = [part["text"] for part in parts(args.get("blocks")) if part["type"] in kinds]
    return "\n".join([args.get("text") or "", *inner, *_titles(args)])


def _titles(args):
    plans = [part for part in parts(args.get("blocks")) if part["type"] == "plan"]
    return [each["title"] for plan in plans for each in (plan, *plan["tasks"])]


def pings(args):
    elements = [part for part in parts(args.get("blocks")) if part["type"] in ("user", "broadcast")]
    return [*_PING.findall(_parsed_text(args)), *map(json.dumps, elements)]


def previews(args):
    if args.get("unfurl_links") is False and args.get("unfurl_media") is False:
        return []
    links = [part["url"] for part in parts(args.get("blocks")) if part["type"] == "link"]
    return [*_ADDRESS.findall("\n".join([args.get("text") or "", *_titles(args)])), *links]


def as_read(blocks):
    """The words that a person sees, with code between fences."""

    def words(part):
        kind, inner = part["type"], part.get("elements", ())
        if kind == "rich_text_preformatted":
            return f"```\n{''.join(map(words, inner))}\n```"
        if kind == "table":
            return "\n".join(" | ".join(map(words, row)) for row in part["rows"])
        if kind == "plan":
            tasks = (f"{_MARKS[task['status']]} {task['title']}" for task in part["tasks"])
            return "\n".join([part["title"], *tasks]).replace("\u200b", "")
        if kind in ("rich_text", "rich_text_list"):
            return "\n".join(map(words, inner))
        return "".join(map(words, inner)) or part.get("text") or part["url"]

    return "\n".join(words(block) for block in blocks if block["type"] != "actions")
