import asyncio
from datetime import timedelta

import pytest

from tests.store.samples import NOW, batch, conversation
from threadcrew.settings import Settings
from threadcrew.store import retention
from threadcrew.store.retention import remove_expired

LONG_AGO = NOW - timedelta(days=400)


async def test_conversations_expire_by_their_last_activity(place, opened):
    store = await opened(place)
    for id in ("idle", "active"):
        await store.create(conversation(id, created_at=LONG_AGO))
    await store.append("active", batch("recent"))
    month = Settings(retention_days=30)
    assert await remove_expired(store, month, NOW + timedelta(days=30)) == 1
    assert await store.ids("", 9) == ["active"]
    assert await remove_expired(store, month, NOW + timedelta(days=30, seconds=1)) == 1


@pytest.mark.parametrize("days", [None, 30_000])
async def test_no_period_or_a_very_long_one_keeps_everything(opened, days):
    store = await opened()
    await store.create(conversation("a", created_at=LONG_AGO))
    assert await remove_expired(store, Settings(retention_days=days), NOW) == 0
    assert await store.ids("", 9) == ["a"]


async def test_two_workers_share_a_backlog_of_several_pages(place, opened, monkeypatch):
    monkeypatch.setattr(retention, "_PAGE", 4)
    stores = [await opened(place), await opened(place)]
    for number in range(15):
        await stores[0].create(conversation(str(number), created_at=LONG_AGO))
    settings = Settings(retention_days=0.5)
    assert sum(await asyncio.gather(*(remove_expired(s, settings, NOW) for s in stores))) == 15
