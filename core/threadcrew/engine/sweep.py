"""Works through records as they fall due: in order within a lane, and lanes side by side."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from threadcrew.store.interface import StoreError
from threadcrew.store.records import Conflict, Record, Records
from threadcrew.waiting import cancel_all, sleep_unless

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25
MAX_LANES = 500
PAUSE_SECONDS = 2.0


class Sweep:
    """The work must leave its record not due, or due later. Until then it is begun again."""

    def __init__(
        self,
        records: Records,
        kind: str,
        work: Callable[[Record], Coroutine[Any, Any, None]],
        lane_of: Callable[[Record], str] = lambda record: record.name,
    ) -> None:
        self._records, self._kind, self._work, self._lane_of = records, kind, work, lane_of
        self._lanes: dict[str, asyncio.Task[None]] = {}
        self._nudged = asyncio.Event()

    def nudge(self) -> None:
        """A shortcut past the wait for the next look."""
        self._nudged.set()

    async def run(self) -> None:
        try:
            while True:
                self._nudged.clear()
                with suppress(StoreError):  # The worker's own sweep reports it.
                    await self._look()
                await sleep_unless(self._nudged, POLL_SECONDS)
        finally:
            await cancel_all(self._lanes.values())
            self._lanes.clear()

    async def _look(self) -> None:
        # A lane that ends during the read may have dealt with a record that the read returns.
        busy = set(self._lanes)
        for record in await self._records.due(self._kind, datetime.now(UTC), 2 * MAX_LANES):
            lane = self._lane_of(record)
            if lane not in busy and len(self._lanes) < MAX_LANES:
                busy.add(lane)
                self._lanes[lane] = asyncio.create_task(self._in_lane(lane, record))

    async def _in_lane(self, lane: str, record: Record) -> None:
        try:
            await self._work(record)
        except (Conflict, StoreError):
            await asyncio.sleep(PAUSE_SECONDS)
        except Exception:
            log.exception("Work on %s %s raised, and will be tried again.", self._kind, record.name)
            await asyncio.sleep(30 * PAUSE_SECONDS)
        del self._lanes[lane]
        self.nudge()
