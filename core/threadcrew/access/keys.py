"""API keys. Only a hash of each is stored, so neither the store nor an archive gives one away."""

import hashlib
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hmac import compare_digest
from typing import Literal

from threadcrew.access.scopes import KEY_SCOPES, KeyScope
from threadcrew.errors import InvalidInput, NotAllowed, NotFound, TooLarge
from threadcrew.settings.types import checked_channel
from threadcrew.store.audit import Audit
from threadcrew.store.codec import decode, encode
from threadcrew.store.interface import StoreError
from threadcrew.store.records import Conflict, Record, Records
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person
from threadcrew.text import suggestion
from threadcrew.values import Value

KIND = "key"
PREFIX = "tck_"
MAX_KEYS = 1000
REVOKED_KEYS_ARE_LISTED_FOR = timedelta(days=90)
_USE_IS_NOTED_EVERY = timedelta(minutes=10)
_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,63}")
_ID = re.compile(r"[0-9a-f]{12}")


class Key(Value):
    id: str
    name: str
    """Who its holder is. Keys of one name share their conversations, so one can replace another."""
    scopes: tuple[KeyScope, ...]
    teams: tuple[str, ...] = ()
    """The only teams that it can use or see. Empty for all."""
    post_to: str | None = None
    """The channel that is shown its runs, and whose people approve them."""
    created_at: datetime
    expires_at: datetime | None = None
    revoked_at: datetime | None = None
    last_used_at: datetime | None = None
    """To within ten minutes."""

    @property
    def state(self) -> Literal["active", "expired", "revoked"]:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= _now() else "active"

    @property
    def holder(self) -> Person:
        unattended = "approve" not in self.scopes
        return Person(
            id=f"{KIND}:{self.name}", name=self.name, channel=self.post_to, unattended=unattended
        )

    def covers(self, team: str) -> bool:
        return not self.teams or team.casefold() in map(str.casefold, self.teams)


class _Stored(Value):
    key: Key
    sha256: str
    """A token is 256 random bits, so a slow hash would add nothing."""


@dataclass(frozen=True)
class Keys:
    _records: Records
    _teams: TeamLibrary

    async def create(
        self,
        name: str,
        *,
        by: Person,
        scopes: Iterable[str] = ("ask",),
        teams: Iterable[str] = (),
        post_to: str | None = None,
        expires_at: datetime | None = None,
    ) -> tuple[Key, str]:
        """Returns the key and its token, which nothing can show again."""
        if not _NAME.fullmatch(name):
            raise InvalidInput(
                "A key's name is one word of up to 64 small letters, digits, dots and dashes, "
                "such as nightly-build."
            )
        if expires_at and (expires_at.tzinfo is None or expires_at <= _now()):
            raise InvalidInput("A key's expiry must lie ahead, and name its time zone.")
        if sum(key.state == "active" for key in await self.all()) >= MAX_KEYS:
            raise TooLarge(f"A server has at most {MAX_KEYS:,} keys. Revoke one first.")
        await self._teams.refresh()
        key = Key(
            id=secrets.token_hex(6),
            name=name,
            scopes=_known(set(scopes)),
            teams=tuple(sorted({self._teams.get(team).name for team in teams})),
            post_to=checked_channel(post_to),
            created_at=_now(),
            expires_at=expires_at,
        )
        if key.teams and "read" in key.scopes:  # One conversation can pass through many teams.
            raise InvalidInput("The scope read covers every team. Name no teams, or leave it out.")
        token = f"{PREFIX}{key.id}_{secrets.token_hex(32)}"
        value = encode(_Stored(key=key, sha256=_hash(token)))
        await self._records.put(Record(kind=KIND, name=key.id, value=value))
        reach = f"{', '.join(key.scopes)}, for {', '.join(key.teams) or 'all teams'}"
        await Audit(self._records).changed(by, f"Made the key {name} ({key.id})", reach)
        return key, token

    async def all(self) -> list[Key]:
        """The newest first, with those that have expired or were revoked lately."""
        keys = [_stored(record).key for record in await self._records.of_kind(KIND)]
        return sorted(keys, key=lambda key: key.created_at, reverse=True)

    async def revoke(self, id: str, *, by: Person) -> Key:
        """Every process refuses it from its next request on."""
        while record := await self._record(id):
            if (key := _stored(record).key).revoked_at:
                return key
            key = key.model_copy(update={"revoked_at": _now()})
            with suppress(Conflict):
                await self._put(record, key)
                await Audit(self._records).changed(by, f"Revoked the key {key.name} ({id})")
                return key
        raise NotFound("There is no key with that ID. List the keys to see their IDs.")

    async def verify(self, token: str) -> Key | None:
        """The key, if the token is one and it is active."""
        record = await self._record(token.removeprefix(PREFIX).partition("_")[0])
        if record is None:
            return None
        stored = _stored(record)
        key = stored.key
        if not compare_digest(stored.sha256, _hash(token)) or key.state != "active":
            return None
        if key.last_used_at is None or _now() - key.last_used_at > _USE_IS_NOTED_EVERY:
            with suppress(Conflict, StoreError):  # A full store can still be read.
                await self._put(record, key.model_copy(update={"last_used_at": _now()}))
        return key

    async def must_still_allow(self, person: Person, scope: KeyScope, team: str) -> None:
        """For work that someone left behind by a key, which may have been replaced since."""
        if person.id.startswith(f"{KIND}:") and not any(
            key.state == "active" and scope in key.scopes and key.covers(team)
            for key in await self.all()
            if key.holder.id == person.id
        ):
            raise NotAllowed(
                f"Each key named {person.name} is revoked, has expired, or lacks the scope {scope} "
                f"for the team {team}. Make one that has it."
            )

    async def _record(self, id: str) -> Record | None:
        return await self._records.get(KIND, id) if _ID.fullmatch(id) else None

    async def _put(self, record: Record, key: Key) -> None:
        value = encode(_stored(record).model_copy(update={"key": key}))
        until = key.revoked_at and key.revoked_at + REVOKED_KEYS_ARE_LISTED_FOR
        await self._records.put(record.model_copy(update={"value": value, "expires_at": until}))


def _known(scopes: set[str]) -> tuple[KeyScope, ...]:
    for unknown in sorted(scopes - KEY_SCOPES.keys()):
        raise InvalidInput(f"There is no scope {unknown[:64]!r}. {suggestion(unknown, KEY_SCOPES)}")
    if not scopes:
        raise InvalidInput(f"A key needs at least one scope: {', '.join(KEY_SCOPES)}.")
    return tuple(scope for scope in KEY_SCOPES if scope in scopes)


def _stored(record: Record) -> _Stored:
    return decode(_Stored, record.value)


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _now() -> datetime:
    return datetime.now(UTC)
