"""Shares a platform's rate limits between all threads. Progress gets what results leave."""

import asyncio
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from threadcrew.waiting import sleep_unless
from threadcrew_bots.failures import RateLimited
from threadcrew_bots.platform import Rate

PROGRESS_SHARE = 0.6
"""Of a rate, so that a card or a result finds room at once."""


@dataclass(frozen=True, eq=False)
class _Waiter:
    urgent: bool
    look_again: asyncio.Event = field(default_factory=asyncio.Event)


class _Line:
    def __init__(self, rate: Rate) -> None:
        self.rate = rate
        self.uses: deque[float] = deque(maxlen=rate.count)
        self.paused_until = 0.0
        self.waiting: list[_Waiter] = []

    def free_at(self, *, urgent: bool) -> float:
        times = [self.paused_until]
        if len(self.uses) == self.rate.count:
            times.append(self.uses[0] + self.rate.seconds)
        if self.uses and not urgent:
            times.append(self.uses[-1] + self.rate.seconds / self.rate.count / PROGRESS_SHARE)
        return max(times)

    async def take_turn(self, *, urgent: bool) -> None:
        waiter = _Waiter(urgent)
        self.waiting.append(waiter)
        self.waiting.sort(key=lambda each: not each.urgent)
        try:
            while (delay := self._delay(waiter)) != 0:
                waiter.look_again.clear()
                await sleep_unless(waiter.look_again, delay)
            self.uses.append(time.monotonic())
        finally:
            self.waiting.remove(waiter)
            if self.waiting:
                self.waiting[0].look_again.set()

    def _delay(self, waiter: _Waiter) -> float | None:
        if self.waiting[0] is not waiter:
            return None
        return max(self.free_at(urgent=waiter.urgent) - time.monotonic(), 0)


class Pacer:
    def __init__(self) -> None:
        self._lines: dict[str, _Line] = {}

    async def turn(self, rates: Iterable[Rate], *, urgent: bool) -> None:
        """Urgent calls go first, in the order in which they came, and may use the whole rate."""
        for rate in rates:
            await self._line(rate).take_turn(urgent=urgent)

    def pause(self, rates: Iterable[Rate], seconds: float) -> None:
        for rate in rates:
            self._line(rate).paused_until = time.monotonic() + seconds

    @contextmanager
    def pausing_if_limited(self, rates: Sequence[Rate]) -> Iterator[None]:
        """The narrowest rate is paused, so the call's next turn waits. With none, it raises."""
        try:
            yield
        except RateLimited as limited:
            if not rates:
                raise
            self.pause(rates[:1], limited.seconds)

    def _line(self, rate: Rate) -> _Line:
        if rate.bucket not in self._lines:
            self._drop_idle_lines()
            self._lines[rate.bucket] = _Line(rate)
        return self._lines[rate.bucket]

    def _drop_idle_lines(self) -> None:
        now = time.monotonic()
        self._lines = {
            bucket: line
            for bucket, line in self._lines.items()
            if line.waiting or now < line.free_at(urgent=False) + line.rate.seconds
        }
