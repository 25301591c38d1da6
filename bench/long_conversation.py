"""What a turn costs in a conversation of 2,000 events, against one in a conversation of 200."""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bench.installation import NO_RATE_LIMIT, next_event
from tests.support.redis_server import RedisServer
from threadcrew import Crew, Settings
from threadcrew.testing import Completion

TARGET_RATIO = 2
SIZES = (200, 2000)
WINDOWS = (32_000, 200_000)
"""The long conversation overflows the first and is summarised. The second takes all of it."""
PAIRS, TURNS = 3, 8
QUESTION = "What do you make of the figures for this week, and what should we look at next?"
ANSWER = "They are in line with last week's, though returns rose a little in the north. " * 4


class InstantModel:
    def __init__(self, window):
        self._window = window

    async def prepare(self, model):
        return self._window

    async def complete(self, request, on_text):
        return Completion(text=ANSWER)

    async def close(self):
        """There is nothing to release."""


class Talk:
    def __init__(self):
        self.id, self.events = None, 0

    async def turn(self, crew):
        """Milliseconds on the clock, and of this process's CPU, from message to end of run."""
        clock, cpu = time.perf_counter(), time.process_time()
        if self.id:
            await crew.say(self.id, QUESTION)
        else:
            self.id = await crew.start("coder", QUESTION)
        end = await next_event(crew, self.id, "run_finished", self.events)
        assert end.outcome == "completed", end.reason
        self.events = end.seq
        await asyncio.sleep(0.005)  # The worker gives its slot back.
        return 1000 * (time.perf_counter() - clock - 0.005), 1000 * (time.process_time() - cpu)


async def measure(settings, window):
    """For each size, the turns of a process that knows the conversation, and of a new one."""
    known, new = ({size: [] for size in SIZES} for _ in range(2))
    for _ in range(PAIRS):
        talks = {size: Talk() for size in SIZES}
        async with Crew(settings, model=InstantModel(window)) as crew:
            for size, talk in talks.items():
                while talk.events < size:
                    await talk.turn(crew)
            for _ in range(TURNS):
                for size, talk in talks.items():
                    known[size].append(await talk.turn(crew))
        async with Crew(settings, model=InstantModel(window)) as crew:
            await Talk().turn(crew)
            for size, talk in talks.items():
                new[size].append(await talk.turn(crew))
    return known, new


def report(title, turns):
    """Prints the medians, and returns the worse of the two ratios."""
    short, long = ([*map(statistics.median, zip(*turns[size], strict=True))] for size in SIZES)
    ratios = [b / a for a, b in zip(short, long, strict=True)]
    figures = zip(("clock", "CPU"), short, long, ratios, strict=True)
    print(
        title, *(f"{name} {a:.1f} to {b:.1f} ms ({r:.2f}x)" for name, a, b, r in figures), sep="; "
    )
    return max(ratios)


async def main():
    ratios = []
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder, "redis")) as redis:
        for store, url in (("SQLite", None), ("Redis", redis.url)):
            settings = Settings(data_dir=folder, redis_url=url, limits=NO_RATE_LIMIT)
            for window in WINDOWS:
                known, new = await measure(settings, window)
                ratios.append(report(f"{store}, window {window:,}", known))
                report("  first turn in a new process", new)
    return max(ratios)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()) > TARGET_RATIO)
