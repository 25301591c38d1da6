"""How many conversations one process streams at once, before its readers have to wait.

Conversations are added to those under way, so that each step sees a server in full flow.
"""

import asyncio
import random
import time
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from math import ceil

from bench.side_by_side import processes
from bench.side_by_side.contenders import AUTOGEN, CONTENDERS, DIRECT, started
from bench.side_by_side.model import prose
from bench.side_by_side.reader import Reading, converse
from bench.side_by_side.table import Row, Verdict, note
from bench.side_by_side.turns import CHUNKS, TURNS
from threadcrew.waiting import cancel_all

TARGET = 4
PACE = 20
MAX_DELAY = 0.25
MIN_FLOW = 0.9
"""A server that is slow to begin the next turn is sent fewer tokens, and must not gain by that."""
FIRST_STEP, RESOLUTION = 16, 1.1
ADDING_SECONDS, SETTLING_SECONDS, WINDOW_SECONDS = 1.0, 0.5, 3.0
GENERATOR, MACHINE = "the load generator", "the machine"


@dataclass(frozen=True)
class Step:
    conversations: int
    delay: float
    """The 99th percentile, in seconds."""
    flow: float
    """Tokens sent, as a share of what so many conversations should draw."""
    busy: float
    """The contender's CPU, in cores."""
    starved: float
    """The share of the time in which it waited for a core."""
    generator_lateness: float
    """The 99th percentile, in seconds. The readers share its loop, and are about as late."""

    @property
    def holds(self):
        return self.delay < MAX_DELAY and self.flow >= MIN_FLOW

    @property
    def other_limit(self):
        """What, other than the contender, may be why the step does not hold."""
        if self.starved > 0.15:
            return MACHINE
        return GENERATOR if self.generator_lateness > MAX_DELAY / 5 else None

    def __str__(self):
        return (
            f"{self.conversations} conversations, p99 {1000 * self.delay:.0f} ms, "
            f"flow {self.flow:.0%}, busy {self.busy:.0%}, waiting for a core {self.starved:.0%}, "
            f"generator {1000 * self.generator_lateness:.0f} ms late"
        )


@dataclass(frozen=True)
class Capacity:
    held: int
    failed: Step

    def __str__(self):
        if limit := self.failed.other_limit:
            return f"{self.held} or more (limited by {limit})"
        return f"{self.held} (not {self.failed.conversations})"


async def concurrent_streams(model):
    found = {}
    for name in CONTENDERS:
        async with aclosing(Crowd(name, model)) as crowd:
            found[name] = await search(crowd.step)
    figures = {name: str(capacity) for name, capacity in found.items()}
    measure = f"Conversations at {PACE} tokens/s, p99 delay under {1000 * MAX_DELAY:.0f} ms"
    return [Row(measure, figures, judge(found[DIRECT], found[AUTOGEN]))]


def judge(ours, theirs):
    """A limit elsewhere makes a figure too low, which flatters us if the figure is AutoGen's."""
    ratio = ours.held / max(theirs.held, 1)
    limit = theirs.failed.other_limit or (ratio < TARGET and ours.failed.other_limit)
    return Verdict(ratio, "AutoGen's", at_least=TARGET, doubt=f"{limit} gave out" if limit else "")


async def search(step_at):
    """Strides while the contender has CPU to spare, and halves the gap if it strode too far."""
    held, failed, size = 0, None, FIRST_STEP
    while not failed or failed.conversations > ceil(held * RESOLUTION) + 1:
        step = await step_at(size)
        step = step if step.holds else await step_at(size)  # A hiccup is not a limit.
        held, failed = (size, failed) if step.holds else (held, step)
        stride = min(max(0.7 / (step.busy + step.starved), RESOLUTION), 3)
        size = (held + failed.conversations) // 2 if failed else ceil(size * stride)
    return Capacity(held, failed)


class Crowd:
    def __init__(self, name, model):
        self._name, self._model = name, model
        self._server, self._readings, self._tasks = None, [], []
        self._running = AsyncExitStack()

    async def step(self, size):
        if not self._server or size < len(self._tasks):
            await self._begin_afresh()
        newcomers = size - len(self._tasks)
        for _ in range(newcomers):
            self._add()
            await asyncio.sleep(max(ADDING_SECONDS / newcomers, 0.02))
        await asyncio.sleep(SETTLING_SECONDS)
        step = await self._watch()
        for task in self._tasks:
            if task.done():
                task.result()
        note(f"{self._name}: {step}")
        return step

    async def aclose(self):
        await cancel_all(self._tasks)
        self._readings, self._tasks = [], []
        await self._running.aclose()

    async def _begin_afresh(self):
        await self.aclose()
        self._server = await self._running.enter_async_context(started(self._name, self._model))
        await converse(self._server, Reading(self._model.script(lambda turn: prose(CHUNKS))), 3)

    def _add(self):
        first = random.randint(1, CHUNKS)  # So that turns end at all times, and not together.
        script = self._model.script(lambda turn: prose(CHUNKS if turn else first), PACE)
        self._readings.append(reading := Reading(script))
        self._tasks.append(asyncio.create_task(converse(self._server, reading, TURNS)))

    async def _watch(self):
        def clocks():
            waited = processes.seconds_without_a_core(self._server.pid)
            return time.monotonic(), self._server.cpu_seconds(), waited

        lateness, size = self._model.lateness, len(self._readings)
        for samples in (lateness, *(reading.delays for reading in self._readings)):
            samples.clear()
        before = clocks()
        await asyncio.sleep(WINDOW_SECONDS)
        seconds, cpu, waited = (now - then for now, then in zip(clocks(), before, strict=True))
        now = time.monotonic()
        delays = [delay for each in self._readings for delay in (*each.delays, *each.overdue(now))]
        flow = len(lateness) / (size * PACE * seconds)
        return Step(size, p99(delays), flow, cpu / seconds, waited / seconds, p99(lateness))


def p99(samples):
    return sorted(samples)[len(samples) * 99 // 100] if samples else 0
