"""Who a visitor is: the holder of a token that we signed, or of one that their site signed."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass
from datetime import timedelta

from itsdangerous import BadData, TimestampSigner

from threadcrew.settings.web import Site, SiteLimits, Visitors
from threadcrew.store.records import Record, Records, keep
from threadcrew.teams.people import Person
from threadcrew_web.access import network_of
from threadcrew_web.failures import Unauthenticated

TOKEN_LIFETIME = timedelta(days=30)
CLOCK_SKEW = timedelta(seconds=30)
MAX_USER_ID_CHARACTERS = 200
MAX_NAME_CHARACTERS = 64

_ANONYMOUS_NAME = "Visitor"


@dataclass(frozen=True)
class Rights:
    """What a site lets one visitor do."""

    run_code: bool
    approve: bool
    upload: bool
    see_cost: bool
    see_errors: bool = False


def is_signed_in(visitor: Person) -> bool:
    return visitor.id.startswith(f"web:{visitor.site}:user:")


def rights_of(visitor: Person, site: Site) -> Rights:
    def is_among(visitors: Visitors) -> bool:
        return visitors == "everyone" or (visitors == "signed_in" and is_signed_in(visitor))

    run_code = is_among(site.run_code)
    approve = run_code and not site.staff_channel
    return Rights(run_code, approve, is_among(site.uploads), is_among(site.show_cost))


def is_jwt(token: str) -> bool:
    """Our own tokens begin with hex digits, and a JWT with `{"` in Base64."""
    return token.startswith("ey")


class Identities:
    """One site's. Its tokens mean nothing to another site or another installation."""

    def __init__(self, records: Records, name: str, site: Site, limits: SiteLimits | None) -> None:
        self._records = records
        self._name = name
        self._site = site
        self._limits = limits
        self._secret: str | None = None

    async def renew(self, token: str) -> str:
        """A fresh token for the same visitor or, if this one is not valid, for a new one."""
        visitor = await self._holder(token) or secrets.token_hex(16)
        return (await self._signer()).sign(visitor).decode()

    async def visitor(self, token: str, address: str) -> Person:
        if is_jwt(token):
            return self._user(token)
        if not self._site.anonymous:
            raise Unauthenticated("This chat is for signed-in users. Sign in, and try again.")
        if visitor := await self._holder(token):
            return self._person(visitor, _ANONYMOUS_NAME, await self._alias(address))
        raise Unauthenticated("The visitor token is missing or has expired. Reload the page.")

    def _user(self, token: str) -> Person:
        if not self._site.jwt_secret:
            raise Unauthenticated("This site has no jwt_secret, so it cannot sign anyone in.")
        import jwt  # It is slow to import, and most sites sign nobody in.

        try:
            claims = jwt.decode(
                token,
                self._site.jwt_secret.get_secret_value(),
                algorithms=["HS256"],
                audience=self._name,
                leeway=CLOCK_SKEW,
                options={"require": ["sub", "exp", "aud"]},
            )
        except jwt.InvalidTokenError as error:
            raise Unauthenticated(f"The sign-in token was refused: {error}.") from None
        user, name = claims["sub"], claims.get("name")
        if not (0 < len(user) <= MAX_USER_ID_CHARACTERS and user.isprintable()):
            raise Unauthenticated(
                f"The sign-in token's `sub` must be 1 to {MAX_USER_ID_CHARACTERS} characters."
            )
        name = "".join(filter(str.isprintable, name)).strip() if isinstance(name, str) else ""
        return self._person(f"user:{user}", name[:MAX_NAME_CHARACTERS] or _ANONYMOUS_NAME, None)

    def _person(self, id: str, name: str, address: str | None) -> Person:
        site = self._name
        visitor = Person(
            id=f"web:{site}:{id}", name=name, site=site, address=address, limits=self._limits
        )
        may_see = rights_of(visitor, self._site).approve
        return visitor.model_copy(update={"sees_tool_files": may_see})

    async def _alias(self, address: str) -> str:
        """Quotas need only tell addresses apart, so none is stored."""
        key = (await self._key()).encode()
        return hmac.new(key, network_of(address).encode(), hashlib.sha256).hexdigest()[:16]

    async def _holder(self, token: str) -> str | None:
        signer = await self._signer()
        try:
            return signer.unsign(token, max_age=int(TOKEN_LIFETIME.total_seconds())).decode()
        except BadData:
            return None

    async def _signer(self) -> TimestampSigner:
        return TimestampSigner(await self._key(), salt=self._name, digest_method=hashlib.sha256)

    async def _key(self) -> str:
        """Random, and the same for every process of this installation."""
        if self._secret is None:
            fresh = Record(kind="secret", name="visitor-tokens", value=secrets.token_urlsafe(32))
            self._secret = (await keep(self._records, fresh)).value
        return self._secret
