"""A bucket for each route and channel, told in headers, under one limit for the whole bot."""

import hashlib
import math
import time
from dataclasses import dataclass


@dataclass
class _Window:
    ends: float
    used: int = 0


class RateLimits:
    def __init__(self):
        self.per_route = 5
        self.route_seconds = 5.0
        self.per_second = 50
        self.second = 1.0
        self.exceeded = []
        self._windows = {}

    def take(self, route, channel):
        """The headers for the reply, and the body of a 429 if this request is one too many."""
        now = time.monotonic()
        overall = self._window("global", now, self.second)
        if overall.used >= self.per_second:
            return {"X-RateLimit-Global": "true"}, self._refuse("global", overall.ends - now)
        overall.used += 1
        window = self._window((route, channel), now, self.route_seconds)
        window.used += 1
        left = math.ceil((window.ends - now) * 1000) / 1000
        headers = {
            "X-RateLimit-Bucket": hashlib.sha256(route.encode()).hexdigest()[:32],
            "X-RateLimit-Limit": str(self.per_route),
            "X-RateLimit-Remaining": str(max(0, self.per_route - window.used)),
            "X-RateLimit-Reset": f"{time.time() + left:.3f}",
            "X-RateLimit-Reset-After": f"{left:.3f}",
        }
        return headers, self._refuse(route, left) if window.used > self.per_route else None

    def _window(self, key, now, seconds):
        if key not in self._windows or self._windows[key].ends <= now:
            self._windows[key] = _Window(now + seconds)
        return self._windows[key]

    def _refuse(self, scope, seconds):
        self.exceeded.append(scope)
        return {
            "message": "You are being rate limited.",
            "retry_after": seconds,
            "global": scope == "global",
        }
