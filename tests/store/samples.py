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
