"""Carries the replies being written between processes.

A draft is published and never stored. Its author repeats it, which shows it to a process that
joins late, and tells the others that the author is alive.
"""

import asyncio
import secrets
from contextlib import suppress

from pydantic import ValidationError
from redis.asyncio import Redis

from threadcrew.store.interface import StoreError
from threadcrew.store.redis.link import Link
from threadcrew.store.signals import Draft, Signals
from threadcrew.values import Value
from threadcrew.waiting import sleep_unless

GAP_SECONDS = 0.05
REPEAT_SECONDS = 0.5
LIFE_SECONDS = 5.0
MAX_CHARACTERS = 200_000


class _Message(Value):
    sender: str
    draft: Draft | None


class DraftRelay:
    def __init__(self, link: Link, signals: Signals) -> None:
        self._link = link
        self._signals = signals
        self._name = secrets.token_hex(8)
        self._own: dict[str, Draft] = {}
        self._unsent: set[str] = set()
        self._changed = asyncio.Event()
        self._expiries: dict[str, asyncio.TimerHandle] = {}

    def send(self, id: str, draft: Draft | None) -> None:
        self._cancel_expiry(id)
        self._signals.drafted(id, draft)
        if draft:
            self._own[id] = draft.model_copy(update={"text": draft.text[:MAX_CHARACTERS]})
        else:
            self._own.pop(id, None)
        self._unsent.add(id)
        self._changed.set()

    def receive(self, id: str, payload: bytes) -> None:
        try:
            message = _Message.model_validate_json(payload)
        except ValidationError:
            return  # From another version, during an upgrade. The whole reply follows in the log.
        if message.sender != self._name and id not in self._own:
            self._show(id, message.draft)

    async def publish_for_ever(self) -> None:
        clock = asyncio.get_running_loop().time
        repeat_at = clock()
        while True:
            await sleep_unless(self._changed, repeat_at - clock() if self._own else None)
            self._changed.clear()
            if clock() >= repeat_at:
                self._unsent.update(self._own)
                repeat_at = clock() + REPEAT_SECONDS
            await self._publish_unsent()
            await asyncio.sleep(GAP_SECONDS)

    async def _publish_unsent(self) -> None:
        ids, self._unsent = self._unsent, set()

        async def publish(client: Redis) -> None:
            async with client.pipeline(transaction=False) as pipeline:
                for id in ids:
                    message = _Message(sender=self._name, draft=self._own.get(id))
                    pipeline.publish(self._link.channel(id), message.model_dump_json())
                await pipeline.execute()

        with suppress(StoreError):  # A lost draft is repeated, and a lost ending expires.
            await self._link.call(publish)

    def _show(self, id: str, draft: Draft | None) -> None:
        self._cancel_expiry(id)
        if draft != self._signals.draft(id):
            self._signals.drafted(id, draft)
        if draft:
            loop = asyncio.get_running_loop()
            self._expiries[id] = loop.call_later(LIFE_SECONDS, self._show, id, None)

    def _cancel_expiry(self, id: str) -> None:
        if expiry := self._expiries.pop(id, None):
            expiry.cancel()
