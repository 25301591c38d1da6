"""Separates a model's thinking from what it says."""

import re

from threadcrew.models.interface import Completion

CUT_OFF_THINKING = "The model was cut off at the token limit while it was still thinking."

_OPENING = re.compile(r"\s*<(think|thinking|reasoning)>")
_LONE_CLOSING = re.compile(r"</(?:think|thinking)>")


def was_cut_off_thinking(completion: Completion) -> bool:
    """Some providers show no thinking, so the sign is a limit reached with nothing said."""
    has_called = completion.tool_calls or completion.lost_a_call
    return completion.truncated and not (has_called or split_reasoning(completion.text)[0].strip())


def split_reasoning(reply: str) -> tuple[str, str]:
    """What was said, and what was only thought."""
    thoughts: list[str] = []
    while opening := _OPENING.match(reply):
        thought, _, reply = reply[opening.end() :].partition(f"</{opening[1]}>")
        thoughts.append(thought.strip())
    # Some chat templates write the opening tag themselves.
    if not thoughts and (closing := _LONE_CLOSING.search(reply)):
        before = reply[: closing.start()]
        is_quoted = before.count("```") % 2 or before.endswith(("`", '"', "'"))
        if not is_quoted:
            said, opened, thought = before.partition("<think>")
            thoughts.append((thought if opened else said).strip())
            reply = (said if opened else "") + reply[closing.end() :]
    return reply.strip("\r\n").rstrip(), "\n\n".join(thoughts)
