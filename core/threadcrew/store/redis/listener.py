"""One connection on which a process hears of every conversation that it watches."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis.asyncio.connection import AbstractConnection

from threadcrew.store.interface import StoreError
from threadcrew.store.redis.drafts import DraftRelay
from threadcrew.store.redis.link import FAILURES, Link
from threadcrew.store.signals import Signals, Watch
from threadcrew.waiting import sleep_unless

log = logging.getLogger(__name__)

RECONNECT_SECONDS = 1.0
PING_SECONDS = 2.0
"""Well within the time allowed for an answer, so that only a dead connection exceeds that."""


class Listener:
    def __init__(self, link: Link, signals: Signals, drafts: DraftRelay) -> None:
        self._link = link
        self._signals = signals
        self._drafts = drafts
        self._watches_changed = asyncio.Event()
        self._has_warned = False

    @contextmanager
    def watch(self, id: str) -> Iterator[Watch]:
        self._watches_changed.set()
        try:
            with self._signals.watch(id) as watch:
                yield watch
        finally:
            self._watches_changed.set()

    async def listen_for_ever(self) -> None:
        await self._watches_changed.wait()  # A process that never watches needs no connection.
        while True:
            try:
                await self._listen()
            except* FAILURES as failures:
                if not self._has_warned:
                    cause = type(failures.exceptions[0]).__name__
                    log.warning("Redis's pub/sub is away (%s). Polling until it is back.", cause)
                self._has_warned = True
            await asyncio.sleep(RECONNECT_SECONDS)
            await self._poll()

    async def _listen(self) -> None:
        connection = self._link.own_connection()
        try:
            async with asyncio.timeout(self._link.answer_seconds):
                await connection.connect()  # type: ignore[no-untyped-call]
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._keep_subscribed(connection))
                tasks.create_task(self._receive(connection))
        finally:
            await connection.disconnect(nowait=True)

    async def _keep_subscribed(self, connection: AbstractConnection) -> None:
        subscribed: set[str] = set()
        while True:
            self._watches_changed.clear()
            wanted = self._signals.watched()
            if added := wanted - subscribed:
                await connection.send_command("SUBSCRIBE", *map(self._link.channel, added))
            if dropped := subscribed - wanted:
                await connection.send_command("UNSUBSCRIBE", *map(self._link.channel, dropped))
            subscribed = wanted
            if not (added or dropped):
                await connection.send_command("PING")
            await sleep_unless(self._watches_changed, PING_SECONDS)

    async def _receive(self, connection: AbstractConnection) -> None:
        while True:
            async with asyncio.timeout(self._link.answer_seconds):
                news = await connection.read_response()
            match news:
                case [b"subscribe", bytes(channel), _]:
                    self._has_warned = False
                    self._signals.appended(self._id(channel))  # For what came before this.
                case [b"message", bytes(channel), b""]:
                    self._signals.appended(self._id(channel))
                case [b"message", bytes(channel), bytes(payload)]:
                    self._drafts.receive(self._id(channel), payload)
                case _:
                    pass

    async def _poll(self) -> None:
        """Has watchers read their logs, unless Redis is away and that could only fail."""
        with suppress(StoreError):
            await self._link.command("PING")
            for id in self._signals.watched():
                self._signals.appended(id)

    def _id(self, channel: bytes) -> str:
        return channel.decode().removeprefix(self._link.channel(""))
