"""The company's OpenID Connect provider: where to send a browser, and who it says came back."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import StarletteIntegration, StarletteOAuth2App
from joserfc.errors import JoseError

from threadcrew.errors import SetupError
from threadcrew.settings.sign_in import Oidc
from threadcrew.teams.people import Person
from threadcrew.text import clip

MAX_NAME_CHARACTERS = 80
_SECONDS = 15


@dataclass(frozen=True)
class Attempt:
    """What ties the provider's answer to one browser's request."""

    redirect_url: str
    state: str
    nonce: str
    verifier: str


class Provider:
    def __init__(self, oidc: Oidc) -> None:
        self._oidc = oidc
        secret = oidc.client_secret.get_secret_value() if oidc.client_secret else ""
        # Providers disagree on whether a Basic header's secret is URL-encoded. A form's always is.
        method = None if secret == quote(secret, safe="") else "client_secret_post"
        self._client = StarletteOAuth2App(
            StarletteIntegration("oidc"),
            client_id=oidc.client_id,
            client_secret=secret or None,
            server_metadata_url=f"{oidc.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": " ".join(dict.fromkeys(("openid", "email", "profile", *oidc.scopes))),
                "code_challenge_method": "S256",
                "token_endpoint_auth_method": method,
                "timeout": _SECONDS,
            },
        )

    async def check(self) -> None:
        """Raises SetupError unless it answers, under the name that the settings give."""
        async with self._asking():
            issuer = str((await self._client.load_server_metadata()).get("issuer"))
        if issuer.rstrip("/") != self._oidc.issuer.rstrip("/"):
            raise SetupError(
                f"The provider calls itself {clip(issuer, 200)}. Set oidc.issuer to that or, for "
                "Entra ID, to your own tenant's address."
            )

    async def address_for(self, attempt: Attempt) -> str:
        await self.check()
        async with self._asking():
            made = await self._client.create_authorization_url(
                attempt.redirect_url,
                state=attempt.state,
                nonce=attempt.nonce,
                code_verifier=attempt.verifier,
            )
        return str(made["url"])

    async def person_behind(self, code: str, attempt: Attempt) -> Person:
        """Raises SetupError. Authlib checks the signature, issuer, audience, times and nonce."""
        await self.check()
        client, oidc = self._client, self._oidc
        expected = {"iss": client.server_metadata["issuer"], "aud": oidc.client_id}
        options = {name: {"essential": True, "values": [it]} for name, it in expected.items()}
        async with self._asking():
            token = await client.fetch_access_token(
                attempt.redirect_url, code=code, code_verifier=attempt.verifier
            )
            if not (claims := await client.parse_id_token(token, attempt.nonce, options)):
                raise SetupError("The provider sent no ID token. Allow the client `openid`.")
            # Okta keeps its ID token thin, and tells the rest only when it is asked.
            is_thin = not claims.keys() >= {"email_verified", oidc.groups_claim}
            if is_thin and "userinfo_endpoint" in client.server_metadata:
                more = await client.userinfo(token={**token, "userinfo": claims})
                if more.get("sub") == claims["sub"]:
                    return person_of(oidc.groups_claim, claims, more)
        return person_of(oidc.groups_claim, claims)

    @asynccontextmanager
    async def _asking(self) -> AsyncIterator[None]:
        try:
            yield
        except (AuthlibBaseError, JoseError, httpx2.HTTPError, RuntimeError, ValueError) as error:
            cause = " ".join(clip(str(error) or type(error).__name__, 300).split())
            raise SetupError(
                f"Signing in through {self._oidc.issuer} failed: {cause.rstrip('.')}. Check "
                "oidc.issuer, oidc.client_id and oidc.client_secret."
            ) from None


def person_of(groups_claim: str, *sources: Mapping[str, Any]) -> Person:
    """The first source wins. An address counts only if the source that gave it verified it."""
    claims = {name: value for source in reversed(sources) for name, value in source.items()}
    verified = (
        source["email"]
        for source in sources
        # The second is Entra ID's word that the address's domain is the tenant's own.
        if any(source.get(mark) in (True, "true") for mark in ("email_verified", "xms_edov"))
        and isinstance(source.get("email"), str)
    )
    email, subject = next(verified, ""), f"oidc:{claims['sub']}"
    groups = claims.get(groups_claim) or []
    groups = groups if isinstance(groups, list) else [groups]
    name = " ".join(str(claims.get("name") or email or claims["sub"]).split())
    return Person(
        # Lower case could turn a look-alike, such as the Kelvin sign, into someone else's address.
        id=f"console:{email.lower() if email.isascii() else email}" if email else subject,
        name="".join(filter(str.isprintable, name))[:MAX_NAME_CHARACTERS],
        groups=tuple(f"oidc:{group}" for group in groups),
        aliases=(subject,) if email else (),
    )
