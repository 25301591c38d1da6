"""What a message holds beside its typed text: blocks, tables, forwarded messages and files.

Words come out in Slack's own markup, which `reading.as_typed` takes off.
"""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from typing import Any

from threadcrew_bots.incoming import Attachment
from threadcrew_bots.slack.blocks import escaped
from threadcrew_bots.slack.reading import unmarked
from threadcrew_bots.slack.rich_text import Json

PASTED = "pasted:"
"""Starts the handle of a table, which has no file in Slack. The rest is its content."""

_TABLES = ("table", "data_table")
_CLIPS = ("slack_audio", "slack_video")
_WORDS = ("title", "subtitle", "text", "body", "description", "details", "output", "alt_text")
_WITHIN = ("fields", "elements", "child_blocks", "tasks", "accessory", "actions")
_ADDRESSES = ("url", "title_url", "image_url")


def whole_text(message: Json) -> str:
    """An app's `text` is often no more than a notification, and its blocks say the rest."""
    text, rest = message.get("text") or "", beside_text(message)
    is_repeated = f"\n{text}\n" in f"\n{rest}\n"
    return _lines("" if is_repeated else text, rest, _clips_in_words(message))


def beside_text(message: Json) -> str:
    blocks = [block for block in _blocks(message) if not _repeats_text(block, message)]
    return _lines(*map(_words, blocks), *map(_attached, message.get("attachments") or ()))


def files(message: Json) -> Iterator[Json]:
    for part in _parts(message):
        yield from part.get("files") or ()


def attachments(
    message: Json, names: Mapping[str, str], *, is_senders: bool = False
) -> tuple[Attachment, ...]:
    """`is_senders`: it is the request itself, so a clip of its own is the sender speaking."""
    own = [file["id"] for file in message.get("files") or () if is_senders]
    others = list(_others(message))
    quoted = {file["id"] for part in others for file in part.get("files") or ()}
    kept = {file["id"]: file for file in files(message) if file.get("mode") != "tombstone"}
    found = [
        Attachment(
            name=file.get("name") or id,
            size=file.get("size", 0),
            handle=id,
            is_speech=id in own and file.get("subtype") in _CLIPS,
            is_quoted=id in quoted and id not in own,
        )
        for id, file in kept.items()
    ]
    for part in _parts(message):
        for table in (block for block in _blocks(part) if block.get("type") in _TABLES):
            text, is_quoted = _csv(table, names), part in others
            found.append(
                Attachment(
                    name="table.csv", size=len(text), handle=PASTED + text, is_quoted=is_quoted
                )
            )
    return tuple(found)


def transcript_start(file: Json) -> tuple[str, bool]:
    """What Slack shows of a clip's transcript, and whether there is more."""
    preview = (file.get("transcription") or {}).get("preview") or {}
    return preview.get("content") or "", bool(preview.get("has_more"))


def _clips_in_words(message: Json) -> str:
    """For clips that are only pointed at, whose words are data."""
    lines = []
    for file in message.get("files") or ():
        words, has_more = transcript_start(file)
        if words:
            lines.append(escaped(f"Transcript of {file.get('name')}: {words}{' …' * has_more}"))
    return _lines(*lines)


def _parts(message: Json) -> Iterator[Json]:
    yield message
    for attached in message.get("attachments") or ():
        yield from _parts(attached)


def _others(message: Json) -> Iterator[Json]:
    """What it forwards or links to: all that is attached but a table that the sender pasted."""
    for attached in message.get("attachments") or ():
        if attached.keys() - {"id", "fallback", "blocks"}:
            yield from _parts(attached)


def _blocks(part: Json) -> list[Json]:
    """A forwarded message has its blocks one level further down."""
    shared = [each.get("message") or {} for each in part.get("message_blocks") or ()]
    return part.get("blocks") or [block for each in shared for block in each.get("blocks") or ()]


def _repeats_text(block: Json, message: Json) -> bool:
    if block.get("type") != "rich_text" or not message.get("text"):
        return False
    is_typed = "user" in message and "bot_id" not in message
    return is_typed or _letters(_words(block)) in _letters(message["text"])


def _attached(part: Json) -> str:
    title, link = part.get("title"), part.get("title_link")
    said = _lines(
        part.get("pretext"),
        f"<{link}|{title}>" if title and link else title,
        whole_text(part),
        *(
            f"{field.get('title', '')}: {field.get('value', '')}"
            for field in part.get("fields") or ()
        ),
        part.get("image_url"),
    )
    return _lines(part.get("author_name"), said or part.get("fallback"), part.get("footer"))


def _words(block: Any) -> str:
    """Of any block or element. One of a kind that is not known gives whatever text it has."""
    match block:
        case str():
            return block
        case list():
            return _lines(*map(_words, block))
        case {"type": "table" | "data_table"}:
            return _lines(_words(block.get("caption")), escaped(_csv(block, {}).rstrip("\n")))
        case {"type": "rich_text_section" | "rich_text_quote", "elements": elements}:
            return "".join(map(_inline, elements))
        case {"type": "rich_text_preformatted", "elements": elements}:
            return f"```{''.join(map(_inline, elements))}```"
        case {"type": "rich_text_list", "elements": items}:
            is_ordered, indent = block.get("style") == "ordered", "    " * block.get("indent", 0)
            return "\n".join(
                f"{indent}{f'{number}.' if is_ordered else '•'} {_words(item)}"
                for number, item in enumerate(items, block.get("offset", 0) + 1)
            )
        case {"type": "raw_text" | "markdown", "text": str(text)}:
            return escaped(text)
        case {"type": "raw_number"}:
            return escaped(str(block.get("value", block.get("text", ""))))
        case {"type": "button" | "workflow_button"} if not block.get("url"):
            return ""
        case dict():
            return _words([block.get(key) for key in (*_WORDS, *_WITHIN, *_ADDRESSES)])
        case _:
            return ""


def _inline(element: Json) -> str:
    match element:
        case {"type": "user", "user_id": id}:
            return f"<@{id}>"
        case {"type": "channel", "channel_id": id}:
            return f"<#{id}>"
        case {"type": "usergroup", "usergroup_id": id} | {"type": "broadcast", "range": id}:
            return f"<!{id}>"
        case {"type": "emoji", "name": name}:
            return f":{name}:"
        case {"url": str(url)}:
            label = escaped(element.get("text") or "")
            return f"<{escaped(url)}|{label}>" if label else escaped(url)
        case _:
            shown = (element.get(key) for key in ("text", "fallback", "value", "timestamp"))
            return escaped(str(next(filter(None, shown), "")))


def _csv(table: Json, names: Mapping[str, str]) -> str:
    rows = [[unmarked(_words(cell), names) for cell in row] for row in table.get("rows") or ()]
    width, text = max(map(len, rows), default=0), io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _lines(*parts: str | None) -> str:
    return "\n".join(filter(None, parts))
