"""One login to Discord, and what is known through it about channels and people."""

from contextlib import suppress
from typing import Any

import discord

from threadcrew.errors import NotAllowed
from threadcrew.settings import Settings
from threadcrew.teams.people import Person
from threadcrew_bots.discord.access import Access
from threadcrew_bots.discord.errors import translated
from threadcrew_bots.incoming import Origin
from threadcrew_bots.outgoing import Place

MAX_SERVERS_ASKED = 20
"""For whether someone who writes directly is a member."""


class Session:
    def __init__(self, client: discord.Client, settings: Settings, access: Access) -> None:
        self.client, self._settings, self.access = client, settings, access

    async def channel(self, id: int) -> Any:
        """Archived threads and direct conversations are not in the library's cache."""
        async with translated():
            return self.client.get_channel(id) or await self.client.fetch_channel(id)

    def origin(self, user: discord.abc.User, channel: Any, **details: str) -> Origin:
        """`details` name the `message` or the `interaction` that can be answered."""
        details["name"] = user.display_name
        if guild := channel.guild:
            details["server"] = str(guild.id)
        if isinstance(channel, discord.Thread) and channel.is_private():
            details["private_thread"] = "yes"
        if isinstance(user, discord.Member) and not user.guild.unavailable:
            details["roles"] = " ".join(str(role.id) for role in user.roles)
        is_overheard = guild is not None and "message" in details
        return Origin(
            user=str(user.id), place=place_of(channel), is_overheard=is_overheard, details=details
        )

    async def refusal_of_place(self, origin: Origin) -> str | None:
        if not (server := origin.details.get("server")):
            is_open = self._settings.discord_direct_messages
            return None if is_open else "I take no direct messages. Mention me in a server."
        if refusal := self.access.refusal_of_server(int(server)):
            return refusal
        channel = await self.channel(int(origin.place.channel))
        lineage = (origin.place.thread, channel.id, channel.category_id)
        return self.access.refusal_of_channel([int(id) for id in lineage if id])

    async def person(self, origin: Origin) -> Person:
        if refusal := await self.refusal_of_place(origin):
            raise NotAllowed(refusal)
        if not (roles := await self._roles(origin)):
            raise NotAllowed("I work only for members of my servers.")
        if refusal := self.access.refusal_of_roles(roles):
            raise NotAllowed(refusal)
        return Person(
            id=f"discord:{origin.user}",
            name=origin.details["name"],
            groups=tuple(f"discord:{role}" for role in roles),
            channel=f"discord:{origin.place.channel}",
            in_private=not origin.details.get("server"),
            in_private_thread="private_thread" in origin.details,
        )

    async def is_public(self, origin: Origin) -> bool:
        if not origin.details.get("server") or "private_thread" in origin.details:
            return False
        channel = await self.channel(int(origin.place.channel))
        everyone = channel.guild.default_role  # None while the server is not in the cache.
        return everyone is not None and bool(channel.permissions_for(everyone).view_channel)

    async def groups(self, user: str) -> list[str]:
        return [f"discord:{role}" for role in await self._fetch_roles(user, None)]

    async def _roles(self, origin: Origin) -> list[int]:
        """Every member has at least @everyone, whose id is the server's."""
        if known := origin.details.get("roles"):
            return [int(role) for role in known.split()]
        return await self._fetch_roles(origin.user, origin.details.get("server"))

    async def _fetch_roles(self, user: str, server: str | None) -> list[int]:
        servers = [each.id for each in self.client.guilds if self.access.works_in(each.id)]
        if server:
            servers = [int(server)]
        roles: list[int] = []
        for id in servers[:MAX_SERVERS_ASKED]:
            async with translated():
                with suppress(discord.NotFound):
                    member = await self.client.http.get_member(id, user)
                    roles += [id, *map(int, member["roles"])]
        return roles


def place_of(channel: Any) -> Place:
    if isinstance(channel, discord.Thread):
        return Place(channel=str(channel.parent_id), thread=str(channel.id))
    return Place(channel=str(channel.id))


def id_of(place: Place) -> int:
    """To Discord, a thread is a channel of its own."""
    return int(place.thread or place.channel)
