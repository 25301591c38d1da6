"""Carries wake-ups to the workers of every process, through pydocket on Redis Streams."""

import asyncio
import logging
import os
import secrets
import socket
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack, suppress
from datetime import timedelta

import docket
from redis.exceptions import RedisError

from threadcrew.engine import slots
from threadcrew.engine.slots import Lease, Pool
from threadcrew.store.interface import Store, StoreError

log = logging.getLogger(__name__)

MAX_JOBS = 1000
"""For one process. Most may only be waiting in line, which is how people learn that they are."""
_JOB = "advance"
_HEARTBEAT = timedelta(seconds=1)
_MISSED_HEARTBEATS = 4
_ANSWER_SECONDS = 5
_NEVER = timedelta(days=365)
_REDIS_IS_AWAY = (RedisError, OSError)

Wake = Callable[[str], asyncio.Task[None]]


class SharedQueue:
    """Whatever it drops is still due in the store, so the next sweep brings it again."""

    def __init__(self, url: str, prefix: str, store: Store, wake: Wake | None) -> None:
        # It logs each job, and a traceback several times a second while Redis is away.
        logging.getLogger("docket").setLevel(logging.CRITICAL)
        self._docket = docket.Docket(
            name=f"{prefix}:jobs",
            # Past its pool's size, redis-py raises rather than waits.
            url=f"{url}{'&' if '?' in url else '?'}max_connections={2 * MAX_JOBS}",
            heartbeat_interval=_HEARTBEAT,
            missed_heartbeats=_MISSED_HEARTBEATS,
            execution_ttl=timedelta(0),
        )
        self._docket.register(self._job, names=[_JOB])
        self._store = store
        self._wake = wake
        self._unsent: set[str] = set()
        self._has_unsent = asyncio.Event()
        self._consumers: set[asyncio.Task[None]] = set()
        self._supervising: asyncio.Task[None] | None = None
        self._opened = AsyncExitStack()

    async def open(self) -> None:
        await self._opened.enter_async_context(self._docket)
        self._sending = asyncio.create_task(self._send_for_ever())
        if self._wake:
            self._supervising = asyncio.create_task(self._keep_a_consumer())

    def add(self, ids: Iterable[str]) -> None:
        """Returns at once. A conversation that has a job already gets no second one."""
        self._unsent.update(ids)
        self._has_unsent.set()

    def stop_taking_jobs(self) -> None:
        if self._supervising:
            self._supervising.cancel()

    async def close(self) -> None:
        """Comes after the worker has closed, so the consumers only have jobs to acknowledge."""
        self._sending.cancel()
        tasks = {self._sending, *filter(None, [self._supervising]), *self._consumers}
        _, stuck = await asyncio.wait(tasks, timeout=_ANSWER_SECONDS)
        for task in stuck:
            task.cancel()
        with suppress(*_REDIS_IS_AWAY):
            await self._opened.aclose()

    async def _send_for_ever(self) -> None:
        while await self._has_unsent.wait():
            self._has_unsent.clear()
            ids, self._unsent = self._unsent, set()
            with suppress(*_REDIS_IS_AWAY):
                async with asyncio.timeout(_ANSWER_SECONDS):
                    await self._docket.add_many(self._docket.call(_JOB, key=id)(id) for id in ids)

    async def _job(self, id: str) -> None:
        # pydocket's lease is not enough. A stale worker's acknowledgement frees the job's key, so
        # the sweep adds a rival to the worker that took over, whose acknowledgement does the same.
        lease = Lease(Pool(self._store, f"conversation:{id}", 1), secrets.token_hex(8))
        try:
            with suppress(StoreError):
                if await lease.ask() and self._wake:
                    await asyncio.wait([self._wake(id)])
        finally:
            await lease.release()

    async def _keep_a_consumer(self) -> None:
        """After an error pydocket takes no job until all of its own have ended, so replace it."""
        while True:
            name = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(4)}"
            consumer = asyncio.create_task(self._consume(name))
            self._consumers.add(consumer)
            consumer.add_done_callback(self._consumers.discard)
            try:
                await asyncio.sleep(2 * _HEARTBEAT.total_seconds())
                while name in (await self._live_consumers() or ()):
                    await asyncio.sleep(_HEARTBEAT.total_seconds())
            finally:
                consumer.cancel()  # It keeps its jobs, and their leases, until they end.
            await self._until_redis_is_back()

    async def _consume(self, name: str) -> None:
        consumer = docket.Worker(
            self._docket,
            name=name,
            concurrency=MAX_JOBS,
            message_batch=4,  # Small bites spread a burst over the workers.
            redelivery_timeout=timedelta(seconds=slots.LEASE_SECONDS),
            reconnection_delay=_NEVER,
            scheduling_resolution=_NEVER,  # Deadlines are the sweep's business.
            schedule_automatic_tasks=False,
        )
        try:
            async with consumer:
                await consumer.run_forever()
        except Exception:
            log.exception("The worker stopped taking jobs, and will start afresh.")

    async def _until_redis_is_back(self) -> None:
        if await self._live_consumers() is not None:
            return
        while await self._live_consumers() is None:
            await asyncio.sleep(_HEARTBEAT.total_seconds() / 2)
        # Leases ran out meanwhile. Their holders get the time to renew them before we take any.
        await asyncio.sleep(slots.LEASE_SECONDS / 2)

    async def _live_consumers(self) -> list[str] | None:
        with suppress(*_REDIS_IS_AWAY):
            async with asyncio.timeout(_ANSWER_SECONDS):
                return [consumer.name for consumer in await self._docket.workers()]
        return None
