"""Posts and forms in Block Kit."""

import json
import re
from collections.abc import Sequence

from threadcrew.teams.team import Team
from threadcrew_bots.outgoing import Button, Form, FormField, Post
from threadcrew_bots.platform import units
from threadcrew_bots.presenter.markdown import one_line
from threadcrew_bots.slack.rich_text import Json, plain_words, rich_text

MAX_TEXT_CHARACTERS = 3900
MAX_JSON_CHARACTERS = 9000
"""All of a message's blocks are refused at about 13,000, and buttons need some of that."""
MAX_INPUT_CHARACTERS = 3000
MAX_OPTIONS = 100
FORM, REQUEST = "form", "request"

_BREAK = "\u200b"


def fits(markdown: str) -> bool:
    if len(markdown) > 4 * MAX_TEXT_CHARACTERS:
        return False
    block = rich_text(markdown, links=True)
    is_short = units(plain_words(block)) <= MAX_TEXT_CHARACTERS
    return is_short and len(json.dumps(block, ensure_ascii=False)) <= MAX_JSON_CHARACTERS


def message(post: Post, *, is_edit: bool = False, names_author: bool = False) -> Json:
    """The arguments that `chat.postMessage`, `chat.update` and `chat.postEphemeral` share."""
    body = rich_text(post.text, links=not is_edit)
    blocks = [body]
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


def _notification(words: str) -> str:
    """Slack does read this one, so it is escaped, and nothing in it looks like an address."""
    text = re.sub(r"(?<=\w)([.:])(?=[\w/])", rf"{_BREAK}\1{_BREAK}", one_line(words, 300))
    return escaped(text) or "…"


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": re.sub("<(?=[!@#])", f"<{_BREAK}", text), "emoji": False}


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
