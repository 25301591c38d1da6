"""Sandboxes that are ready before they are needed: unused spares, and each conversation's last."""

import asyncio
import contextvars
from collections import deque
from weakref import WeakSet

from threadcrew.sandbox.backend import Backend, Resources
from threadcrew.sandbox.guest.protocol import ORPHANED_SECONDS
from threadcrew.sandbox.instance import Instance
from threadcrew.sandbox.interface import Job, JobResult, SandboxError
from threadcrew.settings import Settings
from threadcrew.waiting import sleep_unless, uninterrupted

RESTOCK_AFTER_SECONDS = 2.0
"""A program that is done by then is spared the cost of sandboxes that it would never use."""


class Pool:
    def __init__(self, backend: Backend, settings: Settings) -> None:
        self.backend = backend
        self._settings = settings
        self._alive: set[Instance] = set()
        self._outdated: WeakSet[Instance] = WeakSet()
        self._spares: list[Instance] = []
        self._wanted: deque[Resources] = deque(maxlen=settings.sandbox_spares)
        self._kept: dict[str, tuple[Instance, asyncio.TimerHandle]] = {}
        """By conversation, the longest idle first, each with the timer that ends its wait."""
        self._was_used = asyncio.Event()
        self._tending: asyncio.Task[None] | None = None

    async def try_out(self, job: Job) -> JobResult:
        """Runs a job of our own in a new sandbox, which therefore still counts as unused."""
        instance = self._start(Resources.for_job(job))
        result = await instance.run(job, ())
        self._spares.append(instance)
        self._wanted.extend([instance.resources] * self._settings.sandbox_spares)
        self._note_use()
        return result

    async def run(self, job: Job) -> JobResult:
        resources = Resources.for_job(job)
        if warm := self._take_kept(job.conversation, resources) or self._take_spare(resources):
            try:
                return await self._run_in(warm, job)
            except SandboxError:
                if warm.has_answered:  # Otherwise it died while it waited.
                    raise
        return await self._run_in(self._start(resources), job)

    def expect(self, conversation: str, resources: Resources) -> None:
        kept = [self._kept[conversation][0]] if conversation in self._kept else []
        is_ready = any(each.resources == resources for each in (*kept, *self._spares))
        if self._settings.sandbox_spares and not is_ready:
            self._want(resources)
            self._restock()

    def drop_idle(self) -> None:
        self._wanted.clear()
        self._restock()
        for conversation in [*self._kept]:
            self._drop_kept(conversation)

    def renew(self) -> None:
        """No later job gets a sandbox that has been started by now."""
        self._outdated.update(self._alive)
        self.drop_idle()

    async def close(self) -> None:
        self.drop_idle()
        tasks = [instance.life for instance in self._alive]
        for instance in self._alive:
            instance.retire()
        if self._tending:
            self._tending.cancel()
            tasks.append(self._tending)
            self._tending = None
        if tasks:
            await uninterrupted(asyncio.wait(tasks))

    async def _run_in(self, instance: Instance, job: Job) -> JobResult:
        result = await instance.run(job, self._settings.private_networks)
        if job.conversation is not None and instance.is_usable and instance not in self._outdated:
            self._keep(job.conversation, instance)
        else:
            instance.retire()
        self._note_use()
        return result

    def _start(self, resources: Resources) -> Instance:
        instance = Instance(self.backend, resources)
        self._alive.add(instance)
        instance.life.add_done_callback(lambda _: self._alive.discard(instance))
        return instance

    def _take_spare(self, resources: Resources) -> Instance | None:
        self._want(resources)
        self._note_use()
        for spare in self._spares:
            if spare.resources == resources and spare.is_usable:
                self._spares.remove(spare)
                return spare
        return None

    def _take_kept(self, conversation: str | None, resources: Resources) -> Instance | None:
        if conversation is None or conversation not in self._kept:
            return None
        instance, timer = self._kept.pop(conversation)
        timer.cancel()
        if instance.resources == resources and instance.is_usable:
            return instance
        instance.retire()
        return None

    def _keep(self, conversation: str, instance: Instance) -> None:
        if conversation in self._kept:
            self._drop_kept(conversation)
        seconds = self._settings.sandbox_idle_seconds
        timer = asyncio.get_running_loop().call_later(seconds, self._drop_kept, conversation)
        self._kept[conversation] = instance, timer
        if len(self._kept) > self._settings.sandbox_max_idle:
            self._drop_kept(next(iter(self._kept)))

    def _drop_kept(self, conversation: str) -> None:
        instance, timer = self._kept.pop(conversation)
        timer.cancel()
        instance.retire()

    def _want(self, resources: Resources) -> None:
        """A sandbox's size is fixed at its start, so the spares follow the latest sizes in use."""
        if resources not in self._wanted:
            self._wanted.append(resources)

    def _restock(self) -> None:
        missing, spares = [*self._wanted], []
        for spare in self._spares:
            if spare.resources in missing and spare.is_usable:
                missing.remove(spare.resources)
                spares.append(spare)
            else:
                spare.retire()
        self._spares = [*spares, *map(self._start, missing)]

    def _note_use(self) -> None:
        self._was_used.set()
        if self._tending is None:
            self._tending = asyncio.create_task(self._tend(), context=contextvars.Context())

    async def _tend(self) -> None:
        while True:
            await sleep_unless(self._was_used, ORPHANED_SECONDS / 10)
            await asyncio.sleep(RESTOCK_AFTER_SECONDS)
            self._was_used.clear()
            self._restock()
            idle = [*self._spares, *(instance for instance, _ in self._kept.values())]
            await asyncio.gather(*(instance.warm_up() for instance in idle))
