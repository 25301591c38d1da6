"""The status of a conversation's latest run, for a program that asks instead of following."""

import asyncio
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from threadcrew.conversation import events as ev
from threadcrew.engine.log import Log
from threadcrew.store.interface import NoConversation, Store
from threadcrew.values import Value

_PAGE = 50


class RunStatus(Value):
    id: str
    team: str
    status: Literal["working", "waiting"] | ev.Outcome
    seq: int = Field(description="That of the latest event.")
    awaiting: ev.ApprovalRequested | ev.InputRequested | None = Field(
        default=None, description="While `waiting`: what a person has to decide or answer."
    )
    result: ev.RunFinished | None = Field(default=None, description="Once the run is over.")
    output: str = Field(default="", description="Then too: from the last program that printed.")


@dataclass(frozen=True)
class Runs:
    _log: Log
    _store: Store

    async def status(self, id: str, *, wait: float = 0, after: int = 0) -> RunStatus:
        """Of the latest run, once that is over or needs a person, or `wait` is up.

        A card whose `seq` is not beyond `after` is known to the caller, and ends no wait.
        """
        now = await self._now(id)
        if not wait or now.result or (now.awaiting and now.awaiting.seq > after):
            return now
        with suppress(TimeoutError):
            async with asyncio.timeout(wait), aclosing(self._log.follow(id, now.seq)) as events:
                async for event in events:
                    is_a_halt = isinstance(
                        event, ev.ApprovalRequested | ev.InputRequested | ev.RunFinished
                    )
                    if is_a_halt and (now := await self._now(id)).status != "working":
                        return now
        return await self._now(id)

    async def _now(self, id: str) -> RunStatus:
        await self._store.conversation(id)
        state = await self._log.state(id)
        if run := state.run:
            status: Literal["working", "waiting"] = "waiting" if run.awaiting else "working"
            return RunStatus(
                id=id, team=run.team.name, status=status, seq=state.seq, awaiting=run.awaiting
            )
        end, output = None, ""
        for last in range(state.seq, 0, -_PAGE):
            page = await self._store.read(id, max(last - _PAGE, 0), min(last, _PAGE))
            for event in reversed(page):
                match event:
                    case ev.RunFinished():
                        end = event
                    case ev.ExecutionFinished():
                        output = output or event.stdout
                    case ev.RunStarted(team=team) if end:
                        return RunStatus(
                            id=id,
                            team=team.name,
                            status=end.outcome,
                            seq=state.seq,
                            result=end,
                            output=output,
                        )
                    case _:
                        pass
        raise NoConversation(id)  # Its first message was never stored, or it was just deleted.
