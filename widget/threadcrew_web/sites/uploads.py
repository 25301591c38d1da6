"""The daily quotas on uploads, without which a crowd could fill the store."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime

from threadcrew.access.quotas import BUDGET_PERIOD, end_of, scopes_of
from threadcrew.errors import OverLimit
from threadcrew.store.interface import StoreError
from threadcrew.store.records import Conflict, Record, Records
from threadcrew.teams.people import Person
from threadcrew_web.sites.history import pseudonym

_KIND = "web.uploaded"


@asynccontextmanager
async def uploading(records: Records, visitor: Person, size: int) -> AsyncIterator[None]:
    """Charges that many bytes, or raises OverLimit. If the block raises, it costs nothing."""
    until = end_of(BUDGET_PERIOD, datetime.now(UTC))
    async with AsyncExitStack() as refunds:
        for scope in scopes_of(visitor) if size else ():
            if scope.quota is None:
                continue
            name, limit = pseudonym(scope.counter("bytes", until)), scope.quota.upload_mb_per_day
            total = await _add(records, name, size, until)
            refunds.push_async_callback(_refund, records, name, size, until)
            if total > limit * 2**20:
                refusal = f"{scope.whose} limit of {limit:g} MB of uploads a day is reached."
                raise OverLimit(refusal, until, first=True)
        yield
        refunds.pop_all()


async def _add(records: Records, name: str, size: int, until: datetime) -> int:
    while True:
        record = await records.get(_KIND, name) or Record(kind=_KIND, name=name, expires_at=until)
        total = int(record.value or 0) + size
        with suppress(Conflict):
            await records.put(record.model_copy(update={"value": str(total)}))
            return total


async def _refund(records: Records, name: str, size: int, until: datetime) -> None:
    with suppress(StoreError):
        await _add(records, name, -size, until)
