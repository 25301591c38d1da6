"""Console sessions: a cookie in the browser, and a record that can be ended from anywhere."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from fastapi import Request, Response

from threadcrew.access.admin_token import AdminToken
from threadcrew.access.scopes import in_role, role_of
from threadcrew.settings import Settings
from threadcrew.settings.sign_in import Role
from threadcrew.store.codec import decode, encode
from threadcrew.store.records import Record, Records
from threadcrew.teams.people import Person
from threadcrew.values import Value
from threadcrew_web.access import ADMIN

KIND = "console-session"
LIFETIME = timedelta(hours=12)
COOKIE_PATH = "/console/api"


@dataclass(frozen=True)
class Session:
    person: Person
    role: Role
    since: datetime


class _Stored(Value):
    name: str
    seal: str
    """Ties it to the admin token or the provider, so that a new one ends it."""
    person: Person | None = None
    """As the provider vouched for them. None for whoever had the admin token."""


@dataclass(frozen=True)
class Sessions:
    settings: Settings
    records: Records
    admin_token: AdminToken

    async def open(
        self,
        name: str,
        person: Person | None,
        request: Request,
        response: Response,
        *,
        is_https: bool,
    ) -> str:
        """Sets the cookie, and returns the CSRF token."""
        await self.records.delete(KIND, derived(_secret_in(request), "name"))
        secret = secrets.token_urlsafe(32)
        value = encode(_Stored(name=name, seal=await self._seal(secret, person), person=person))
        record = Record(kind=KIND, name=derived(secret, "name"), value=value)
        until, whose = datetime.now(UTC) + LIFETIME, (person or ADMIN).id
        await self.records.put(record.model_copy(update={"expires_at": until, "person": whose}))
        response.set_cookie(
            cookie_name(request),
            secret,
            max_age=int(LIFETIME.total_seconds()),
            path=COOKIE_PATH,
            secure=is_https,
            httponly=True,
            samesite="strict",
        )
        return derived(secret, "csrf")

    async def of(self, request: Request) -> Session | None:
        secret = _secret_in(request)
        record = await self.records.get(KIND, derived(secret, "name")) if secret else None
        if record is None:
            return None
        stored = decode(_Stored, record.value)
        is_sealed = stored.seal == await self._seal(secret, stored.person)
        return self._session(record) if is_sealed else None

    async def all(self) -> list[Session]:
        return list(filter(None, map(self._session, await self.records.of_kind(KIND))))

    async def close(self, request: Request, response: Response) -> None:
        await self.records.delete(KIND, derived(_secret_in(request), "name"))
        response.delete_cookie(cookie_name(request), path=COOKIE_PATH)

    async def end_all_of(self, person_id: str) -> int:
        records = await self.records.of_kind(KIND)
        theirs = [record for record in records if (record.person or ADMIN.id) == person_id]
        for record in theirs:
            await self.records.delete(KIND, record.name)
        return len(theirs)

    def _session(self, record: Record) -> Session | None:
        """The role is worked out each time, so a change in the settings binds open sessions."""
        stored = decode(_Stored, record.value)
        role = role_of(self.settings, stored.person) if stored.person else "admin"
        if not (role and record.expires_at):
            return None
        person = stored.person or ADMIN.model_copy(update={"name": stored.name})
        person = in_role(self.settings, person, role).model_copy(update={"in_public": True})
        return Session(person, role, record.expires_at - LIFETIME)

    async def _seal(self, secret: str, person: Person | None) -> str:
        oidc = self.settings.oidc
        voucher = oidc and f"{oidc.issuer} {oidc.client_id}"
        return derived(secret, f"seal:{voucher if person else await self.admin_token.digest()}")


def csrf_token(request: Request) -> str:
    return derived(_secret_in(request), "csrf")


def cookie_name(request: Request) -> str:
    """Cookies ignore ports, and two servers on one machine must not sign each other's out."""
    _, _, port = request.headers.get("host", "").rpartition(":")
    return (
        f"threadcrew_console_{port}" if port.isascii() and port.isdigit() else "threadcrew_console"
    )


def derived(secret: str, purpose: str) -> str:
    """The store holds only such values, so reading it gives nobody a session."""
    return hmac.new(secret.encode(), purpose.encode(), hashlib.sha256).hexdigest()


def _secret_in(request: Request) -> str:
    return request.cookies.get(cookie_name(request), "")
