"""Records on Redis. Each is a hash, and `lua/prelude.lua` keeps the indexes."""

from datetime import UTC, datetime

from threadcrew.store.codec import decode, encode
from threadcrew.store.interface import NoConversation
from threadcrew.store.records import Conflict, Record
from threadcrew.store.redis.link import Link

_PAGE = 500


class RedisRecords:
    def __init__(self, link: Link) -> None:
        self._link = link

    async def put(self, record: Record) -> Record:
        written = record.model_copy(update={"version": record.version + 1})
        body = encode(written, exclude={"due_at"})
        result = await self._link.write(
            "put_record",
            body,
            kind=record.kind,
            name=record.name,
            version=record.version,
            conversation=record.conversation,
            cursor=record.cursor,
            due_at=record.due_at and repr(record.due_at.timestamp()),
            expires_ms=record.expires_at and round(record.expires_at.timestamp() * 1000),
        )
        match result:
            case b"missing":
                raise NoConversation(record.conversation or "")
            case b"conflict":
                raise Conflict
            case _:
                return _record(body.encode(), result)

    async def get(self, kind: str, name: str) -> Record | None:
        key = self._link.key("record", kind, name)
        body, due_at = await self._link.command("HMGET", key, "body", "due_at")
        return _record(body, due_at) if body else None

    async def delete(self, kind: str, name: str) -> None:
        await self._link.write("delete_record", kind=kind, name=name)

    async def of_kind(self, kind: str) -> list[Record]:
        listed = await self._link.command("ZRANGE", self._link.key("records", kind), 0, -1)
        names, found = sorted(name.decode() for name in listed), []
        for start in range(0, len(names), _PAGE):
            found += await self._read(kind, names=names[start : start + _PAGE])
        return found

    async def kinds(self) -> list[str]:
        kinds = await self._link.command("SMEMBERS", self._link.key("record-kinds"))
        return sorted(kind.decode() for kind in kinds)

    async def due(self, kind: str, now: datetime, limit: int) -> list[Record]:
        return await self._read(kind, due_by=repr(now.timestamp()), limit=limit)

    async def _read(self, kind: str, **which: object) -> list[Record]:
        rows = await self._link.script("read_records", kind=kind, **which)
        return [_record(body, due_at) for body, due_at in rows]


def _record(body: bytes, due_at: bytes) -> Record:
    mark = datetime.fromtimestamp(float(due_at), UTC) if due_at else None
    return decode(Record, body).model_copy(update={"due_at": mark})
