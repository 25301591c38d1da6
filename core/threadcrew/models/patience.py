"""Waiting for a provider that is busy or down."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from threadcrew.models.interface import ModelError, ModelRequest, Usage
from threadcrew.models.profile import Profile

FIRST_BACKOFF = 1.0
LONGEST_BACKOFF = 30.0
LONGEST_WAIT = 60.0
"""For a call with no deadline, and for the calls that a Retry-After was not addressed to."""


class StillBusy(ModelError):
    """The caller's time ran out, though the model may yet answer."""


@dataclass
class Caller:
    """Whom calls are made for. `Model.complete` is public and has no argument for this."""

    deadline: float | None = None
    """On the monotonic clock. With none, an outage is retried like any other failure."""
    on_wait: Callable[[bool], None] = lambda is_waiting: None
    refit: Callable[[Profile], Awaitable[ModelRequest]] | None = None
    """Builds the request again, for a model that has turned out to be less than was thought."""
    failures: Counter[str] = field(default_factory=Counter)
    """How many attempts have counted towards `model_retries`, for each model."""
    lost: list[Usage] = field(default_factory=list)
    """What the attempts that gave no usable reply are thought to have cost."""

    @property
    def seconds_left(self) -> float | None:
        return None if self.deadline is None else max(self.deadline - time.monotonic(), 0)

    @property
    def loss(self) -> Usage | None:
        return total(self.lost) if self.lost else None

    def can_wait(self, seconds: float) -> bool:
        return self.deadline is None or time.monotonic() + seconds < self.deadline

    @contextmanager
    def calling(self) -> Iterator[None]:
        token = _caller.set(self)
        try:
            yield
        finally:
            _caller.reset(token)


_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


def current_caller() -> Caller:
    return _caller.get() or Caller()


def total(usages: Sequence[Usage]) -> Usage:
    prices = [usage.usd for usage in usages if usage.usd is not None]
    return Usage(
        prompt_tokens=sum(usage.prompt_tokens for usage in usages),
        completion_tokens=sum(usage.completion_tokens for usage in usages),
        cached_tokens=sum(usage.cached_tokens for usage in usages),
        usd=sum(prices) if prices else None,
    )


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
