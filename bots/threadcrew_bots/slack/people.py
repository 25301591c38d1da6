"""Who a Slack user is, and whether they may use the bot."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress

from threadcrew.errors import NotAllowed, ThreadcrewError
from threadcrew.settings import Settings
from threadcrew.teams.people import Person
from threadcrew_bots.failures import Refused
from threadcrew_bots.incoming import Origin
from threadcrew_bots.presenter.markdown import one_line
from threadcrew_bots.slack.api import Api, sorted_errors
from threadcrew_bots.slack.rich_text import Json

REMEMBERED_SECONDS = 120.0
"""How long a change to someone's account or groups may take to count."""
MAX_NAMES = 20
_NAMING_SECONDS = 1.0


class Directory:
    def __init__(self, api: Api, settings: Settings) -> None:
        self._api, self._settings = api, settings
        self._users: dict[str, Json] = {}
        self._groups: list[Json] | None = None
        self._fresh_until = 0.0

    async def person(self, origin: Origin) -> Person:
        try:
            user = await self._user(origin.user)
        except Refused as refusal:
            raise NotAllowed(f"I cannot tell who you are, so I do nothing. {refusal}") from None
        await self._admit(user)
        return Person(
            id=f"slack:{origin.user}",
            name=_name(user),
            groups=await self.groups_of(origin.user),
            channel=f"slack:{origin.place.channel}",
        ).in_zone(user.get("tz"))

    async def names(self, ids: Iterable[str]) -> dict[str, str]:
        """As many as can be had in a moment."""
        names: dict[str, str] = {}

        async def look_up(id: str) -> None:
            with suppress(ThreadcrewError, TimeoutError):
                async with asyncio.timeout(_NAMING_SECONDS):
                    names[id] = _name(await self._user(id))

        await asyncio.gather(*map(look_up, sorted(ids)[:MAX_NAMES]))
        return names

    async def _admit(self, user: Json) -> None:
        us = await self._api.identity()
        enterprise = (user.get("enterprise_user") or {}).get("enterprise_id")
        is_ours = user.get("team_id") == us.team or (us.enterprise and enterprise == us.enterprise)
        is_guest = user.get("is_restricted") or user.get("is_ultra_restricted")
        if user.get("deleted") or user.get("is_bot"):
            raise NotAllowed("Only people with an active account can use me.")
        if (user.get("is_stranger") or not is_ours) and not self._settings.slack_outsiders:
            raise NotAllowed("I work only for members of the organisation that installed me.")
        if is_guest and not self._settings.slack_guests:
            raise NotAllowed("Guests cannot use me here. Ask a full member of the workspace.")

    async def _user(self, id: str) -> Json:
        self._forget_if_stale()
        if (user := self._users.get(id)) is None:
            with sorted_errors():
                user = self._users[id] = (await self._api.client.users_info(user=id))["user"]
        return user

    async def groups_of(self, id: str) -> tuple[str, ...]:
        if not self._settings.slack_user_groups:
            return ()
        self._forget_if_stale()
        if (groups := self._groups) is None:
            with sorted_errors():
                listed = await self._api.client.usergroups_list(include_users=True)
            groups = self._groups = listed["usergroups"]
        return tuple(f"slack:{group['id']}" for group in groups if id in group.get("users", ()))

    def _forget_if_stale(self) -> None:
        if time.monotonic() > self._fresh_until:
            self._users, self._groups = {}, None
            self._fresh_until = time.monotonic() + REMEMBERED_SECONDS


def _name(user: Json) -> str:
    profile = user.get("profile", {})
    name = profile.get("display_name") or profile.get("real_name") or user.get("name")
    return one_line(name or user["id"], 80)
