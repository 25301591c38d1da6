"""Counts requests by their route's template, so that no caller can invent a label."""

import time
from http import HTTPMethod

from prometheus_client import Counter, Histogram
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from threadcrew.monitoring.metrics import REGISTRY

_requests = Counter(
    "threadcrew_http_requests",
    "Requests answered.",
    ["method", "route", "status"],
    registry=REGISTRY,
)
_seconds = Histogram(
    "threadcrew_http_request_seconds",
    "The time until an answer begins, which for a stream is not its length.",
    ["route"],
    registry=REGISTRY,
)


class RequestMetrics:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, answered = time.monotonic(), False

        async def send_and_count(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                _count(scope, message["status"], time.monotonic() - began)
            await send(message)

        try:
            await self._app(scope, receive, send_and_count)
        except Exception:
            if scope["type"] == "http" and not answered:  # The 500 is sent from further out.
                _count(scope, 500, time.monotonic() - began)
            raise


def _count(scope: Scope, status: int, seconds: float) -> None:
    route = scope.get("route")
    template = scope.get("root_path", "") + route.path if isinstance(route, Route) else "other"
    method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"
    _requests.labels(method, template, status).inc()
    _seconds.labels(template).observe(seconds)
