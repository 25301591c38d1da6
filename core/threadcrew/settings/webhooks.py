"""Signed requests that start work, and those that report on it. docs/webhooks.md lists these."""

import base64
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, SecretStr, field_validator, model_validator

from threadcrew.settings.types import ChannelId, Names, must_have_one_thing_to_do
from threadcrew.values import Value

MIN_SECRET_BYTES = 24

WebhookName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,63}$")]
Reported = Literal[
    "message",
    "approval_requested",
    "approval_settled",
    "input_requested",
    "input_given",
    "execution_finished",
    "check_finished",
    "tool_finished",
    "action_finished",
    "run_finished",
    "handoff_requested",
    "handoff_missed",
    "handoff_ended",
]


class IncomingWebhook(Value):
    secret: SecretStr
    signature: Literal["standard", "github"] = "standard"
    task: str | None = None
    team: str | None = None
    recipe: str | None = None
    post_to: ChannelId | None = None
    events: Names = ()
    """The only types that start anything. Empty for all."""
    fields: Names = ()
    """The only parts of a JSON payload that agents get, each a path with dots. Empty for all."""

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        must_have_one_thing_to_do(self.task, self.team, self.recipe)
        if self.signature == "standard":
            _must_be_a_standard_secret(self.secret)
        elif len(self.secret.get_secret_value().encode()) < MIN_SECRET_BYTES:
            raise ValueError(f"its secret needs at least {MIN_SECRET_BYTES} random characters.")
        return self


class OutgoingWebhook(Value):
    url: SecretStr
    """Many receivers put a token in it."""
    secret: SecretStr
    events: tuple[Reported, ...] = Field(
        default=("approval_requested", "input_requested", "run_finished"), min_length=1
    )
    teams: Names = ()
    allow_http: bool = False

    @property
    def is_on_loopback(self) -> bool:
        host = urlsplit(self.url.get_secret_value()).hostname or ""
        with suppress(ValueError):
            return ip_address(host).is_loopback
        return host == "localhost"

    @field_validator("events", mode="before")
    @classmethod
    def _split_at_commas(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        _must_be_a_standard_secret(self.secret)
        scheme = _scheme_of(self.url.get_secret_value())
        if scheme not in ("http", "https"):
            raise ValueError("write its url in full, such as https://example.com/hooks/crew.")
        if scheme == "http" and not (self.allow_http or self.is_on_loopback):
            raise ValueError(
                "its url would carry conversations unencrypted. Use https, or set allow_http."
            )
        return self


class WebhookSettings(BaseModel):
    incoming_webhooks: dict[WebhookName, IncomingWebhook] = {}
    outgoing_webhooks: dict[WebhookName, OutgoingWebhook] = {}


def _scheme_of(url: str) -> str | None:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0 and url.isprintable() and " " not in url:
            return parts.scheme
    return None


def _must_be_a_standard_secret(secret: SecretStr) -> None:
    encoded = secret.get_secret_value().removeprefix("whsec_").rstrip("=")
    with suppress(ValueError):
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        if len(key) >= MIN_SECRET_BYTES:
            return
    raise ValueError(
        f"its secret must be whsec_ and then at least {MIN_SECRET_BYTES} random bytes in Base64. "
        "Make one with `echo whsec_$(openssl rand -base64 32)`."
    )
