"""What Discord refuses in a body, and what a body would set off."""

import re

from tests.support.discord.world import SUPPRESS_EMBEDS, outside_code

MOST_FILE_BYTES = 10 * 2**20
MOST_REQUEST_BYTES = 25 * 2**20

_REASONS = {
    0: (401, "401: Unauthorized"),
    10003: (404, "Unknown Channel"),
    10004: (404, "Unknown Guild"),
    10007: (404, "Unknown Member"),
    10008: (404, "Unknown Message"),
    10015: (404, "Unknown Webhook"),
    10062: (404, "Unknown interaction"),
    30034: (400, "Max number of daily application command creates has been reached"),
    30046: (429, "Maximum number of edits to messages older than 1 hour reached"),
    40005: (413, "Request entity too large"),
    40058: (400, "Cannot send a message in a forum channel"),
    40060: (400, "Interaction has already been acknowledged"),
    40067: (400, "A tag is required to create a forum post in this channel"),
    50001: (403, "Missing Access"),
    50005: (403, "Cannot edit a message authored by another user"),
    50006: (400, "Cannot send an empty message"),
    50007: (403, "Cannot send messages to this user"),
    50013: (403, "Missing Permissions"),
    50024: (400, "Cannot execute action on this channel type"),
    50027: (401, "Invalid Webhook Token"),
    50035: (400, "Invalid Form Body"),
    50083: (400, "Thread is archived"),
    160002: (400, "Cannot reply without permission to read message history"),
    160004: (400, "A thread has already been created for this message"),
    160005: (403, "Thread is locked"),
    160006: (400, "Maximum number of active threads reached"),
    200000: (400, "Message was blocked by automatic moderation"),
}
MALFORMED = (40005, 40060, 50006, 50035)
"""Refusals that only a mistake of the bot's can cause."""


class Refusal(Exception):
    def __init__(self, code, detail=""):
        self.code = code
        self.status, reason = _REASONS[code]
        super().__init__(f"{reason}: {detail}" if detail else reason)


def units(text):
    return len(text.encode("utf-16-le")) // 2


def require(holds, detail):
    if not holds:
        raise Refusal(50035, detail)


def check_length(text, what, most, least=0):
    require(least <= units(text or "") <= most, f"{what} must be {least} to {most} long")


def check_message(body, files):
    check_length(body.get("content"), "content", 2000)
    check_length(str(body.get("nonce") or ""), "nonce", 25)
    _check_embeds(body.get("embeds") or [])
    _check_rows(body.get("components") or [])
    require(len(files) <= 10, "at most 10 files")
    sizes = [len(data) for _, data in files]
    if any(size > MOST_FILE_BYTES for size in sizes) or sum(sizes) > MOST_REQUEST_BYTES:
        raise Refusal(40005)


def check_not_empty(message):
    if not (message.content.strip() or message.attachments or message.embeds or message.components):
        raise Refusal(50006)


def _check_embeds(embeds):
    require(len(embeds) <= 10, "at most 10 embeds")
    texts = [embed.get(part, "") for embed in embeds for part in ("title", "description")]
    check_length("".join(texts), "embeds", 6000)


def _check_rows(rows):
    require(len(rows) <= 5, "at most 5 rows")
    ids = [control["custom_id"] for row in rows for control in row["components"]]
    require(len(ids) == len(set(ids)), "a custom_id is repeated")
    for row in rows:
        require(1 <= len(row["components"]) <= 5, "a row holds 1 to 5 buttons")
        for control in row["components"]:
            check_length(control["custom_id"], "custom_id", 100, 1)
            if control["type"] == 2:
                check_length(control.get("label"), "label", 80, 1)
            else:
                require(len(row["components"]) == 1, "a menu fills its row")
                _check_menu(control)


def _check_menu(menu):
    require(1 <= len(menu["options"]) <= 25, "a menu holds 1 to 25 options")
    for option in menu["options"]:
        check_length(option["label"], "an option's label", 100, 1)
        check_length(option["value"], "an option's value", 100, 1)
        check_length(option.get("description"), "an option's description", 100)


def inputs_of(modal):
    """Each input with its label, from either of the two layouts."""
    for part in modal["components"]:
        if "component" in part:
            yield part["label"], part["component"]
        for each in part.get("components", []):
            yield each["label"], each


def check_modal(modal):
    check_length(modal["title"], "title", 45, 1)
    check_length(modal["custom_id"], "custom_id", 100, 1)
    require(1 <= len(modal["components"]) <= 5, "a modal holds 1 to 5 components")
    for label, control in inputs_of(modal):
        check_length(label, "label", 45, 1)
        check_length(control["custom_id"], "custom_id", 100, 1)
        check_length(control.get("placeholder"), "placeholder", 100)
        check_length(control.get("value"), "value", min(control.get("max_length") or 4000, 4000))
        if control["type"] == 3:
            _check_menu(control)


def check_choices(choices):
    require(len(choices) <= 25, "at most 25 choices")
    for choice in choices:
        check_length(choice["name"], "a choice's name", 100, 1)
        check_length(choice["value"], "a choice's value", 100)


def check_command(command):
    check_length(command["name"], "name", 32, 1)
    require(len(command.get("options") or []) <= 25, "at most 25 options")
    if command.get("type", 1) == 1:
        require(re.fullmatch(r"[-_a-z0-9]+", command["name"]), "a name must be in lower case")
        for each in (command, *(command.get("options") or [])):
            check_length(each["description"], "description", 100, 1)


def thread_name(name):
    """Discord drops some characters, and refuses a name of which nothing is left."""
    check_length(name, "name", 100, 1)
    kept = re.sub(r"[<>:/\\@#\"\x00-\x1f\u200b-\u200f]", "", name).strip()
    check_length(kept, "name", 100, 1)
    return kept


def pings(body, content, is_reply=False):
    """With no `allowed_mentions`, everything pings. That goes for an edit too."""
    allowed = body.get("allowed_mentions") or {
        "parse": ["everyone", "users", "roles"],
        "replied_user": True,
    }
    parsed = allowed.get("parse") or []
    found = re.findall("@everyone|@here", content) if "everyone" in parsed else []
    for kind, pattern in (("users", r"<@!?(\d+)>"), ("roles", r"<@&(\d+)>")):
        listed = [str(id) for id in allowed.get(kind) or []]
        found += [m[0] for m in re.finditer(pattern, content) if kind in parsed or m[1] in listed]
    return found + (["the author replied to"] if is_reply and allowed.get("replied_user") else [])


def previews(message):
    if message.flags & SUPPRESS_EMBEDS:
        return []
    return re.findall(r"(?<!<)https?://[^\s>)]+", outside_code(message.content))
