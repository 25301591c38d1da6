"""Calls to Redis: a bounded pool, retries, a deadline, and failures in plain words."""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable
from functools import cache
from importlib import resources
from typing import Any, TypeVar
from urllib.parse import quote

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.connection import AbstractConnection
from redis.commands.core import AsyncScript

from threadcrew.redaction import REDACTED
from threadcrew.settings import Settings
from threadcrew.store.codec import FORMAT_VERSION, newer_format
from threadcrew.store.interface import StoreError
from threadcrew.store.redis.address import address_in, connection_options

T = TypeVar("T")

POOL_SIZE = 16
CALL_SECONDS = 10.0
RETRY_PAUSES = (0.0, 0.1, 0.4, 1.0)

FAILURES = (exceptions.RedisError, OSError)


class Refused(StoreError):
    """Redis answered, and would not do it."""


class Link:
    def __init__(self, settings: Settings) -> None:
        self._options = connection_options(settings)
        self.address = address_in(self._options)
        self.database = int(self._options.get("db", 0))
        # Quoting leaves no colon and no wildcard, so that no prefix can reach into another.
        self._root = f"{quote(settings.redis_prefix, safe='')}:store:"
        # The client's own timeout uses `asyncio.wait_for`, which on Python 3.11 can swallow a
        # cancellation. So it gets none, and those who wait for an answer keep the time.
        self.answer_seconds: float = self._options["socket_timeout"]
        self._options.update(socket_timeout=None, timeout=None, max_connections=POOL_SIZE)
        self._pool = BlockingConnectionPool(**self._options)
        self._turns = asyncio.Semaphore(POOL_SIZE)  # The pool lets newcomers jump its queue.
        self._client = Redis(connection_pool=self._pool)
        self._scripts: dict[str, AsyncScript] = {}

    def key(self, *parts: str) -> str:
        return self._root + ":".join(parts)

    def channel(self, id: str) -> str:
        """Channels are shared by all of a server's databases, so the name tells them apart."""
        return self.key("news", str(self.database), id)

    def own_connection(self) -> AbstractConnection:
        """One outside the pool, which the caller connects and disconnects."""
        connection: AbstractConnection = self._pool.connection_class(**self._pool.connection_kwargs)
        return connection

    async def close(self) -> None:
        await self._pool.aclose()

    async def command(self, *words: str | bytes | float) -> Any:
        return await self.call(lambda client: client.execute_command(*words))  # type: ignore[no-untyped-call]

    async def script(self, name: str, /, *bodies: str | bytes, **request: object) -> Any:
        """Runs `lua/NAME.lua`. Every try carries the same token, by which it knows a repeat."""
        if name not in self._scripts:
            self._scripts[name] = self._client.register_script(_source(name))
        given = {field: value for field, value in request.items() if value is not None}
        text = json.dumps({**given, "token": secrets.token_hex(12)}, allow_nan=False)
        return await self.call(lambda _: self._scripts[name]([self._root], [text, *bodies]))

    async def write(self, name: str, /, *bodies: str | bytes, **request: object) -> Any:
        """A script that stamps the store with our format before it does anything else."""
        return await self.script(name, *bodies, format=FORMAT_VERSION, **request)

    async def call(self, work: Callable[[Redis], Awaitable[T]]) -> T:
        """`work` must be safe to repeat: a try whose reply was lost may have been carried out."""
        try:
            async with asyncio.timeout(CALL_SECONDS):
                # The client's own retries would not cover our timeout, which replaces its own.
                for pause in RETRY_PAUSES:
                    try:
                        async with self._turns, asyncio.timeout(self.answer_seconds):
                            return await work(self._client)
                    except exceptions.AuthenticationError:
                        raise
                    except (exceptions.ConnectionError, exceptions.TimeoutError, TimeoutError):
                        await asyncio.sleep(pause)
                async with self._turns:
                    return await work(self._client)
        except (exceptions.AuthenticationError, exceptions.ResponseError) as error:
            # Redis quotes a command that it does not know, even AUTH.
            raise Refused(self._explain(error)) from None
        except FAILURES as error:
            raise StoreError(
                "Redis is not answering. Check that it is running and that its disk has room, "
                "then try again. Anything being written was stored whole or not at all."
            ) from error

    def _explain(self, error: exceptions.RedisError) -> str:
        said = str(error).partition(" script: ")[0].rstrip(". ")
        if password := self._options.get("password"):
            said = said.replace(password, REDACTED)
        if isinstance(error, exceptions.AuthenticationError):
            return "Redis did not accept the user or password. Correct THREADCREW_REDIS_URL."
        if said.startswith("FORMAT "):
            return newer_format(f"Redis at {self.address}", said.split()[1])
        if isinstance(error, exceptions.OutOfMemoryError):
            return (
                "Redis is full, so nothing was changed. Raise its maxmemory, or make room with "
                "THREADCREW_RETENTION_DAYS or `threadcrew delete`."
            )
        if isinstance(error, exceptions.ReadOnlyError):
            remedy = "Point THREADCREW_REDIS_URL at the primary."
        elif isinstance(error, exceptions.NoPermissionError) or "can't run this command" in said:
            remedy = "Give its user the rights that docs/data.md lists."
        elif said.startswith("MISCONF"):
            said, remedy = "it cannot write to its disk", "Free some space there."
        else:
            remedy = "Compare its set-up with docs/data.md."
        return f"Redis refused ({said}), so nothing was changed. {remedy}"


@cache
def _source(name: str) -> str:
    folder = resources.files(__package__) / "lua"
    flags, _, body = (folder / f"{name}.lua").read_text("utf-8").partition("\n")
    return "\n".join((flags, (folder / "prelude.lua").read_text("utf-8"), body))
