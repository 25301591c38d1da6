"""One streamed call on either path, with its timeouts and retries."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from threadcrew.models.endpoint import Endpoint
from threadcrew.models.failures import Failure, diagnose, filtered, silent
from threadcrew.models.interface import Completion, ModelError, ModelRequest
from threadcrew.models.reply import CompletionBuilder
from threadcrew.models.transport import WireError
from threadcrew.models.wire import optional_parameters, request_body
from threadcrew.text import counted

log = logging.getLogger(__name__)

FIRST_BACKOFF = 1.0
LONGEST_WAIT = 60.0
_DEADLINE_SLACK = 0.25


async def complete_with_retries(
    find_endpoint: Callable[[], Awaitable[Endpoint]],
    request: ModelRequest,
    on_text: Callable[[str], None],
    retries: int,
) -> Completion:
    """The endpoint is looked up for each attempt, since a local server may have to restart."""
    failures = 0
    while True:
        endpoint = await find_endpoint()
        optional = optional_parameters(endpoint, request)
        reply = CompletionBuilder(endpoint, request)
        failure = await _attempt(endpoint, request, reply, on_text)
        if failure is None:
            return reply.completion()
        if refused := next((name for name in failure.blames if name in optional), None):
            log.warning("%s does not take %s. Going on without it.", endpoint.name, refused)
            endpoint.refused_parameters.add(refused)
            continue
        failures += 1
        wait = _wait_after(failure, failures, retries)
        log.info("%s Trying again in %.1f s.", failure.message, wait)
        if reply.text:
            on_text("")
        await asyncio.sleep(wait)


def _wait_after(failure: Failure, failures: int, retries: int) -> float:
    """Seconds until the next attempt. Raises where there is to be none."""
    if not failure.is_transient:
        raise failure.error_type(failure.message)
    if failure.retry_after is not None and failure.retry_after > LONGEST_WAIT:
        minutes = counted(round(failure.retry_after / 60), "minute")
        raise ModelError(f"{failure.message} It asks for a wait of {minutes}.")
    if failures > retries:
        raise ModelError(failure.message + (f" Tried {failures} times." if retries else ""))
    if failure.retry_after is not None:
        return failure.retry_after
    return min(FIRST_BACKOFF * 2.0 ** (failures - 1), LONGEST_WAIT) * random.uniform(0.5, 1)


async def _attempt(
    endpoint: Endpoint,
    request: ModelRequest,
    reply: CompletionBuilder,
    on_text: Callable[[str], None],
) -> Failure | None:
    """A failure is returned, not raised, so that no error of ours chains one that holds a key."""
    clock, patience = asyncio.get_running_loop().time, endpoint.first_token_timeout
    silence = asyncio.timeout(patience)
    try:
        async with (
            aclosing(endpoint.transport.stream(request_body(endpoint, request))) as chunks,
            silence,
        ):
            async for chunk in chunks:
                if reply.add(chunk):
                    on_text(reply.text)
                if reply.is_full:
                    return None
                if reply.has_begun:
                    patience = endpoint.silence_timeout
                _put_off(silence, clock() + patience)
    except WireError as error:
        return diagnose(error, endpoint, reply.has_begun)
    except TimeoutError:
        if not silence.expired():
            raise
        return silent(endpoint, patience)
    return filtered(endpoint) if reply.finish_reason == "content_filter" else None


def _put_off(timeout: asyncio.Timeout, deadline: float) -> None:
    """To a little past the deadline, since a new timer for each chunk costs more than the chunk."""
    if not deadline <= (timeout.when() or 0) <= deadline + _DEADLINE_SLACK:
        timeout.reschedule(deadline + _DEADLINE_SLACK)
