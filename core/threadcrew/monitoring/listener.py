"""A worker has no web server, so its health and metrics get a small one of their own."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from threadcrew.errors import SetupError
from threadcrew.monitoring import probes
from threadcrew.monitoring.scrubbing import Scrubber
from threadcrew.settings import Settings
from threadcrew.sockets import listening_socket


@asynccontextmanager
async def listen(settings: Settings, ready: probes.Ready) -> AsyncIterator[None]:
    """Serves /healthz, /readyz and /metrics, without a token, if `metrics_port` is set."""
    if settings.metrics_port is None:
        yield
        return
    config = uvicorn.Config(
        _app(ready, Scrubber(settings)),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    with _bind(settings.metrics_host, settings.metrics_port) as listener:
        server = _Server(config)
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield
        finally:
            server.should_exit = True
            await serving


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the worker's. While it drains, this goes on answering."""
        yield


def _app(ready: probes.Ready, scrub: Scrubber) -> Starlette:
    async def healthz(_: Request) -> Response:
        return probes.liveness()

    async def readyz(_: Request) -> Response:
        return await probes.readiness(ready, scrub)

    async def metrics(_: Request) -> Response:
        return probes.exposition()

    return Starlette(
        routes=[Route("/healthz", healthz), Route("/readyz", readyz), Route("/metrics", metrics)]
    )


def _bind(host: str, port: int) -> socket.socket:
    try:
        return listening_socket(host, port)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise SetupError(
            f"Cannot serve metrics on port {port} of {host}: {cause}. Give each worker on a "
            "machine its own THREADCREW_METRICS_PORT, and check THREADCREW_METRICS_HOST."
        ) from None
