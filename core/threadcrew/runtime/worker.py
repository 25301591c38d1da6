"""Gives each conversation that is due one task in this process."""

import asyncio
import logging
from datetime import UTC, datetime

from threadcrew.errors import NotFound
from threadcrew.runtime.log import Log
from threadcrew.runtime.runner import Runner, TakenOver
from threadcrew.store.interface import Store, StoreError

log = logging.getLogger(__name__)

SWEEP_SECONDS = 1.0
SWEEP_SIZE = 1000
BACKOFF_SECONDS = (1.0, 2.0, 4.0)
"""The pauses after a job's unexpected errors in a row. One error more fails the run."""


class Worker:
    def __init__(self, runner: Runner, conversations: Log, store: Store, *, sweeps: bool) -> None:
        self._runner = runner
        self._log = conversations
        self._store = store
        self._sweeps = sweeps
        self._jobs: dict[str, asyncio.Task[None]] = {}
        self._woken: set[str] = set()
        self._own: set[str] = set()
        """Conversations that no sweep covers, and whose runs are not over."""
        self._sweeper = asyncio.create_task(self._sweep_for_ever())

    def wake(self, id: str) -> None:
        """A shortcut past the wait for the next sweep."""
        self._woken.add(id)
        if id not in self._jobs:
            self._jobs[id] = asyncio.create_task(self._job(id))

    def adopt(self, id: str) -> None:
        self._own.add(id)
        self.wake(id)

    async def close(self) -> None:
        """Steps in flight stay open in the log, and the next worker takes them up."""
        tasks = [self._sweeper, *self._jobs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _sweep_for_ever(self) -> None:
        while True:
            due = list(self._own)
            if self._sweeps:
                try:
                    due += await self._store.due(datetime.now(UTC), SWEEP_SIZE + len(self._jobs))
                except StoreError as error:
                    log.warning("%s", error)
            for id in due:
                if id not in self._jobs:
                    self.wake(id)
            await asyncio.sleep(SWEEP_SECONDS)

    async def _job(self, id: str) -> None:
        try:
            while id in self._woken:
                self._woken.discard(id)
                await self._advance(id)
                if (
                    id in self._own
                    and (await self._log.state(id)).run is None
                    and id not in self._woken
                ):
                    self._own.discard(id)
        except (NotFound, TakenOver):
            self._own.discard(id)
        except StoreError as error:
            log.warning("Conversation %s waits for the store. %s", id, error)
        except Exception:
            log.exception("Conversation %s cannot be read or ended.", id)
            await asyncio.sleep(60)
        finally:
            del self._jobs[id]

    async def _advance(self, id: str) -> None:
        for pause in (*BACKOFF_SECONDS, None):
            try:
                await self._runner.advance(id)
                return
            except (NotFound, StoreError, TakenOver):
                raise
            except Exception:
                log.exception("A step of conversation %s raised.", id)
            if pause is not None:
                await asyncio.sleep(pause)
        await self._runner.fail(id, "Threadcrew hit an internal error. The server's log has it.")
