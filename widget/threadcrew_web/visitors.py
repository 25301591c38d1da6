"""Anonymous visitors, known only by a signed token that their browser keeps."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import timedelta

from itsdangerous import BadData, TimestampSigner

from threadcrew.runtime.crew import Crew
from threadcrew.teams.people import Person

TOKEN_LIFETIME = timedelta(days=30)


@dataclass(frozen=True)
class VisitorTokens:
    """One site's tokens. They mean nothing to another site or another installation."""

    crew: Crew
    site: str

    async def renew(self, token: str) -> str:
        """A fresh token for the same visitor or, if this one is not valid, for a new one."""
        visitor = await self._holder(token) or secrets.token_hex(16)
        return (await self._signer()).sign(visitor).decode()

    async def visitor(self, token: str) -> Person | None:
        if visitor := await self._holder(token):
            return Person(id=f"web:{self.site}:{visitor}", name="Visitor", site=self.site)
        return None

    async def _holder(self, token: str) -> str | None:
        signer = await self._signer()
        try:
            return signer.unsign(token, max_age=int(TOKEN_LIFETIME.total_seconds())).decode()
        except BadData:
            return None

    async def _signer(self) -> TimestampSigner:
        secret = await self.crew.secret("visitor-tokens")
        return TimestampSigner(secret, salt=self.site, digest_method=hashlib.sha256)
