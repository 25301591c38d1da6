"""A conversation's events as they come, with what its open step has written so far."""

import asyncio
from contextlib import aclosing

from threadcrew.conversation.events import Delta, Event, RunFinished, is_aside, within_runs
from threadcrew.crew.crew import Crew
from threadcrew.waiting import sleep_unless


class Feed:
    def __init__(self, events: list[Event], after: int) -> None:
        self._events = events
        self.seq = events[-1].seq if events else after
        self._draft, self._draft_of = "", 0
        self.stored = asyncio.Event()
        """Set by a new event, but not by a draft."""
        self._anything = asyncio.Event()

    async def follow(self, crew: Crew, conversation: str) -> None:
        """Ends when the conversation is deleted."""
        async with aclosing(crew.follow(conversation, self.seq)) as news:
            async for item in news:
                if isinstance(item, Delta):
                    self._draft, self._draft_of = self._draft[: item.offset] + item.text, item.turn
                else:
                    self._events.append(item)
                    self.seq = item.seq
                    self.stored.set()
                self._anything.set()

    def run_after(self, seq: int) -> list[Event]:
        """The events of the first run after that `seq`. Earlier ones are let go."""
        self.stored.clear()
        self._anything.clear()
        self._events = within_runs(event for event in self._events if event.seq > seq)
        ends = (at + 1 for at, event in enumerate(self._events) if isinstance(event, RunFinished))
        return self._events[: next(ends, None)]

    def draft(self, run: list[Event]) -> str:
        later = (event for event in run if event.seq > self._draft_of)
        return self._draft if all(map(is_aside, later)) else ""

    async def wait(self, seconds: float | None = None) -> None:
        await sleep_unless(self._anything, seconds)
