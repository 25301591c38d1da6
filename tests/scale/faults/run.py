"""Lets customers in, a few at a time, and strikes while they are being served."""

import asyncio
import time
from dataclasses import dataclass
from random import Random

import httpx

from tests.scale.faults.checks import Evidence, Story
from tests.scale.faults.cluster import ADMIN_TOKEN
from tests.scale.faults.customer import Customer
from tests.scale.faults.ledger import LEDGER

STEPS = ("turn", "tool", "execution")


@dataclass(frozen=True)
class Plan:
    conversations: int
    faults: int
    seed: int
    pause_seconds: float
    """Longer than it takes for a silent worker's jobs to go to another."""
    patience_seconds: float
    """After the last fault, how long runs may take to end, and then sandboxes to go."""


class Faults:
    def __init__(self, cluster, plan, random):
        self._cluster, self._plan, self._random = cluster, plan, random
        self._pauses = {}
        self.died_unasked = []

    def schedule(self):
        """Each fault, with the step that it waits for: equally many of each, in a seeded order."""
        kinds = [self.kill_web]
        if self._cluster.redis:
            kinds += [self.kill_worker, self.pause_worker, self.restart_redis]
        faults = [(kinds[n % len(kinds)], STEPS[n % len(STEPS)]) for n in range(self._plan.faults)]
        self._random.shuffle(faults)
        return faults

    async def kill_web(self, conversation):
        await self._replace(self._random.choice(self._cluster.webs))

    async def kill_worker(self, conversation):
        await self._replace(await self._worker_at(conversation))

    async def pause_worker(self, conversation):
        """Other faults go on meanwhile."""
        worker = await self._worker_at(conversation)
        self._pauses[worker] = asyncio.create_task(worker.pause(self._plan.pause_seconds))

    async def restart_redis(self, conversation):
        self._cluster.redis.kill()
        await asyncio.sleep(self._random.uniform(0, self._plan.pause_seconds / 4))
        await asyncio.to_thread(self._cluster.redis.start)

    async def end(self):
        await asyncio.gather(*self._pauses.values())

    def note_if_dead(self, node):
        if (status := node.process.poll()) is not None:
            self.died_unasked.append(f"{node.name} exited with {status}: {node.output[-2000:]}")

    async def _worker_at(self, conversation):
        anyone = self._random.choice(self._cluster.workers)
        worker = self._cluster.worker_at(conversation) or anyone
        if worker in self._pauses:
            await self._pauses.pop(worker)
        return worker

    async def _replace(self, node):
        self.note_if_dead(node)
        node.kill()
        await node.start()


async def fault_run(cluster, plan, sandboxes, report=lambda line: None):
    """`sandboxes` is a function that lists those that exist."""
    random = Random(plan.seed)
    faults = Faults(cluster, plan, random)
    schedule = faults.schedule()
    async with _client() as http, asyncio.TaskGroup() as group:
        customers = [
            Customer(order, http, cluster.webs, Random(order))
            for order in range(plan.conversations)
        ]
        talks = []
        for number, (fault, step) in enumerate(schedule):
            await _until(lambda: not any(map(_is_hounded, customers)), plan.patience_seconds)
            newcomers = customers[number :: plan.faults]
            talks += [group.create_task(customer.converse()) for customer in newcomers]
            target = await _first_to_begin(step, newcomers, plan.patience_seconds)
            await asyncio.sleep(random.uniform(0, 0.2))
            under_way = sum(not talk.done() for talk in talks)
            report(f"{number + 1}: {fault.__name__} in mid-{step}, with {under_way} under way")
            await fault(target)
        await faults.end()
        _, stuck = await asyncio.wait(talks, timeout=plan.patience_seconds)
        for talk in stuck:
            talk.cancel()
        async with asyncio.timeout(plan.patience_seconds):
            stories = [
                Story(each.order, each.acknowledged, each.streamed, await each.stored_events())
                for each in customers
            ]
    await _until(lambda: not sandboxes(), plan.patience_seconds)
    for node in cluster.nodes:
        faults.note_if_dead(node)
    ledger = cluster.folder / LEDGER
    return Evidence(
        stories=stories,
        charges=[int(line) for line in ledger.read_text().split()] if ledger.exists() else [],
        sandboxes_left=sandboxes(),
        died_unasked=faults.died_unasked,
        faults=[fault.__name__ for fault, _ in schedule],
    )


def _client():
    return httpx.AsyncClient(
        headers={"Authorization": f"Bearer {ADMIN_TOKEN}"},
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
        timeout=30,
        trust_env=False,
    )


def _is_hounded(customer):
    """A step that is cut short five times fails its run by design, so a third try is let be."""
    steps = [event["type"] for event in customer.streamed if event["type"] != "queued"]
    return len(steps) >= 3 and len(set(steps[-3:])) == 1 and steps[-1].endswith("_started")


async def _first_to_begin(step, customers, seconds):
    """Going by events rather than the clock makes a fault land in mid-work on any machine."""

    def begun():
        started = f"{step}_started"
        return [each.id for each in customers if any(e["type"] == started for e in each.streamed)]

    await _until(begun, seconds)
    return next(iter(begun()), None)


async def _until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(0.02)
