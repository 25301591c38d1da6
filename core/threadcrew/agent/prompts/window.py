"""Fits a conversation into a model's window, as messages that any provider accepts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from threadcrew.agent.prompts.data import as_data
from threadcrew.agent.prompts.history import Entry, View, told
from threadcrew.conversation.events import Event
from threadcrew.conversation.state import State
from threadcrew.models.interface import PromptMessage
from threadcrew.text import clip

# Code runs at about 3 bytes a token and English at 4, so this errs towards fitting.
BYTES_PER_TOKEN = 3
_TOKENS_PER_MESSAGE = 8
_RECENT = 20  # Enough events to hold the last entry, even one with many tool results.


def tokens_in(messages: Iterable[PromptMessage]) -> int:
    return sum(
        _TOKENS_PER_MESSAGE
        + len(message.content.encode()) // BYTES_PER_TOKEN
        + sum(len(call.arguments.encode()) // BYTES_PER_TOKEN for call in message.tool_calls)
        for message in messages
    )


@dataclass(frozen=True)
class Window:
    """A prompt of at most `tokens`: a system message, the history that fits, and a closing cue."""

    state: State
    tokens: int
    system: str
    agent: str | None = None
    cue: str = ""
    has_tools: bool = False

    def messages(self) -> tuple[PromptMessage, ...]:
        """The oldest history goes first. The task and the latest code and its result stay."""
        messages = self._from(self._first_fitting(self._room))
        return (self._system, *alternating([*messages, told(self.cue)]))

    def overflow(self) -> list[Entry]:
        """The oldest entries, worth a summary when not all fit. It leaves room to grow."""
        if self._first_fitting(self._room) == 0:
            return []
        return self._entries[: self._first_fitting(self._room // 2)]

    @cached_property
    def _system(self) -> PromptMessage:
        half = self.tokens * BYTES_PER_TOKEN // 2
        return PromptMessage(role="system", content=clip(self.system, half))

    @cached_property
    def _room(self) -> int:
        return self.tokens - tokens_in([self._system, told(self.cue)])

    @cached_property
    def _view(self) -> View:
        # The task, the code and its error must fit together, whatever their size or script.
        view = View(self.agent, max(self._room * BYTES_PER_TOKEN, 200), self.has_tools)
        history = self.state.history + self.state.inbox
        while view.limit > 200:
            last = view.entries(history[-_RECENT:])[-1:]
            needed = [*self._essentials(view, before=last[0].seq if last else 0)]
            if tokens_in([*needed, *(last[0].messages if last else ())]) <= self._room:
                break
            view = View(self.agent, view.limit * 2 // 3, self.has_tools)
        return view

    @cached_property
    def _entries(self) -> list[Entry]:
        return self._view.entries(self.state.history + self.state.inbox)

    def _first_fitting(self, room: int) -> int:
        sizes = [tokens_in(entry.messages) for entry in self._entries]
        kept = sum(sizes)
        for first, entry in enumerate(self._entries[:-1]):
            if kept <= room and kept + tokens_in(self._essentials(self._view, entry.seq)) <= room:
                return first
            kept -= sizes[first]
        return max(len(sizes) - 1, 0)

    def _from(self, first: int) -> list[PromptMessage]:
        kept = self._entries[first:]
        messages = self._essentials(self._view, before=kept[0].seq if kept else self.state.seq + 1)
        if first:
            messages.append(told("(Earlier messages are left out.)"))
        return messages + [message for entry in kept for message in entry.messages]

    def _essentials(self, view: View, before: int) -> list[PromptMessage]:
        """What the agent cannot do without, from the history before that event."""
        run, messages = self.state.active, []
        if self.state.summary:
            messages.append(told(as_data("summary so far", self.state.summary, view.limit // 4)))
        if run.task and run.task.seq < before:
            messages += view.entries([run.task])[0].messages
        code = run.code
        if code and code.proposal and code.execution and code.written_at < before:
            messages.append(told(f"The latest code:\n{view.code(code.proposal.files)}"))
            outcome: list[Event] = [code.execution, *(r for r in code.results if not r.passed)]
            for entry in view.entries([event for event in outcome if event.seq < before]):
                messages += entry.messages
        return messages


def alternating(messages: Sequence[PromptMessage]) -> list[PromptMessage]:
    """Roles alternate, nothing is empty, and the user's turn is first and, or a tool's, last."""
    merged: list[PromptMessage] = []
    for message in messages:
        if not (message.content.strip() or message.tool_calls):
            continue
        last = merged[-1] if merged else None
        # What follows a tool's result joins it, as some providers allow no user turn there.
        if last and (
            last.role == message.role != "tool" or (last.role, message.role) == ("tool", "user")
        ):
            content = f"{last.content}\n\n{message.content}".strip()
            images = last.images + message.images
            merged[-1] = last.model_copy(
                update={"content": content, "tool_calls": message.tool_calls, "images": images}
            )
        else:
            merged.append(message)
    if not merged or merged[0].role != "user":
        merged.insert(0, told("Begin."))
    if merged[-1].role == "assistant":
        merged.append(told("Go on."))
    return merged
