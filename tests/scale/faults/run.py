"""Lets customers in, a few at a time, and strikes while they are being served."""

import asyncio
import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from random import Random

import httpx

from tests.scale.faults.checks import Evidence, Story, threads_unfinished
from tests.scale.faults.cluster import ADMIN_TOKEN
from tests.scale.faults.customer import Customer
from tests.scale.faults.ledger import LEDGER

STEPS = ("turn", "tool", "execution")


@dataclass(frozen=True)
class Plan:
    conversations: int
    faults: int
    kinds: tuple[str, ...]
    """Names of the methods of `Faults`."""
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
        kinds, faults = [getattr(self, kind) for kind in self._plan.kinds], []
        for n in range(self._plan.faults):
            turn, kind = divmod(n, len(kinds))
            is_the_models = kinds[kind] in (self.rate_limit, self.model_outage)
            faults.append((kinds[kind], "turn" if is_the_models else STEPS[(turn + kind) % 3]))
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

    async def rolling_restart(self, conversation):
        await self.end()
        for node in self._cluster.nodes:
            self.note_if_dead(node)
            if status := await node.stop():
                self.died_unasked.append(
                    f"{node.name} drained with {status}: {node.output[-2000:]}"
                )
            await node.start()

    async def rate_limit(self, conversation):
        await self._refuse_with(429)

    async def model_outage(self, conversation):
        await self._refuse_with(503)

    async def fill_store(self, conversation):
        """For SQLite, the data folder must be a small file system of its own."""
        if redis := self._cluster.redis:
            redis.command("CONFIG", "SET", "maxmemory", 1)
            await self._a_while()
            redis.command("CONFIG", "SET", "maxmemory", 0)
            return
        folder = self._cluster.folder / "data"
        assert folder.is_mount()
        # Emptying the log makes the next write need new room.
        with closing(sqlite3.connect(folder / "threadcrew.db", timeout=0)) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with (folder / "filler").open("wb") as filler, suppress(OSError):
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(folder).free)
        await self._a_while()
        (folder / "filler").unlink()

    async def _refuse_with(self, status):
        self._cluster.model.refusal = status
        await self._a_while()
        self._cluster.model.refusal = None

    async def _a_while(self):
        await asyncio.sleep(self._random.uniform(0.1, 0.25) * self._plan.pause_seconds)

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


async def fault_run(cluster, plan, sandboxes, chats=None, report=lambda line: None):
    """`sandboxes` is a function that lists those that exist."""
    random = Random(plan.seed)
    faults = Faults(cluster, plan, random)
    schedule = faults.schedule()
    tokens = (
        [await cluster.new_key(f"shop-{n}", to) for n, to in enumerate(chats.channels)]
        if chats
        else [ADMIN_TOKEN]
    )
    async with _client() as http, asyncio.TaskGroup() as group:
        customers = [
            Customer(order, http, cluster.webs, Random(order), tokens[order % len(tokens)])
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

    def is_all_posted():
        threads = chats.threads()
        for story in stories:
            story.threads = threads[story.order]
        return not any(threads_unfinished(Evidence(stories)))

    if chats:
        await _until(is_all_posted, plan.patience_seconds, every=1)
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
        mischief=chats.mischief if chats else [],
    )


def _client():
    return httpx.AsyncClient(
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


async def _until(condition, seconds, every=0.02):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(every)
