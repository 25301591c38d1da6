import asyncio
import inspect
import resource
from contextlib import contextmanager
from datetime import UTC, datetime

from threadcrew.conversation.events import Notice
from threadcrew.store.interface import Batch, Conversation

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def conversation(id, **fields):
    return Conversation(**{"id": id, "team": "coder", "owner": "ada", "created_at": NOW, **fields})


def batch(*texts, after=0, due_at=None, **options):
    events = [Notice(seq=seq, run=1, at=NOW, text=t) for seq, t in enumerate(texts, after + 1)]
    return Batch(events, after, due_at, **options)


async def texts(store, id="a", **options):
    return [event.text for event in await store.read(id, **options)]


async def eventually(condition):
    """Waits for a plain or async function to return something true."""
    async with asyncio.timeout(60):
        while not (await met if inspect.isawaitable(met := condition()) else met):
            await asyncio.sleep(0.01)


@contextmanager
def files_limited_to(size):
    """As if the disk were full once any file has this size."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
