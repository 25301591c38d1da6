"""The conversation as one agent sees it: its own words as the assistant's, all else labelled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from threadcrew.agent.prompts.data import MAX_DATA_CHARACTERS, as_data, defused
from threadcrew.agent.replies.fences import fenced
from threadcrew.agent.replies.reading import ONLY_THESE_PACKAGES
from threadcrew.agent.replies.signals import read_json
from threadcrew.conversation import events as ev
from threadcrew.languages import is_program_file
from threadcrew.models.interface import Image, PromptMessage, ToolCall
from threadcrew.text import clip

_MAX_FILES_LISTED = 20


@dataclass(frozen=True)
class Entry:
    """What is kept or dropped as a whole, such as tool calls with their results."""

    index: int
    seq: int
    messages: tuple[PromptMessage, ...]


@dataclass(frozen=True)
class View:
    agent: str | None
    limit: int
    """The most characters that one piece of text may take."""
    has_tools: bool = False

    def entries(self, history: Sequence[ev.Event]) -> list[Entry]:
        entries = []
        for index, event in enumerate(history):
            if isinstance(event, ev.TurnFinished):
                messages = tuple(self._tool_use(event, history[index + 1 :]))
            elif isinstance(event, ev.Message) and (event.role, event.author) == (
                "agent",
                self.agent,
            ):
                messages = (PromptMessage(role="assistant", content=clip(event.text, self.limit)),)
            else:
                report = told("\n".join(self._report(event)), _images_in(event))
                messages = (report,) if report.content else ()
            if messages:
                entries.append(Entry(index, event.seq, messages))
        return entries

    def _report(self, event: ev.Event) -> Iterator[str]:
        match event:
            case ev.Message():
                if event.quoted:
                    yield self._data("quoted messages", event.quoted)
                yield f"{event.author}: {clip(event.text, self.limit)}"
                yield from self._uploads(event.files)
            case ev.Notice():
                yield f"{event.text} {event.advice}".strip()
            case ev.ApprovalRequested(proposal=ev.Proposal(files=files)):
                yield f"{event.author} edited the code before it ran. It is now:"
                yield self.code(files)
            case ev.ApprovalSettled():
                yield f"{event.by} refused to run that code. {event.reason or ''}".strip()
            case ev.ExecutionFinished():
                yield from self._execution(event)
            case ev.CheckFinished(passed=True):
                yield f"Check passed: {event.name}"
            case ev.CheckFinished():
                yield f"Check failed: {event.name}"
                yield self._data("check", event.detail)
                yield f"Give the whole corrected {event.subject}."
            case ev.RunFinished(outcome="failed" | "stopped"):
                yield f"The work {event.outcome} here."
            case _:
                pass

    def code(self, files: Sequence[ev.CodeFile]) -> str:
        share = self.limit // len(files)
        return "\n".join(f"{f.path}\n{fenced(clip(f.code, share), f.language)}" for f in files)

    def _uploads(self, files: Sequence[ev.File]) -> Iterator[str]:
        for file in files[:_MAX_FILES_LISTED]:
            facts = f"{file.path} ({file.size:,} bytes) is in the working folder."
            share = self.limit // min(len(files), _MAX_FILES_LISTED)
            yield as_data("file", f"{facts}\n{file.preview or ''}", share)
        if len(files) > _MAX_FILES_LISTED:
            yield f"There are {len(files) - _MAX_FILES_LISTED} more files."
        if any(is_program_file(file.path) and not file.path.startswith("main.") for file in files):
            yield "To change a file, give all of it, with `# filename: NAME` as its first line."

    def _execution(self, event: ev.ExecutionFinished) -> Iterator[str]:
        if event.needs:
            yield "The code cannot run here, but its syntax is sound. It needs:"
            yield self._data("sandbox", event.needs)
            return
        if event.limit:
            yield f"The code was stopped at the sandbox's {event.limit} limit."
        else:
            yield (
                f"The code failed (exit {event.exit_code})." if event.exit_code else "The code ran."
            )
        if event.stdout.strip():
            yield self._data("stdout", event.stdout)
        if event.stderr.strip():
            yield self._data("stderr", event.stderr)
        if event.files or event.notes:
            paths = [file.path for file in event.files[:_MAX_FILES_LISTED]]
            yield self._data("files saved", "\n".join([*paths, *event.notes]))
        elif not (event.exit_code or event.stdout.strip()):
            yield "It printed nothing."
        if event.missing_package:
            yield ONLY_THESE_PACKAGES
        if event.exit_code:
            yield "Fix the cause and give the whole corrected program."

    def _tool_use(
        self, turn: ev.TurnFinished, later: Sequence[ev.Event]
    ) -> Iterator[PromptMessage]:
        results = [
            (call, self._tool_result(turn, n, later)) for n, call in enumerate(turn.tool_calls)
        ]
        words = clip(turn.reply, self.limit)
        if turn.agent == self.agent and self.has_tools:
            calls = tuple(map(_well_formed, turn.tool_calls))
            yield PromptMessage(role="assistant", content=words, tool_calls=calls)
            for call, result in results:
                yield PromptMessage(role="tool", content=result, tool_call_id=call.id)
            return
        # Providers refuse calls in the history of an agent that has no such tools.
        for call, result in results:
            arguments = defused(clip(call.arguments, self.limit // 4))
            yield told(f"{turn.agent} called {call.name} with {arguments}\n{result}")

    def _tool_result(self, turn: ev.TurnFinished, number: int, later: Sequence[ev.Event]) -> str:
        # Calls are made in order, and nothing else enters the history until they are done.
        result = later[number] if number < len(later) else None
        in_a_row = all(isinstance(event, ev.ToolFinished) for event in later[:number])
        if not (in_a_row and isinstance(result, ev.ToolFinished)):
            return "There is no result: the run ended first."
        saved = "".join(f"\nSaved {file.path}" for file in result.files[:_MAX_FILES_LISTED])
        source = f"{'error from' if result.failed else 'result of'} {result.name}"
        share = min(MAX_DATA_CHARACTERS, self.limit // len(turn.tool_calls))
        return as_data(source, result.text + saved, share)

    def _data(self, source: str, text: str) -> str:
        return as_data(source, text, min(MAX_DATA_CHARACTERS, self.limit // 4))


def told(text: str, images: tuple[Image, ...] = ()) -> PromptMessage:
    return PromptMessage(role="user", content=text, images=images)


def _images_in(event: ev.Event) -> tuple[Image, ...]:
    files = event.files if isinstance(event, ev.Message) else ()
    return tuple(Image(sha256=file.picture) for file in files if file.picture)


def _well_formed(call: ToolCall) -> ToolCall:
    """Providers parse the arguments of past calls, and refuse a prompt if they cannot."""
    if isinstance(read_json(call.arguments), dict):
        return call
    return call.model_copy(update={"arguments": "{}"})
