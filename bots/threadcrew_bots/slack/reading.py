"""What people typed, out of the markup in which Slack delivers it."""

import re
from collections.abc import Mapping

_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_ENTITY = re.compile("&(amp|lt|gt);")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">"}
_FENCE = re.compile(r"\n?```(.+?)```\n?", re.DOTALL)
_LANGUAGE = re.compile(r"(?:python3?|py|bash|sh|javascript|js|sql|go|rust|json|yaml)\n", re.I)
_QUOTED_OR_CODE = re.compile(r"```.*?```|`[^`\n]*`|^&gt;[^\n]*", re.DOTALL | re.MULTILINE)
_MENTION = re.compile(r"<(?:@|!subteam\^|!(?=here|channel|everyone))(\w+)")


def mentions(text: str) -> list[str]:
    """Whom it addresses. A name inside a quotation or in code addresses nobody."""
    return _MENTION.findall(_QUOTED_OR_CODE.sub("", text))


def users_named(text: str) -> set[str]:
    return set(re.findall(r"<@(\w+)>", text))


def has_bare_ids(text: str, names: Mapping[str, str]) -> bool:
    return any(id not in names for id in re.findall(r"<(?:[@#]|!subteam\^)(\w+)\|?>", text))


def without_mention(text: str, user: str) -> str:
    return re.sub(rf"<@{user}(?:\|[^<>]*)?>[,:]? ?", "", text).strip()


def as_typed(text: str, names: Mapping[str, str]) -> str:
    return _FENCE.sub(_on_its_own_lines, unmarked(text, names)).strip()


def unmarked(text: str, names: Mapping[str, str]) -> str:
    """Tokens first and then the entities, in one pass, so that `&amp;lt;` stays `&lt;`."""
    text = _TOKEN.sub(lambda token: _untokened(token[1], token[2], names), text)
    return _ENTITY.sub(lambda entity: _ENTITIES[entity[1]], text)


def _untokened(target: str, label: str | None, names: Mapping[str, str]) -> str:
    sigil, id = target[0], target[1:]
    if sigil in "@#":
        return sigil + (label or names.get(id) or id)
    if sigil == "!":
        return label or f"@{id}"
    # Slack makes a link of whatever looks like one, be it only `main.py`.
    if label and re.sub(r"^\w+:(//)?", "", target) == label:
        return label
    return f"{label} ({target})" if label and label != target else target


def _on_its_own_lines(fence: re.Match[str]) -> str:
    """In Slack code starts right after the backticks, where Markdown has its language."""
    code = fence[1].strip("\n")
    return f"\n```{'' if _LANGUAGE.match(code) else chr(10)}{code}\n```\n"
