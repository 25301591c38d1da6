"""Posts and forms in Block Kit."""

import json
import re
from collections.abc import Sequence

from threadcrew.teams.team import Team
from threadcrew_bots.outgoing import Button, Form, FormField, Plan, Post
from threadcrew_bots.platform import units
from threadcrew_bots.presenter.markdown import around_tables, one_line, without_tables
from threadcrew_bots.presenter.tables import Table
from threadcrew_bots.slack.rich_text import Json, plain_words, rich_cell, rich_text

MAX_TEXT_CHARACTERS = 3900
MAX_JSON_CHARACTERS = 9000
"""All of a message's blocks are refused at about 13,000, and buttons need some of that."""
MAX_INPUT_CHARACTERS = 3000
MAX_OPTIONS = 100
MAX_TABLE_ROWS, MAX_TABLE_COLUMNS = 100, 20
FORM, REQUEST = "form", "request"

_BREAK = "\u200b"
_STATUSES = {"running": "in_progress", "done": "complete", "failed": "error"}
_ONLY_WORDS = re.compile(r"(?:[^\W_]|[ ,%$€£()+-]|\.(?=\d))+")


def fits(markdown: str) -> bool:
    """A table must also fit as text, for a workspace that refuses it."""
    if len(markdown) > 4 * MAX_TEXT_CHARACTERS:
        return False
    sections = around_tables(markdown)
    if tables := [each for each in sections if isinstance(each, Table)]:
        rows = tables[0].rows
        if len(tables) > 1 or len(rows) > MAX_TABLE_ROWS or len(rows[0]) > MAX_TABLE_COLUMNS:
            return False
        if not _is_small(_drawn(sections, links=True)):
            return False
    block = rich_text(without_tables(markdown) if tables else markdown, links=True)
    return units(plain_words(block)) <= MAX_TEXT_CHARACTERS and _is_small([block])


def message(
    post: Post, *, is_edit: bool = False, names_author: bool = False, as_text: bool = False
) -> Json:
    """The arguments that `chat.postMessage`, `chat.update` and `chat.postEphemeral` share.

    `as_text` leaves out the newer kinds of block, which not every workspace takes.
    """
    sections, links = around_tables(post.text), not is_edit
    text = post.text if sections == [post.text] else without_tables(post.text)
    body = rich_text(text, links=links)
    if as_text:
        blocks = [body]
    elif post.plan:
        rest = text.partition("\n\n")[2]
        blocks = [_plan(post.plan), *_drawn([rest] if rest else [], links=links)]
    else:
        blocks = _drawn(sections, links=links)
    if names_author and post.author:
        blocks.insert(0, _context(_plain(post.author)))
    if post.invites:
        blocks.append(_context({"type": "mrkdwn", "text": f"For <@{post.invites}>"}))
    if post.footer:
        blocks.append(_context(_plain(post.footer)))
    if post.buttons:
        blocks.append({"type": "actions", "elements": list(map(_button, post.buttons))})
    return {"text": _notification(plain_words(body)), "blocks": blocks, "parse": "none"}


def form(form: Form, note: str) -> Json:
    inputs = [_text_input(field, optional=len(form.fields) > 1) for field in form.fields]
    return _modal(FORM, form.title, form.submit, inputs, note)


def request_form(teams: Sequence[Team], note: str) -> Json:
    options = [_option(team) for team in teams[:MAX_OPTIONS]]
    picker = {"type": "static_select", "options": options, "initial_option": options[0]}
    inputs = [
        _text_input(FormField(name="task", label="What would you like done?"), optional=False),
        _input("team", "Team", picker, optional=False),
        _input("files", "Files", {"type": "file_input", "max_files": 10}, optional=True),
    ]
    return _modal(REQUEST, "Ask the crew", "Start", inputs, note)


def escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _is_small(blocks: list[Json]) -> bool:
    return len(json.dumps(blocks, ensure_ascii=False)) <= MAX_JSON_CHARACTERS


def _drawn(sections: Sequence[str | Table], *, links: bool) -> list[Json]:
    return [
        _table(each, links=links) if isinstance(each, Table) else rich_text(each, links=links)
        for each in sections
    ]


def _table(table: Table, *, links: bool) -> Json:
    def cell(markdown: str) -> Json:
        if _ONLY_WORDS.fullmatch(markdown):
            return {"type": "raw_text", "text": markdown}
        return rich_cell(markdown, links=links)

    return {
        "type": "table",
        "rows": [list(map(cell, row)) for row in table.rows],
        "column_settings": [
            {"align": "right"} if is_numeric else {"is_wrapped": True}
            for is_numeric in table.numeric
        ],
    }


def _plan(plan: Plan) -> Json:
    tasks = [
        {"task_id": str(number), "title": _inert(task.title), "status": _STATUSES[task.state]}
        for number, task in enumerate(plan.tasks)
    ]
    return {"type": "plan", "title": _inert(plan.title), "tasks": tasks}


def _notification(words: str) -> str:
    """Slack does read this one, so it is escaped, and nothing in it looks like an address."""
    return escaped(_without_addresses(one_line(words, 300))) or "…"


def _inert(text: str) -> str:
    """Slack does not say whether it reads a title, so none holds a mention or an address."""
    return _without_mentions(_without_addresses(text)) or "…"


def _without_addresses(text: str) -> str:
    return re.sub(r"(?<=\w)([.:])(?=[\w/])", rf"{_BREAK}\1{_BREAK}", text)


def _without_mentions(text: str) -> str:
    return re.sub("<(?=[!@#])", f"<{_BREAK}", text)


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": _without_mentions(text), "emoji": False}


def _context(element: Json) -> Json:
    return {"type": "context", "elements": [element]}


def _button(button: Button) -> Json:
    style = {} if button.style == "plain" else {"style": button.style}
    named = {"text": _plain(button.label), "action_id": button.value, "value": button.value}
    return {"type": "button", **named, **style}


def _option(team: Team) -> Json:
    about = {"description": _plain(one_line(team.description, 70))} if team.description else {}
    return {"text": _plain(one_line(team.name, 70)), "value": team.name, **about}


def _text_input(field: FormField, *, optional: bool) -> Json:
    filled = {"initial_value": field.value} if field.value else {}
    element = {"type": "plain_text_input", "multiline": True, **filled}
    return _input(field.name, field.label, element, optional=optional)


def _input(name: str, label: str, element: Json, *, optional: bool) -> Json:
    return {
        "type": "input",
        "block_id": name,
        "label": _plain(label),
        "optional": optional,
        "element": {**element, "action_id": name},
    }


def _modal(kind: str, title: str, submit: str, blocks: list[Json], note: str) -> Json:
    return {
        "type": "modal",
        "callback_id": kind,
        "private_metadata": note,
        "title": _plain(title),
        "submit": _plain(submit),
        "blocks": blocks,
    }
