"""The routes for a load balancer and for Prometheus."""

from collections.abc import Awaitable, Callable, Mapping

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from threadcrew.monitoring import probes
from threadcrew.monitoring.scrubbing import Scrubber
from threadcrew.settings import Settings
from threadcrew_web.access import Gate, guarded_by
from threadcrew_web.failures import ErrorAnswer


def health_routes(
    settings: Settings,
    ready: Callable[[], Awaitable[None]],
    states: Mapping[str, Callable[[], str]],
) -> APIRouter:
    routes = APIRouter()
    scrub = Scrubber(settings)

    @routes.get("/healthz")
    async def health() -> Response:
        """Whether the process answers at all, and how each bot's connection is."""
        return probes.liveness(**{name: state() for name, state in states.items()})

    @routes.get("/readyz", responses={503: {"model": ErrorAnswer}})
    async def readiness() -> Response:
        """Whether it can take requests now and, if not, why."""
        return await probes.readiness(ready, scrub)

    return routes


def metrics_routes(access: Gate) -> APIRouter:
    routes = APIRouter(route_class=guarded_by(access))

    @routes.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        """This process's metrics, in Prometheus's text format."""
        return probes.exposition()

    return routes
