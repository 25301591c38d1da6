"""Anonymous visitors, known only by a signed token that their browser keeps."""

import hashlib
import secrets
from datetime import timedelta

from itsdangerous import BadData, TimestampSigner

from threadcrew.runtime.crew import Crew
from threadcrew.teams.people import Person

TOKEN_LIFETIME = timedelta(days=30)


class VisitorTokens:
    """One site's tokens. They mean nothing to another site or another installation."""

    def __init__(self, crew: Crew, site: str) -> None:
        self._crew = crew
        self._site = site
        self._secret: str | None = None

    async def renew(self, token: str) -> str:
        """A fresh token for the same visitor or, if this one is not valid, for a new one."""
        visitor = await self._holder(token) or secrets.token_hex(16)
        return (await self._signer()).sign(visitor).decode()

    async def visitor(self, token: str) -> Person | None:
        if visitor := await self._holder(token):
            return Person(id=f"web:{self._site}:{visitor}", name="Visitor", site=self._site)
        return None

    async def _holder(self, token: str) -> str | None:
        signer = await self._signer()
        try:
            return signer.unsign(token, max_age=int(TOKEN_LIFETIME.total_seconds())).decode()
        except BadData:
            return None

    async def _signer(self) -> TimestampSigner:
        self._secret = self._secret or await self._crew.secret("visitor-tokens")
        return TimestampSigner(self._secret, salt=self._site, digest_method=hashlib.sha256)
