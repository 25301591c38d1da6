"""Waiting for one thing unless another comes first."""

import asyncio
from collections.abc import Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")

_INSIST_SECONDS = 1.0


async def first_of(work: Coroutine[Any, Any, T], *rivals: Coroutine[Any, Any, object]) -> T | None:
    """The work's result, or None if a rival ends first. Whatever is left is cancelled."""
    working, racing = asyncio.create_task(work), [asyncio.create_task(each) for each in rivals]
    try:
        done, _ = await asyncio.wait([working, *racing], return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            return working.result()
        for rival in done:
            rival.result()
        return None
    finally:
        await cancel_all([working, *racing])


async def cancel_all(tasks: Iterable[asyncio.Future[Any]]) -> None:
    """Returns once they have ended, and asks again if one has swallowed its cancellation."""
    tasks = list(tasks)
    outcomes = asyncio.gather(*tasks, return_exceptions=True)
    while not outcomes.done():
        for task in tasks:
            task.cancel()
        await asyncio.wait([outcomes], timeout=_INSIST_SECONDS)
