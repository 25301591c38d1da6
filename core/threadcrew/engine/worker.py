"""Gives each conversation that needs work one task in this process, whoever asked for it."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from threadcrew.engine.log import Log
from threadcrew.engine.runner import Runner, TakenOver
from threadcrew.errors import NotFound
from threadcrew.monitoring.logs import conversation_context
from threadcrew.store.interface import Store, StoreError
from threadcrew.waiting import cancel_all

log = logging.getLogger(__name__)

BACKOFF_SECONDS = (1.0, 2.0, 4.0)
"""The pauses after a job's unexpected errors in a row. One error more fails the run."""
UNREADABLE_PAUSE = timedelta(minutes=10)


class Worker:
    def __init__(self, runner: Runner, conversations: Log, store: Store) -> None:
        self._runner = runner
        self._log = conversations
        self._store = store
        self._woken: set[str] = set()
        self.jobs: dict[str, asyncio.Task[None]] = {}
        self.adopted: set[str] = set()
        """Conversations that no sweep covers, and whose runs are not over."""

    def wake(self, id: str) -> asyncio.Task[None]:
        """The conversation's job, which will look at the log once more before it ends."""
        self._woken.add(id)
        if id not in self.jobs:
            with conversation_context(id):
                self.jobs[id] = asyncio.create_task(self._job(id))
        return self.jobs[id]

    def adopt(self, id: str) -> None:
        self.adopted.add(id)
        self.wake(id)

    async def drain(self, seconds: float) -> None:
        """Lets the steps in flight finish, for that long at most, and begins no other."""
        self._runner.draining.set()
        if self.jobs:
            await asyncio.wait(self.jobs.values(), timeout=seconds)

    async def close(self) -> None:
        """Steps in flight stay open in the log, and the next worker takes them up."""
        self._runner.draining.set()
        await cancel_all(self.jobs.values())

    async def _job(self, id: str) -> None:
        try:
            while id in self._woken:
                self._woken.discard(id)
                await self._advance(id)
                if id in self.adopted and await self._is_idle(id):
                    self.adopted.discard(id)
        except (NotFound, TakenOver):
            self.adopted.discard(id)
        except StoreError as error:
            log.warning("Conversation %s waits for the store. %s", id, error)
        except Exception:
            log.exception("Conversation %s cannot be read or ended. Upgrade, or delete it.", id)
            await self._set_aside(id)
        finally:
            self._woken.discard(id)
            self._log.forget_if_short(id)
            del self.jobs[id]

    async def _advance(self, id: str) -> None:
        """Not `retried`: it logs each error, and tells a broken step from a broken log."""
        for pause in (*BACKOFF_SECONDS, None):
            try:
                await self._runner.advance(id)
                return
            except (NotFound, StoreError, TakenOver):
                raise
            except Exception:
                await self._log.state(id)  # If it is the log that raises, no pause will help.
                log.exception("A step of conversation %s raised.", id)
            if pause is not None:
                await asyncio.sleep(pause)
        await self._runner.fail(id, "Threadcrew hit an internal error. The server's log has it.")

    async def _is_idle(self, id: str) -> bool:
        return (await self._log.state(id)).run is None and id not in self._woken

    async def _set_aside(self, id: str) -> None:
        """Otherwise it would stay the longest overdue, and head every sweep for ever."""
        self.adopted.discard(id)
        with suppress(StoreError, NotFound):
            seq = (await self._store.inventory(id)).seq
            await self._store.postpone(id, datetime.now(UTC) + UNREADABLE_PAUSE, expected_seq=seq)
