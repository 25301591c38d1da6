"""Shows followers a step's text while it grows: a reply, or a program's output."""

import asyncio
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from threadcrew.agent.replies.reading import keywords_of, spoken_part
from threadcrew.effects.context import Context
from threadcrew.sandbox.output import readable
from threadcrew.store.signals import Draft
from threadcrew.teams.agents import Agent

MAX_LIVE_OUTPUT_BYTES = 4000

_INTERVAL = 0.05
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

    def broadcast() -> None:
        nonlocal timer
        timer = None
        store.broadcast(context.conversation, Draft(turn=started, author=author, text=so_far()))

    def changed() -> None:
        nonlocal timer
        timer = timer or loop.call_later(_INTERVAL, broadcast)

    try:
        yield changed
    finally:
        if timer:
            timer.cancel()
        store.broadcast(context.conversation, None)


@contextmanager
def live_reply(context: Context, agent: Agent) -> Iterator[Callable[[str], None]]:
    """What an agent has said so far, without its reasoning or keywords."""
    latest, keywords = "", keywords_of(context.run.frame.team)

    def so_far() -> str:
        settled = latest[:-40] + _UNSETTLED_END.sub("", latest[-40:])
        return spoken_part(settled, agent, keywords)[0]

    def on_text(text: str) -> None:
        nonlocal latest
        latest = text
        changed()

    with _drafting(context, agent.name, so_far) as changed:
        yield on_text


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
