"""Gets what is due to a worker: this process's own or, on Redis, any process's."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Literal

from filelock import FileLock, Timeout

from threadcrew.effects.context import Services
from threadcrew.engine.log import Log
from threadcrew.engine.runner import Runner
from threadcrew.engine.worker import Worker
from threadcrew.errors import SetupError
from threadcrew.settings import Settings
from threadcrew.store.interface import Conversation, StoreError
from threadcrew.store.retention import remove_expired
from threadcrew.waiting import cancel_all

if TYPE_CHECKING:
    from threadcrew.engine.shared_queue import SharedQueue

log = logging.getLogger(__name__)

Role = Literal["own", "serve", "no_worker"]
Chore = Callable[[], Awaitable[None]]

SWEEP_SECONDS = 1.0
SWEEP_SIZE = 1000
FORGETTING_SECONDS = 30.0
RETENTION_SECONDS = 3600.0


class Dispatch:
    def __init__(self, conversations: Log, services: Services, role: Role) -> None:
        self._log = conversations
        self._settings, self._store = services.settings, services.store
        self._role = role
        self._worker = Worker(Runner(conversations, services), conversations, services.store)
        self._queue: SharedQueue | None = None
        self._chores: list[asyncio.Task[None]] = []
        self._lock: FileLock | None = None
        self.is_server = role != "own"
        self.is_draining = False

    async def open(self, keep_time: Chore) -> None:
        if self._role == "serve" and not self._settings.redis_url:
            self._lock = _lock_data_folder(self._settings)
        if self._settings.redis_url and self._role != "own":
            from threadcrew.engine.shared_queue import SharedQueue  # pydocket is slow to import.

            url = self._settings.redis_url.get_secret_value().strip()
            wake = self._worker.wake if self._role == "serve" else None
            self._queue = SharedQueue(url, self._settings.redis_prefix, self._store, wake)
            await self._queue.open()
        chores: dict[Chore, float] = {self._log.forget_deleted: FORGETTING_SECONDS}
        if self._role == "own":
            chores[self._revisit_adopted] = SWEEP_SECONDS
        if self._role == "serve":
            chores |= {self._sweep: SWEEP_SECONDS, self._remove_expired: RETENTION_SECONDS}
            chores[keep_time] = SWEEP_SECONDS
        self._chores = [asyncio.create_task(_repeat(*chore)) for chore in chores.items()]

    def wake(self, conversation: Conversation) -> None:
        """A shortcut past the wait for the next sweep."""
        if not conversation.swept:
            if self._role == "own":
                self._worker.adopt(conversation.id)
        elif self._queue:
            self._queue.add([conversation.id])
        elif self._role == "serve":
            self._worker.wake(conversation.id)

    async def drain(self, seconds: float) -> None:
        self.is_draining = True
        for chore in self._chores:
            chore.cancel()
        if self._queue:
            self._queue.stop_taking_jobs()
        await self._worker.drain(seconds)

    async def close(self) -> None:
        await self.drain(seconds=0)
        await self._worker.close()
        await cancel_all(self._chores)
        if self._queue:
            await self._queue.close()
        if self._lock:
            self._lock.release()

    async def _sweep(self) -> None:
        if self._queue and not await self._has_this_sweep():
            return
        jobs = self._worker.jobs
        due = await self._store.due(datetime.now(UTC), SWEEP_SIZE + len(jobs))
        unattended = [id for id in due if id not in jobs]
        if self._queue:
            self._queue.add(unattended)
            return
        for id in unattended:
            self._worker.wake(id)

    async def _has_this_sweep(self) -> bool:
        """One sweep serves all workers, so the first to ask makes it."""
        expiry = datetime.now(UTC) + timedelta(minutes=1)
        name = f"sweep:{time.time() // SWEEP_SECONDS:.0f}"
        return await self._store.count(name, 1, expires_at=expiry) == 1

    async def _remove_expired(self) -> None:
        await remove_expired(self._store, self._settings, datetime.now(UTC))

    async def _revisit_adopted(self) -> None:
        for id in self._worker.adopted - self._worker.jobs.keys():
            self._worker.wake(id)


async def _repeat(chore: Chore, seconds: float) -> None:
    store_was_away = False
    while True:
        try:
            await chore()
            store_was_away = False
        except StoreError as error:
            if not store_was_away:
                log.warning("%s", error)
            store_was_away = True
        except Exception:
            log.exception("A recurring task raised. It runs again in %g s.", seconds)
        await asyncio.sleep(seconds)


def _lock_data_folder(settings: Settings) -> FileLock:
    """SQLite has no queue to share, so two workers would take over each other's steps."""
    lock = FileLock(settings.data_dir / "serve.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise SetupError(
            f"Another `threadcrew serve` is using {settings.data_dir}. Stop it, set "
            "THREADCREW_DATA_DIR to another folder, or give both a THREADCREW_REDIS_URL."
        ) from None
    return lock
