"""Real worker processes on either store, and a Crew that only hands them work."""

import tempfile
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from tests.scale.faults.cluster import bubblewrap, cluster
from tests.support.services import SHARED_CACHE_DIR
from threadcrew import Crew, Settings

NO_RATE_LIMIT = {"overall": {"messages_per_minute": 10**9, "tokens_per_day": 10**15}}


@asynccontextmanager
async def installation(model, *, workers):
    """With no workers, it is one `serve` on SQLite."""
    with tempfile.TemporaryDirectory() as name:
        folder, shape = Path(name), {"webs": 0 if workers else 1, "workers": workers}
        async with cluster(folder, model, environment=bubblewrap(SHARED_CACHE_DIR), **shape) as up:
            url = up.redis.url if up.redis else None
            settings = Settings(data_dir=folder / "data", redis_url=url, limits=NO_RATE_LIMIT)
            async with Crew(settings, role="no_worker") as crew:
                yield up, crew


async def next_event(crew, id, type, after=0):
    async with aclosing(crew.follow(id, after)) as events:
        return await anext(event async for event in events if event.type == type)
