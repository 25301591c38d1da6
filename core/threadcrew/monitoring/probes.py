"""The answers to /healthz, /readyz and /metrics, which the web server and a worker share."""

import asyncio
from collections.abc import Awaitable, Callable

from prometheus_client import generate_latest
from starlette.responses import JSONResponse, Response

from threadcrew.errors import ThreadcrewError
from threadcrew.monitoring.metrics import REGISTRY
from threadcrew.monitoring.scrubbing import Scrubber

READY_SECONDS = 3.0
_PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"
_FRESH = {"Cache-Control": "no-store"}

Ready = Callable[[], Awaitable[object]]
"""Raises ThreadcrewError while the process should be given no work."""


def liveness(**states: str) -> Response:
    return JSONResponse({"status": "ok", **states}, headers=_FRESH)


async def readiness(ready: Ready, scrub: Scrubber) -> Response:
    try:
        async with asyncio.timeout(READY_SECONDS):
            await ready()
    except ThreadcrewError as error:
        cause = scrub(str(error))
    except TimeoutError:
        cause = f"The store did not answer within {READY_SECONDS:g} s. Check that it is running."
    else:
        return JSONResponse({"status": "ready"}, headers=_FRESH)
    return JSONResponse({"error": {"code": "unavailable", "message": cause}}, 503, _FRESH)


def exposition() -> Response:
    return Response(generate_latest(REGISTRY), headers=_FRESH, media_type=_PROMETHEUS_TEXT)
