"""Who a Slack user is, whether they may use the bot, and which channels they see."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress

from threadcrew.errors import NotAllowed, ThreadcrewError
from threadcrew.settings import Settings
from threadcrew.teams.people import Person
from threadcrew_bots.failures import Refused, Unreachable
from threadcrew_bots.incoming import Origin
from threadcrew_bots.outgoing import Place
from threadcrew_bots.presenter.markdown import one_line
from threadcrew_bots.slack.api import Api, sorted_errors
from threadcrew_bots.slack.rich_text import Json

REMEMBERED_SECONDS = 120.0
"""How long a change to someone's account or groups may take to count."""
MAX_NAMES = 20
MAX_CHANNEL_MEMBERS = 10_000
_NAMING_SECONDS = 1.0
_PAGE = 1000
_FOR_MEMBERS = "You are one of this team's approvers."


class Directory:
    def __init__(self, api: Api, settings: Settings) -> None:
        self._api, self._settings = api, settings
        self._users: dict[str, Json] = {}
        self._groups: list[Json] | None = None
        self._members: dict[str, set[str]] = {}
        self._kinds: dict[str, tuple[bool, float]] = {}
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
            in_private=origin.place.channel.startswith("D"),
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

    def note_channel(self, id: str, *, is_public: bool) -> None:
        """Every message says which kind of channel it is in, whatever the app's scopes."""
        self._kinds[id] = is_public, time.monotonic()

    async def sees(self, id: str, channel: str) -> bool | None:
        """None where the app's scopes do not tell. Nobody sees another's direct messages."""
        if channel.startswith("D"):
            return False
        user, us = await self._user(id), await self._api.identity()
        try:
            is_at_home = user.get("team_id") == us.team and not _is_guest(user)
            if is_at_home and await self.is_public(channel):
                return True
            members = await self._members_of(channel)
        except Unreachable:
            return False
        return None if members is None else id in members

    async def can_read(self, id: str, place: Place) -> bool:
        try:
            await self._admit(await self._user(id))
        except NotAllowed:
            return False
        if (sees := await self.sees(id, place.channel)) is not None:
            return sees
        # Slack shows such a message only to a channel's members, and says if this is none.
        with suppress(Refused), sorted_errors():
            await self._api.client.chat_postEphemeral(
                channel=place.channel, thread_ts=place.thread, user=id, text=_FOR_MEMBERS
            )
            return True
        return False

    async def members(self, group: str) -> list[str]:
        groups = await self._all_groups()
        return [user for each in groups if each["id"] == group for user in each.get("users", ())]

    async def groups_of(self, id: str) -> tuple[str, ...]:
        groups = await self._all_groups()
        return tuple(f"slack:{group['id']}" for group in groups if id in group.get("users", ()))

    async def _admit(self, user: Json) -> None:
        us = await self._api.identity()
        enterprise = (user.get("enterprise_user") or {}).get("enterprise_id")
        is_ours = user.get("team_id") == us.team or (us.enterprise and enterprise == us.enterprise)
        if user.get("deleted") or user.get("is_bot"):
            raise NotAllowed("Only people with an active account can use me.")
        if (user.get("is_stranger") or not is_ours) and not self._settings.slack_outsiders:
            raise NotAllowed("I work only for members of the organisation that installed me.")
        if _is_guest(user) and not self._settings.slack_guests:
            raise NotAllowed("Guests cannot use me here. Ask a full member of the workspace.")

    async def _user(self, id: str) -> Json:
        self._forget_if_stale()
        if (user := self._users.get(id)) is None:
            with sorted_errors():
                user = self._users[id] = (await self._api.client.users_info(user=id))["user"]
        return user

    async def _all_groups(self) -> list[Json]:
        if not self._settings.slack_user_groups:
            return []
        self._forget_if_stale()
        if (groups := self._groups) is None:
            with sorted_errors():
                listed = await self._api.client.usergroups_list(include_users=True)
            groups = self._groups = listed["usergroups"]
        return groups

    async def is_public(self, channel: str) -> bool:
        is_public, noted_at = self._kinds.get(channel, (False, -REMEMBERED_SECONDS))
        if time.monotonic() - noted_at < REMEMBERED_SECONDS:
            return is_public
        if not channel.startswith("D") and await self._may_list_channels():
            with suppress(Refused), sorted_errors():
                about = (await self._api.client.conversations_info(channel=channel))["channel"]
                self.note_channel(channel, is_public=about.get("is_private") is False)
                return self._kinds[channel][0]
        return False

    async def _members_of(self, channel: str) -> set[str] | None:
        if channel in self._members or not await self._may_list_channels():
            return self._members.get(channel)
        members, cursor = set[str](), None
        try:
            for _ in range(MAX_CHANNEL_MEMBERS // _PAGE):
                with sorted_errors():
                    page = await self._api.client.conversations_members(
                        channel=channel, limit=_PAGE, cursor=cursor
                    )
                members.update(page["members"])
                if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                    break
        except Refused:  # A group message, for which the app asks no scope.
            return None
        self._members[channel] = members
        return members

    async def _may_list_channels(self) -> bool:
        return not (await self._api.identity()).scopes.isdisjoint({"channels:read", "groups:read"})

    def _forget_if_stale(self) -> None:
        if time.monotonic() > self._fresh_until:
            self._users, self._groups, self._members = {}, None, {}
            self._fresh_until = time.monotonic() + REMEMBERED_SECONDS


def _is_guest(user: Json) -> bool:
    return bool(user.get("is_restricted") or user.get("is_ultra_restricted"))


def _name(user: Json) -> str:
    profile = user.get("profile", {})
    name = profile.get("display_name") or profile.get("real_name") or user.get("name")
    return one_line(name or user["id"], 80)
