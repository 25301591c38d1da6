"""Idempotency keys. The core does a thing once for a key; this catches a key used for another."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated

from fastapi import Depends, Header, Request

from threadcrew.errors import InvalidInput, ThreadcrewError
from threadcrew.store.interface import StoreError
from threadcrew.store.records import Record, Records, keep
from threadcrew_web.access import Caller, held_by
from threadcrew_web.bodies import WithFiles
from threadcrew_web.failures import KeyReused

COMPARED_FOR = timedelta(days=1)
_KIND = "api.request"


@dataclass(frozen=True)
class Attempt:
    caller: str
    path: str
    header: str | None
    held: AsyncExitStack

    @asynccontextmanager
    async def once(self, records: Records, body: WithFiles) -> AsyncIterator[str | None]:
        """Gives the key for the core. Afterwards the body's files are gone, so a route may wait."""
        async with self.held, self._claimed(records, body) as key:
            self.held.callback(body.files.clear)
            yield key

    @asynccontextmanager
    async def _claimed(self, records: Records, body: WithFiles) -> AsyncIterator[str | None]:
        """A request that is refused leaves its key free."""
        in_body = getattr(body, "key", None)
        if in_body and self.header and in_body != self.header:
            raise InvalidInput("`key` and the Idempotency-Key header differ. Send one of them.")
        if not (key := in_body or self.header):
            yield None
            return
        name = _digest(self.caller, self.path, key)
        # Without defaults, so that a field which a later release adds does not change it.
        request = await asyncio.to_thread(
            _digest, body.model_dump(exclude={"key"}, exclude_defaults=True)
        )
        until = datetime.now(UTC) + COMPARED_FOR
        claim = Record(kind=_KIND, name=name, value=request, person=self.caller, expires_at=until)
        kept = await keep(records, claim)
        if kept.value != request:
            raise KeyReused("That key was used for a different request. Give this one its own.")
        try:
            yield name
        except ThreadcrewError as error:
            is_first = kept.expires_at == until
            if is_first and not isinstance(error, StoreError):
                with suppress(StoreError):
                    await records.delete(_KIND, name)
            raise


async def _attempt(
    request: Request,
    caller: Caller,
    idempotency_key: Annotated[
        str | None,
        Header(min_length=1, max_length=200, description="Makes a retry harmless, as `key` does."),
    ] = None,
) -> Attempt:
    return Attempt(caller.id, request.scope["path"], idempotency_key, held_by(request))


def _digest(*parts: object) -> str:
    digest = hashlib.sha256()
    for piece in json.JSONEncoder(sort_keys=True).iterencode(parts):
        digest.update(piece.encode())
    return digest.hexdigest()


Retry = Annotated[Attempt, Depends(_attempt)]
