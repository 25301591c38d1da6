"""Blocking work that must not hold up the event loop, a cancellation or the process's exit."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def in_daemon_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, whose threads Python would wait for after Ctrl-C."""
    outcome: Future[T] = Future()

    def run() -> None:
        if not outcome.set_running_or_notify_cancel():
            return
        try:
            outcome.set_result(work())
        except Exception as error:
            # An asyncio future refuses to carry StopIteration, and would never finish.
            stopped = isinstance(error, StopIteration)
            outcome.set_exception(RuntimeError("StopIteration was raised") if stopped else error)
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return await asyncio.wrap_future(outcome)
