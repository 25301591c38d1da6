"""The option to wait for a result."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

from fastapi import Query

from threadcrew.crew.status import Runs, RunStatus
from threadcrew.waiting import first_of

MAX_WAIT_SECONDS = 600

Wait = Annotated[
    float,
    Query(
        ge=0,
        le=MAX_WAIT_SECONDS,
        description="Seconds to wait, at most, until the run is over or needs a person.",
    ),
]


@dataclass(frozen=True)
class Waiter:
    runs: Runs
    closing: asyncio.Event

    async def status(self, id: str, wait: float, after: int = 0) -> RunStatus:
        """A server that is stopping answers with what it has."""
        waited = await first_of(self.runs.status(id, wait=wait, after=after), self.closing.wait())
        return waited or await self.runs.status(id)
