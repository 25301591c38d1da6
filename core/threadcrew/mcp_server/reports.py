"""What a calling model is told: how its task stands, and what it can do next."""

import base64
import mimetypes

from mcp import types
from pydantic import Field

from threadcrew.conversation import events as ev
from threadcrew.conversation import wording
from threadcrew.crew.status import RunStatus
from threadcrew.display import answer_files, only_checks_run
from threadcrew.errors import InvalidInput
from threadcrew.teams.people import Person
from threadcrew.text import clip
from threadcrew.values import Value

MAX_TEXT_CHARACTERS = 50_000
MAX_IMAGE_BYTES = 5 * 2**20
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_ENDINGS = {
    "verified": "Checks passed on the final work.",
    "completed": "Nothing checked this result.",
    "failed": "The team did not succeed.",
    "stopped": "It ended before the work was done.",
}


class Report(Value):
    conversation: str
    status: str = Field(description="working, waiting, verified, completed, failed or stopped")
    note: str = Field(description="What that means, and what to do next.")
    question: str = ""
    choices: tuple[str, ...] = Field(default=(), description="Answers that the team suggests.")
    answer: str = ""
    output: str = Field(default="", description="From the last program that printed anything.")
    files: tuple[str, ...] = Field(default=(), description="Those of the answer, for read_file.")


def report(status: RunStatus, caller: Person) -> types.CallToolResult:
    """The text repeats the structure, as many clients show their model only the text."""
    end, awaiting = status.result, status.awaiting
    is_a_question = isinstance(awaiting, ev.InputRequested) and not needs_a_person(awaiting)
    asked = awaiting if isinstance(awaiting, ev.InputRequested) and is_a_question else None
    told = Report(
        conversation=status.id,
        status=status.status,
        note=_note(status, caller),
        question=asked.text if asked else "",
        choices=asked.choices if asked and asked.kind == "question" else (),
        answer=clip(end.answer, MAX_TEXT_CHARACTERS) if end else "",
        output=clip(status.output, MAX_TEXT_CHARACTERS),
        files=tuple(file.path for file in answer_files(end)) if end else (),
    )
    text = types.TextContent(text=told.model_dump_json(exclude_defaults=True))
    return types.CallToolResult(content=[text], structured_content=told.model_dump(mode="json"))


def refusal(why: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=why)], is_error=True)


def file_content(path: str, content: bytes) -> types.CallToolResult:
    kind = mimetypes.guess_type(path)[0]
    if kind in _IMAGES and len(content) <= MAX_IMAGE_BYTES:
        image = types.ImageContent(data=base64.b64encode(content).decode(), mime_type=kind)
        return types.CallToolResult(content=[image])
    try:
        text = clip(content.decode(), MAX_TEXT_CHARACTERS)
    except UnicodeDecodeError:
        raise InvalidInput(
            f"{path} is neither text nor an image of up to {MAX_IMAGE_BYTES // 2**20} MB. "
            "A person can download it from the console."
        ) from None
    return types.CallToolResult(content=[types.TextContent(text=text)])


def needs_a_person(card: ev.ApprovalRequested | ev.InputRequested) -> bool:
    return isinstance(card, ev.ApprovalRequested) or card.kind in ("sign_off", "interrupted")


def _note(status: RunStatus, caller: Person) -> str:
    if end := status.result:
        return (
            f"{end.reason} {_ENDINGS[end.outcome]} {wording.figures_to_check(end.receipt)}".strip()
        )
    match status.awaiting:
        case None:
            return "The team is at work. Call get_result to wait for it. Do not ask it again."
        case ev.InputRequested(kind="speaker", choices=names):
            return f"Choose who speaks next: call reply with @NAME, from {', '.join(names)}."
        case ev.InputRequested(kind="question" | "feedback"):
            return "The team has a question. Answer it with reply."
        case card:
            where = f"the channel {caller.channel} or " if caller.channel else ""
            return (
                f"A person has to {_decision(card)}, in {where}Threadcrew's console. You cannot "
                "do that, and no reply counts as an approval. Tell your user, and call get_result "
                "to wait. Do not ask the team again."
            )


def _decision(card: ev.ApprovalRequested | ev.InputRequested) -> str:
    if isinstance(card, ev.ApprovalRequested):
        if card.tool_call:
            return f"approve the call to {card.tool_call.name}"
        return "approve checks on changed files" if only_checks_run(card) else "approve code"
    return "sign off the result" if card.kind == "sign_off" else "decide on an interrupted step"
