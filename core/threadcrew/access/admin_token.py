"""The admin token: the one in the settings or else a generated one, of which a hash is stored."""

import hashlib
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hmac import compare_digest

from threadcrew.access.quotas import RATE_PERIOD, end_of
from threadcrew.errors import OverLimit
from threadcrew.settings import Settings
from threadcrew.store.records import Record, Records, keep, overwrite

PREFIX = "tca_"
MAX_GUESSES = 10
UNGUESSABLE_BYTES = 32
_RECORD = Record(kind="secret", name="admin-token-sha256")


class _Guesses:
    """This minute's wrong tokens by source. In memory, so that no stranger causes a write."""

    def __init__(self) -> None:
        self._until = datetime.now(UTC)
        self._wrong: dict[str, set[str]] = {}

    def count(self, source: str, wrong: str | None) -> None:
        """Raises OverLimit for any try that follows too many, be it right or wrong."""
        if (until := end_of(RATE_PERIOD, datetime.now(UTC))) != self._until:
            self._until, self._wrong = until, {}
        if len(self._wrong.get(source, ())) >= MAX_GUESSES:
            message = (
                f"{MAX_GUESSES} wrong tokens came from your network within a minute. "
                f"Try again after {until:%H:%M} UTC."
            )
            raise OverLimit(message, until, first=False)
        if wrong:
            self._wrong.setdefault(source, set()).add(wrong)


@dataclass(frozen=True)
class AdminToken:
    settings: Settings
    records: Records
    _guesses: _Guesses = field(default_factory=_Guesses, init=False)

    @property
    def is_in_the_settings(self) -> bool:
        return bool(self._configured)

    async def digest(self) -> str | None:
        """The SHA-256 of the token that is in force, if there is one."""
        if self._configured:
            return _hash(self._configured.encode())
        record = await self.records.get(_RECORD.kind, _RECORD.name)
        return record.value if record else None

    async def accepts(self, given: bytes, source: str) -> bool:
        """Raises OverLimit for a source that keeps guessing.

        A token too long to guess is taken even then, or a stranger who shares the operator's
        address could lock them out.
        """
        if not given:
            return False
        could_be = self._configured or given.startswith(PREFIX.encode())
        digest = await self.digest() if could_be else None
        is_right = digest is not None and compare_digest(_hash(given), digest)
        if not (is_right and len(given) >= UNGUESSABLE_BYTES):
            self._guesses.count(source, None if is_right else _hash(given))
        return is_right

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
