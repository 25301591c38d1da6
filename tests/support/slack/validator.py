"""Has blocks judged by `slackblocks`, which knows Block Kit apart from us.

It cannot parse most blocks, so each is built again from its classes, which do the checking.
"""

from functools import partial

import slackblocks as kit
from slackblocks.errors import InvalidUsageError

_CLASSES = {
    "actions": kit.ActionsBlock,
    "button": kit.Button,
    "context": kit.ContextBlock,
    "header": kit.HeaderBlock,
    "link": kit.RichTextLink,
    "raw_text": kit.RawText,
    "rich_text": kit.RichTextBlock,
    "rich_text_list": kit.RichTextList,
    "rich_text_preformatted": kit.RichTextCodeBlock,
    "rich_text_quote": kit.RichTextQuote,
    "rich_text_section": kit.RichTextSection,
}


def problem(blocks, *, is_home=False):
    surface = kit.HomeTabView if is_home else partial(kit.Message, channel="C1")
    try:
        surface(blocks=_built(blocks) or None)
    except (InvalidUsageError, KeyError, TypeError) as error:
        return f"slackblocks: {error!r}"
    return None


def _built(part):
    if isinstance(part, list):
        return list(map(_built, part))
    if not isinstance(part, dict):
        return part
    fields = {name: value for name, value in part.items() if name != "type"}
    match part["type"]:
        case "plain_text" | "mrkdwn":
            return kit.Text.from_dict(part)
        case "text":
            return kit.RichText(fields.pop("text"), **fields.pop("style", {}), **fields)
        case "plan":
            tasks = [kit.TaskCardBlock(**task) for task in fields.pop("tasks")]
            return kit.PlanBlock(tasks=tasks, **fields)
        case "table":
            rows = [list(map(_cell, row)) for row in fields.pop("rows")]
            columns = [kit.ColumnSettings(**each) for each in fields.pop("column_settings", ())]
            return kit.TableBlock(rows, columns, **fields)
        case kind:
            fields.pop("language", None)  # Of code. Slack's SDK has it, and this library does not.
            return _CLASSES[kind](**{name: _built(value) for name, value in fields.items()})


def _cell(cell):
    """The library wraps a cell's one section in `rich_text` itself."""
    [content] = cell.get("elements", [cell])
    return _built(content)
