"""How many conversations one process streams at once, before its readers have to wait.

Conversations are added in steps and none is taken away, so each step sees a server in full flow.
"""

import asyncio
import random
import time
from dataclasses import dataclass

from bench.side_by_side import processes
from bench.side_by_side.contenders import AUTOGEN, CONTENDERS, DIRECT, started
from bench.side_by_side.model import prose
from bench.side_by_side.reader import Reading, converse
from bench.side_by_side.table import Row, Verdict, note
from bench.side_by_side.turns import CHUNKS, TURNS
from threadcrew.runtime.racing import cancel_all

TARGET = 4
PACE = 20
MAX_DELAY = 0.25
MIN_FLOW = 0.9
"""A server that is slow to begin the next turn is sent fewer tokens, and must not gain by that."""
FIRST_STEP, SMALLEST_GROWTH = 16, 1.1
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
        async with started(name, model) as server:
            await converse(server, Reading(model.script(lambda turn: prose(CHUNKS))), 3)
            crowd = Crowd(name, server, model)
            try:
                found[name] = await climb(crowd.step)
            finally:
                await cancel_all(crowd.tasks)
    figures = {name: str(capacity) for name, capacity in found.items()}
    measure = f"Conversations at {PACE} tokens/s, p99 delay under {1000 * MAX_DELAY:.0f} ms"
    return [Row(measure, figures, judge(found[DIRECT], found[AUTOGEN]))]


def judge(ours, theirs):
    """A limit elsewhere makes a figure too low, which flatters us if the figure is AutoGen's."""
    ratio = ours.held / max(theirs.held, 1)
    limit = theirs.failed.other_limit or (ratio < TARGET and ours.failed.other_limit)
    return Verdict(ratio, "AutoGen's", at_least=TARGET, doubt=f"{limit} gave out" if limit else "")


async def climb(step_at):
    """Strides while the contender has CPU to spare. A step that fails gets a second try."""
    held, size = 0, FIRST_STEP
    while (step := await step_at(size)).holds or (step := await step_at(size)).holds:
        held = size
        size = round(size * min(max(0.8 / (step.busy + step.starved), SMALLEST_GROWTH), 3))
    return Capacity(held, step)


class Crowd:
    def __init__(self, name, server, model):
        self._name, self._server, self._model = name, server, model
        self._readings, self.tasks = [], []

    async def step(self, size):
        newcomers = size - len(self.tasks)
        for _ in range(newcomers):
            self._add()
            await asyncio.sleep(max(ADDING_SECONDS / newcomers, 0.02))
        await asyncio.sleep(SETTLING_SECONDS)
        step = await self._watch()
        for task in self.tasks:
            if task.done():
                task.result()
        note(f"{self._name}: {step}")
        return step

    def _add(self):
        first = random.randint(1, CHUNKS)  # So that turns end at all times, and not together.
        script = self._model.script(lambda turn: prose(CHUNKS if turn else first), PACE)
        self._readings.append(reading := Reading(script))
        self.tasks.append(asyncio.create_task(converse(self._server, reading, TURNS)))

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
