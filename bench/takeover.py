"""The time from `kill -9` on a worker until another has begun its runs' steps anew."""

import asyncio
import random
import statistics
import sys
from datetime import UTC, datetime

from bench.installation import installation, next_event

TARGET_SECONDS = 15
TRIALS = 8
RUNS = 20


async def never_answers(request):
    await asyncio.Event().wait()


async def trial(crew, victim, survivor):
    survivor.kill()  # Until the victim has taken every run.
    ids = [await crew.start("coder", "Think.") for _ in range(RUNS)]
    turns = {id: await next_event(crew, id, "turn_started") for id in ids}
    await survivor.start()
    await asyncio.sleep(random.uniform(0, 2))  # To any point between two renewals of its leases.
    victim.kill()
    killed = datetime.now(UTC)
    again = [await next_event(crew, id, "turn_started", turn.seq) for id, turn in turns.items()]
    assert min(turn.at for turn in again) > killed, "A run was taken from a live worker."
    for id in ids:
        await crew.stop(id)
    return (max(turn.at for turn in again) - killed).total_seconds()


async def measure():
    seconds = []
    async with installation(never_answers, workers=2) as (cluster, crew):
        victim, survivor = cluster.workers
        for _ in range(TRIALS):
            async with asyncio.timeout(120):
                seconds.append(await trial(crew, victim, survivor))
            print(f"{seconds[-1]:.1f} s", flush=True)
            victim, survivor = survivor, victim
    median, worst = statistics.median(seconds), max(seconds)
    print(f"The last of {RUNS} runs: median {median:.1f} s, worst {worst:.1f} s")
    return worst


if __name__ == "__main__":
    sys.exit(asyncio.run(measure()) > TARGET_SECONDS)
