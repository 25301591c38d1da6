"""The plain commands about notes, which need no model."""

import re

from threadcrew.agent.actions import Remember

_FLAGS = re.IGNORECASE | re.DOTALL
_NOTE = r"\s+note\s+`?(?P<id>[0-9a-f]{8})`?"
_CORRECT = re.compile(rf"correct{_NOTE}[\s:]+(?P<text>\S.*)", _FLAGS)
_FORGET = re.compile(rf"(?:forget|delete){_NOTE}[.!]?", _FLAGS)
_REMEMBER = re.compile(r"(?:please\s+)?remember(?:\s+that\b:?|\s*:)\s*(?P<text>\S.*)", _FLAGS)


def dictated(message: str) -> Remember | None:
    message = message.strip()
    if found := _CORRECT.fullmatch(message):
        return Remember(text=found["text"], replaces=found["id"])
    if found := _FORGET.fullmatch(message):
        return Remember(text="", replaces=found["id"])
    # "Remember that chart?" asks something.
    if (found := _REMEMBER.fullmatch(message)) and not message.endswith("?"):
        return Remember(text=found["text"])
    return None
