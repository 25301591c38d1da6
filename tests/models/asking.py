"""Short ways to put a question to a model and to see what it reports."""

from contextlib import contextmanager

from threadcrew.models.interface import ModelRequest, PromptMessage, ToolSpec
from threadcrew.progress import Progress

ADD = ToolSpec(
    name="add",
    description="Add two numbers.",
    parameters={
        "type": "object",
        "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}},
        "required": ["a", "b"],
        "additionalProperties": False,
    },
)
VERDICT = {
    "type": "object",
    "properties": {"verdict": {"type": "string", "enum": ["pass", "fail"]}},
    "required": ["verdict"],
    "additionalProperties": False,
}


def user(text):
    return PromptMessage(role="user", content=text)


async def ask(opened, *messages, on_text=lambda text: None, **options):
    request = ModelRequest(messages=messages or (user("Hello"),), **options)
    return await opened.complete(request, on_text)


class RecordedProgress(Progress):
    def __init__(self):
        self.notes = []
        self.tasks = {}
        """Each title's total, and the byte counts reported for it."""

    def note(self, text):
        self.notes.append(text)

    @contextmanager
    def task(self, title, total_bytes=None):
        reports = []
        self.tasks[title] = (total_bytes, reports)
        yield reports.append
