"""The four ways in which a platform says no. Each message names the cause and the remedy."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from threadcrew.errors import ThreadcrewError

log = logging.getLogger(__name__)
T = TypeVar("T")
_Errors = type[Exception] | tuple[type[Exception], ...]

MAX_TRIES = 60
"""At taking in a message while the platform is away, which makes about an hour."""
_LONGEST_PAUSE_SECONDS = 60.0


class Unavailable(ThreadcrewError):
    """It may work later, and it may even have worked: an outage, a lost reply, a bad token."""


class NotDone(Unavailable):
    """The call never got through, so it can be made again without a look for its result."""


class RateLimited(NotDone):
    """Nothing was done, and the same kind of call must wait."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"The platform asks for a pause of {seconds:g} s.")
        self.seconds = seconds


class Refused(ThreadcrewError):
    """This one message, file or request will never work. Others may."""


class Unreachable(ThreadcrewError):
    """Nothing can be posted there: the channel is archived, locked, deleted or closed to us."""


def pause_after(error: Exception, failures: int) -> float:
    """Seconds until the next try, after that many failures in a row."""
    if isinstance(error, RateLimited):
        return error.seconds
    return min(0.5 * 2.0 ** min(failures - 1, 10), _LONGEST_PAUSE_SECONDS)


async def keep_trying(
    work: Callable[[], Awaitable[T]],
    warning: str,
    *,
    on: _Errors = Unavailable,
    unless: _Errors = (),
    tries: int | None = None,
) -> T:
    """Warns at the first failure, and raises the last one once the tries are used up."""
    failures = 0
    while True:
        try:
            return await work()
        except on as error:
            failures += 1
            if failures == tries or isinstance(error, unless):
                raise
            if failures == 1:
                log.warning("%s %s", warning, error)
            await asyncio.sleep(pause_after(error, failures))
