"""How events are put before people, in the terminal and in chat alike."""

import unicodedata

from threadcrew.agent.replies.fences import fenced, split_fences
from threadcrew.conversation import events as ev

_JOINERS = "\u200c\u200d"  # Emoji and several scripts need them.
_ACTIVITIES = {
    "speak": "is writing",
    "explain": "is writing",
    "select": "is choosing a speaker",
    "summarise": "is summarising",
    "judge": "is judging the draft",
}


def printable(text: str) -> str:
    """The text with whatever could move the cursor or hide code spelled out instead."""
    return "".join(
        char.encode("unicode_escape").decode()
        if unicodedata.category(char) in ("Cc", "Cf", "Cs") and char not in f"\n\t{_JOINERS}"
        else char
        for char in text.replace("\r\n", "\n")
    )


def activity(event: ev.Started | ev.Queued) -> str:
    match event:
        case ev.TurnStarted():
            return f"{event.agent} {_ACTIVITIES[event.purpose]}"
        case ev.ExecutionStarted():
            return "Running in the sandbox"
        case ev.CheckStarted():
            return f"Checking: {event.name}"
        case ev.ToolStarted():
            return f"Calling {event.name}"
        case ev.Queued():
            return f"Queued: waiting for another {event.waiting_for} to end"


def without_code(text: str, proposal: ev.Proposal | None) -> str:
    """The card that follows shows the code, so the message need not."""
    if proposal is None:
        return text
    blocks, prose = split_fences(text)
    on_card = "".join(file.code for file in proposal.files)
    if not blocks and text.strip() in on_card:
        return ""
    others = [fenced(block.code, block.label) for block in blocks if block.code not in on_card]
    return "\n\n".join([prose, *others]).strip()
