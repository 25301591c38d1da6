"""Waiting for one thing unless another comes first."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


async def first_of(work: Coroutine[Any, Any, T], rival: Coroutine[Any, Any, object]) -> T | None:
    """The work's result, or None if its rival ends first. Whichever is left is cancelled."""
    working, racing = asyncio.create_task(work), asyncio.create_task(rival)
    try:
        await asyncio.wait([working, racing], return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            return working.result()
        racing.result()
        return None
    finally:
        working.cancel()
        racing.cancel()
        await asyncio.gather(working, racing, return_exceptions=True)
