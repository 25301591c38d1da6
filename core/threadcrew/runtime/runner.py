"""The loop: fold the log, take the next step, append what came of it."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeVar

from threadcrew.conversation.events import Event, Outcome
from threadcrew.conversation.next_step import next_step
from threadcrew.conversation.state import State
from threadcrew.conversation.steps import Action, Wait
from threadcrew.effects.closing import run_finished, withdrawal
from threadcrew.effects.context import Context, Effect, Services
from threadcrew.effects.plan import plan
from threadcrew.errors import ThreadcrewError
from threadcrew.runtime.log import Log
from threadcrew.store.interface import Conflict, StoreError

T = TypeVar("T")
StillWanted = Callable[[State], bool]


class TakenOver(Exception):
    """Another worker has begun the step anew. Starting it again in turn would never end."""


class Runner:
    def __init__(self, log: Log, services: Services) -> None:
        self._log = log
        self._services = services

    async def advance(self, id: str) -> None:
        """Takes steps until the conversation waits. Raises TakenOver if another worker has it."""
        while True:
            context = Context(id, await self._log.state(id), self._services)
            step = next_step(context.state, self._services.settings.ceilings)
            with suppress(Conflict):  # Someone else appended first, so decide again.
                if not isinstance(step, Wait):
                    await self._take(context, step)
                elif step.until and step.until <= datetime.now(UTC):
                    await self._expire(context)
                else:
                    return

    async def fail(self, id: str, reason: str) -> None:
        await self._end(id, "failed", reason, lambda state: state.run is not None)

    async def _take(self, context: Context, step: Action) -> None:
        id, state = context.conversation, context.state

        def is_current(now: State) -> bool:
            return now.run is not None and now.runs == state.runs

        try:
            planned = await self._while(id, is_current, plan(context, step))
        except StoreError:
            raise
        except ThreadcrewError as error:
            await self._end(id, "failed", str(error), is_current)
            return
        if isinstance(planned, Effect):
            await self._log.append(id, state, [planned.started])
            await self._perform(context, planned)
        elif planned:
            await self._log.append(id, state, planned)

    async def _perform(self, context: Context, effect: Effect) -> None:
        id, seconds = context.conversation, context.caps.seconds_left

        def is_open(now: State) -> bool:
            in_flight = now.run and now.run.in_flight
            return bool(in_flight and in_flight.seq == context.state.seq + 1)

        async def results_if_open(now: State) -> Sequence[Event]:
            return results if results and is_open(now) else ()

        results: Sequence[Event] | None = None
        deadline = asyncio.timeout(seconds)
        try:
            async with deadline:
                results = await self._while(id, is_open, effect.perform())
        except TimeoutError:
            if not deadline.expired():
                raise
            await self._end(id, "stopped", context.caps.out_of_time().reason, is_open, seconds)
        except StoreError:
            raise
        except ThreadcrewError as error:
            await self._end(id, "failed", str(error), is_open)
        else:
            if not await self._log.update(id, results_if_open):
                now = await self._log.state(id)
                if now.run and now.runs == context.state.runs:
                    raise TakenOver

    async def _while(self, id: str, wanted: StillWanted, work: Coroutine[Any, Any, T]) -> T | None:
        """The work's result; or None, with the work cancelled, once a Stop makes it pointless."""
        working = asyncio.create_task(work)
        watching = asyncio.create_task(self._until_unwanted(id, wanted))
        try:
            await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
            return working.result() if working.done() else watching.result()
        finally:
            working.cancel()
            watching.cancel()
            await asyncio.gather(working, watching, return_exceptions=True)

    async def _until_unwanted(self, id: str, wanted: StillWanted) -> None:
        with self._services.store.watch(id) as watch:
            while True:
                # The store being away for a moment is no reason to throw the work away.
                with suppress(StoreError):
                    if not wanted(await self._log.state(id)):
                        return
                while not await watch.wait():
                    pass

    async def _expire(self, context: Context) -> None:
        reason = "Nobody answered in time. Send a message to go on."
        events = [*withdrawal(context, "expired"), await run_finished(context, "stopped", reason)]
        await self._log.append(context.conversation, context.state, events)

    async def _end(
        self, id: str, outcome: Outcome, reason: str, wanted: StillWanted, seconds: float = 0
    ) -> None:
        async def closing(state: State) -> Sequence[Event]:
            if not wanted(state):
                return ()
            context = Context(id, state, self._services)
            finished = await run_finished(context, outcome, reason, extra_seconds=seconds)
            return [*withdrawal(context, "cancelled"), finished]

        await self._log.update(id, closing)
