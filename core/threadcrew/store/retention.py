"""Removes the conversations that have outlived the retention period."""

import logging
from datetime import UTC, datetime, timedelta

from threadcrew.settings import Settings
from threadcrew.store.interface import Store

log = logging.getLogger(__name__)

_PAGE = 200
_EPOCH = datetime.fromtimestamp(0, UTC)


async def remove_expired(store: Store, settings: Settings, now: datetime) -> int:
    """Returns how many it removed. Several processes may do this at once."""
    if settings.retention_days is None or settings.retention_days > (now - _EPOCH).days:
        return 0
    cutoff = now - timedelta(days=settings.retention_days)
    removed = 0
    while ids := await store.idle_since(cutoff, _PAGE):
        for id in ids:
            removed += await store.delete(id, if_idle_since=cutoff)
    if removed and (remains := await store.scrub(thorough=False)):
        log.info("%s", remains)
    return removed
