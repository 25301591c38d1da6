"""The admin token: the one in the settings or else a generated one, of which a hash is stored."""

import hashlib
import secrets
from dataclasses import dataclass
from hmac import compare_digest

from threadcrew.settings import Settings
from threadcrew.store.records import Record, Records, keep, overwrite

PREFIX = "tca_"
_RECORD = Record(kind="secret", name="admin-token-sha256")


@dataclass(frozen=True)
class AdminToken:
    settings: Settings
    records: Records

    @property
    def is_in_the_settings(self) -> bool:
        return bool(self._configured)

    async def digest(self) -> str | None:
        """The SHA-256 of the token that is in force, if there is one."""
        if self._configured:
            return _hash(self._configured.encode())
        record = await self.records.get(_RECORD.kind, _RECORD.name)
        return record.value if record else None

    async def accepts(self, given: bytes) -> bool:
        if not (self._configured or given.startswith(PREFIX.encode())):
            return False
        digest = await self.digest()
        return digest is not None and compare_digest(_hash(given), digest)

    async def generate(self, *, replace: bool) -> str | None:
        """Returns the new token, or None if one had been generated and is not to be replaced."""
        token = PREFIX + secrets.token_hex(32)
        record = _RECORD.model_copy(update={"value": _hash(token.encode())})
        stored = await (overwrite if replace else keep)(self.records, record)
        return token if stored.value == record.value else None

    @property
    def _configured(self) -> str:
        token = self.settings.admin_token
        return token.get_secret_value().strip() if token else ""


def _hash(token: bytes) -> str:
    return hashlib.sha256(token).hexdigest()
