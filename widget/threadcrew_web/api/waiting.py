"""The option to wait for a result."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

from fastapi import Query

from threadcrew.crew.crew import Crew, internals
from threadcrew.crew.status import RunStatus
from threadcrew.engine.racing import first_of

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
    crew: Crew
    closing: asyncio.Event

    async def standing(self, id: str, wait: float, after: int = 0) -> RunStatus:
        """A server that is stopping answers with what it has."""
        waited = await first_of(
            internals(self.crew).runs.status(id, wait=wait, after=after), self.closing.wait()
        )
        return waited or await internals(self.crew).runs.status(id)
