"""Shows followers a step's text while it grows: a reply, or a program's output."""

import asyncio
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from threadcrew.agent.replies.reading import keywords_of, spoken_part
from threadcrew.conversation.events import Unfinished
from threadcrew.effects.context import Context
from threadcrew.sandbox.output import readable
from threadcrew.store.signals import Draft
from threadcrew.teams.agents import Agent
from threadcrew.text import clip

MAX_LIVE_OUTPUT_BYTES = 4000
MAX_UNFINISHED_CHARACTERS = 32_000
WAITING = "(Waiting for the model, which is busy or out of reach.)"

_INTERVAL = 0.05
_PAUSE_TO_WORK = 20
_UNSETTLED_END = re.compile(r"(\b[A-Z_]+|</?[a-z]*)\Z")
"""A last word in capitals may turn out to be a keyword, and "<thi" a tag."""


@contextmanager
def _drafting(
    context: Context, author: str, so_far: Callable[[], str]
) -> Iterator[Callable[[], None]]:
    """Yields what to call on each change. The text is broadcast at most once in each interval."""
    store, loop = context.services.store, asyncio.get_running_loop()
    started = context.state.seq + 1
    timer: asyncio.TimerHandle | None = None
    pause = _INTERVAL

    def broadcast() -> None:
        nonlocal timer, pause
        timer, began = None, loop.time()
        store.broadcast(context.conversation, Draft(turn=started, author=author, text=so_far()))
        # Each reads the whole text again, so a very long one is shown less often.
        pause = max(_INTERVAL, _PAUSE_TO_WORK * (loop.time() - began))

    def changed() -> None:
        nonlocal timer
        timer = timer or loop.call_later(pause, broadcast)

    try:
        yield changed
    finally:
        if timer:
            timer.cancel()
        store.broadcast(context.conversation, None)


class LiveReply:
    """What an agent has said so far, without its reasoning or keywords, or else why it waits."""

    def __init__(self, agent: Agent, keywords: list[str]) -> None:
        self._agent, self._keywords = agent, keywords
        self._text, self._is_waiting = "", False
        self.changed: Callable[[], None] = lambda: None

    def show(self, text: str) -> None:
        self._text, self._is_waiting = text, False
        self.changed()

    def wait(self, is_waiting: bool) -> None:
        if is_waiting != self._is_waiting:
            self._is_waiting = is_waiting
            self.changed()

    def so_far(self) -> str:
        if self._is_waiting:
            return WAITING
        settled = self._text[:-40] + _UNSETTLED_END.sub("", self._text[-40:])
        return spoken_part(settled, self._agent, self._keywords)[0]


@contextmanager
def live_reply(context: Context, agent: Agent) -> Iterator[LiveReply]:
    reply = LiveReply(agent, keywords_of(context.run.frame.team))
    with _drafting(context, agent.name, reply.so_far) as reply.changed:
        yield reply


def is_waiting(context: Context) -> bool:
    """Whether the open turn is waiting for its model."""
    draft = _open_draft(context)
    return draft is not None and draft.text == WAITING


def unfinished(context: Context, withdrawn: Draft | None) -> Unfinished | None:
    """What followers have been shown of the open step, which may have been cancelled already."""
    draft = withdrawn or _open_draft(context)
    if draft is None or draft.text.strip() in ("", WAITING):
        return None
    return Unfinished(author=draft.author, text=clip(draft.text, MAX_UNFINISHED_CHARACTERS))


def _open_draft(context: Context) -> Draft | None:
    """As far as this process has heard."""
    step = context.run.in_flight
    with context.services.store.watch(context.conversation) as watch:
        return watch.draft if step and watch.draft and watch.draft.turn == step.seq else None


@contextmanager
def live_output(context: Context) -> Iterator[Callable[[bytes], None]]:
    """The end of what a program has printed, as a draft with no author."""
    tail = b""

    def on_output(data: bytes) -> None:
        nonlocal tail
        tail += data
        if len(tail) > MAX_LIVE_OUTPUT_BYTES:
            tail = tail[-MAX_LIVE_OUTPUT_BYTES:]
            tail = tail.partition(b"\n")[2] or tail
        changed()

    with _drafting(context, "", lambda: readable(tail)) as changed:
        yield on_output
