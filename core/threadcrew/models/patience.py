"""Waiting for a provider that is busy or down."""

import asyncio
import random
import time

from threadcrew.models.interface import ModelError

FIRST_BACKOFF = 1.0
LONGEST_BACKOFF = 30.0
LONGEST_WAIT = 60.0
"""For a call with no deadline, and for the calls that a Retry-After was not addressed to."""


class StillBusy(ModelError):
    """The caller's time ran out, though the model may yet answer."""


def backoff(failures: int) -> float:
    doubled = FIRST_BACKOFF * 2.0 ** min(failures - 1, 16)
    return min(doubled, LONGEST_BACKOFF) * random.uniform(0.5, 1)


class Pause:
    """One wait for all of a process's calls to a model, after which they go one by one, in order.

    The gap between them doubles at each refusal and shrinks at each answer, so it settles near
    what the provider admits, and is soon gone once the provider admits everything.
    """

    def __init__(self) -> None:
        self.reason = ""
        self.answers = 0
        self.until = 0.0
        self._began = 0.0
        self._refusals = 0
        self._gap = 0.0
        self._line = asyncio.Lock()

    @property
    def holds(self) -> bool:
        return self._line.locked() or self.until > time.monotonic()

    async def wait(self) -> None:
        async with self._line:
            while (seconds := self.until - time.monotonic()) > 0:
                await asyncio.sleep(seconds)
            self.until = time.monotonic() + self._gap

    def refused(self, reason: str, sent_at: float, retry_after: float | None) -> None:
        now = time.monotonic()
        seconds = min(retry_after or 0, LONGEST_WAIT) * random.uniform(1, 1.1)
        if sent_at >= self._began:  # Calls that were already under way tell nothing new.
            self.reason, self._began, self._refusals = reason, now, self._refusals + 1
            self._gap = min(max(2 * self._gap, FIRST_BACKOFF / 8), 4 * FIRST_BACKOFF)
            seconds = seconds or backoff(self._refusals)
        self.until = max(self.until, now + seconds)

    def answered(self) -> None:
        self.answers, self._refusals = self.answers + 1, 0
        self._gap = self._gap * 0.85 if self._gap > FIRST_BACKOFF / 100 else 0
