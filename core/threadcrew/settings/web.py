"""Who may reach the web server, and as what. docs/widget.md lists these."""

import re
from ipaddress import ip_network
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    PositiveInt,
    SecretStr,
    field_validator,
    model_validator,
)

from threadcrew.settings.hours import read_hours
from threadcrew.settings.types import Amount, ChannelId, Names, TimeZone
from threadcrew.values import Value

DEMO_SITE = "demo"
MIN_JWT_SECRET_CHARACTERS = 32

Visitors = Literal["nobody", "signed_in", "everyone"]


class VisitorQuota(Value):
    """What visitors may use. These are one visitor's defaults."""

    messages_per_minute: PositiveInt = 12
    tokens_per_day: PositiveInt = 500_000
    usd_per_day: Amount = 2
    upload_mb_per_day: Amount = 50
    handoffs_per_hour: PositiveInt = 3


class AddressQuota(VisitorQuota):
    messages_per_minute: PositiveInt = 40
    tokens_per_day: PositiveInt = 1_500_000
    usd_per_day: Amount = 5
    upload_mb_per_day: Amount = 150
    handoffs_per_hour: PositiveInt = 10


class SiteQuota(VisitorQuota):
    messages_per_minute: PositiveInt = 300
    tokens_per_day: PositiveInt = 10_000_000
    usd_per_day: Amount = 25
    upload_mb_per_day: Amount = 1000
    handoffs_per_hour: PositiveInt = 60


class SiteLimits(Value):
    visitor: VisitorQuota = VisitorQuota()
    address: AddressQuota = AddressQuota()
    """All anonymous visitors who come from one network address."""
    site: SiteQuota = SiteQuota()


def _shaped(pattern: str, advice: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(advice)
        return text

    return AfterValidator(check)


Color = Annotated[str, _shaped(r"#([0-9a-fA-F]{3}){1,2}", 'write it in hex, such as "#0f766e".')]
_ORIGIN = re.compile(r"(https?)://((?:\*\.)?[\w.-]+|\[[0-9a-f:]+\])(?::(\d+))?/?")


class Look(Value):
    """What the widget shows. Anyone may read it."""

    heading: str | None = Field(default=None, max_length=100)
    greeting: str | None = Field(default=None, max_length=1000)
    suggestions: tuple[Annotated[str, Field(max_length=300)], ...] = Field((), max_length=8)
    color: Color | None = None
    theme: Literal["light", "dark"] | None = None
    lang: str | None = Field(default=None, max_length=35)


class HandoffTerms(Value):
    """When a site's visitors can expect a person."""

    wait_minutes: Amount = Field(default=5, le=24 * 60)
    hours: str | None = Field(default=None, max_length=1000)
    timezone: TimeZone | None = None

    @field_validator("hours", mode="before")
    @classmethod
    def _may_be_a_list(cls, hours: Any) -> Any:
        return ", ".join(map(str, hours)) if isinstance(hours, list | tuple) else hours

    @field_validator("hours")
    @classmethod
    def _can_be_read(cls, hours: str | None) -> str | None:
        if hours is not None:
            read_hours(hours)
        return hours

    @model_validator(mode="after")
    def _has_a_clock(self) -> Self:
        if self.hours and not self.timezone:
            raise ValueError('its hours need a timezone. Add one, such as "Europe/Berlin".')
        return self


class Site(Look):
    """A website that shows the widget."""

    origins: Names = ()
    teams: Names = Field(default=("helpdesk",), min_length=1)
    anonymous: bool = True
    jwt_secret: SecretStr | None = None
    run_code: Visitors = "nobody"
    uploads: Visitors = "nobody"
    show_cost: Visitors = "nobody"
    staff_channel: ChannelId | None = None
    handoff: HandoffTerms | None = None
    limits: SiteLimits = SiteLimits()

    @field_validator("handoff", mode="before")
    @classmethod
    def _may_be_a_switch(cls, value: Any) -> Any:
        return {"true": {}, "false": None}.get(str(value).lower(), value)

    @field_validator("origins")
    @classmethod
    def _as_browsers_send_them(cls, origins: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(_origin, origins))

    @field_validator("jwt_secret")
    @classmethod
    def _is_hard_to_guess(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret and len(secret) < MIN_JWT_SECRET_CHARACTERS:
            raise ValueError(f"use at least {MIN_JWT_SECRET_CHARACTERS} random characters.")
        return secret

    @model_validator(mode="after")
    def _can_tell_who_is_signed_in(self) -> Self:
        grants = (self.run_code, self.uploads, self.show_cost)
        if not self.jwt_secret and (not self.anonymous or "signed_in" in grants):
            raise ValueError("nobody can sign in to this site until it has a jwt_secret. Add one.")
        return self


def _origin(typed: str) -> str:
    if not (found := _ORIGIN.fullmatch(typed.lower())):
        raise ValueError(
            'write each as a scheme and a host with no path, such as "https://shop.example" or '
            '"https://*.shop.example".'
        )
    scheme, host, port = found.groups()
    is_usual_port = port in (None, "443" if scheme == "https" else "80")
    return f"{scheme}://{host.encode('idna').decode()}{'' if is_usual_port else f':{port}'}"


class WebSettings(BaseModel):
    admin_token: SecretStr | None = None
    demo_hosts: Names = ()
    trusted_proxies: Names = ()
    sites: dict[str, Site] = {}

    @field_validator("trusted_proxies")
    @classmethod
    def _are_addresses(cls, proxies: tuple[str, ...]) -> tuple[str, ...]:
        try:
            return tuple(str(ip_network(proxy, strict=False)) for proxy in proxies)
        except ValueError:
            raise ValueError('list addresses or networks, such as "10.0.0.0/8".') from None

    @field_validator("sites")
    @classmethod
    def _have_usable_names(cls, sites: dict[str, Site]) -> dict[str, Site]:
        for name in sites:
            if name == DEMO_SITE or not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
                raise ValueError(
                    f"a site cannot be called {name!r}. Use up to 40 of a-z, 0-9, - and _, "
                    f"and not {DEMO_SITE!r}."
                )
        return sites
