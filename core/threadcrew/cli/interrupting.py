"""Lets Ctrl-C and SIGTERM end a piece of work, and leave the program to tidy up after it."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


async def until_interrupted(work: Coroutine[Any, Any, T]) -> T | None:
    """The work's result, or None once a signal has cancelled it."""
    loop, task = asyncio.get_running_loop(), asyncio.create_task(work)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    for number in handlers:
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(task.cancel))
    try:
        await asyncio.wait([task])
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return None if task.cancelled() else task.result()
