"""What can be learnt about people who are not there to be asked, for notices."""

import discord

from threadcrew_bots.discord.errors import translated
from threadcrew_bots.discord.session import Session
from threadcrew_bots.failures import Refused
from threadcrew_bots.outgoing import Place

MAX_MEMBERS = 10_000
"""Of a server, among whom a role's are sought."""
_PAGE = 1000

_CANNOT_LIST = (
    "Discord lists a role's members only with the Server Members intent. In the developer portal, "
    "open Bot and switch it on, then restart."
)


async def members(session: Session, role: int) -> list[str]:
    """The library lists members only if the gateway streams them too, so this asks by itself."""
    client = session.client
    guild = next((each for each in client.guilds if each.get_role(role)), None)
    if guild is None or role == guild.id:  # The second is @everyone, which names nobody.
        return []
    flags = client.application_flags
    if not (flags.gateway_guild_members or flags.gateway_guild_members_limited):
        raise Refused(_CANNOT_LIST)
    found, after = list[str](), None
    for _ in range(MAX_MEMBERS // _PAGE):
        async with translated():
            page = await client.http.get_members(guild.id, _PAGE, after)
        found += [str(each["user"]["id"]) for each in page if str(role) in each["roles"]]
        if len(page) < _PAGE:
            break
        after = page[-1]["user"]["id"]
    return found


async def can_read(session: Session, user: int, place: Place) -> bool:
    channel = await session.channel(int(place.channel))
    if not isinstance(channel, discord.abc.GuildChannel):
        return False
    thread = await session.channel(int(place.thread)) if place.thread else None
    async with translated():
        try:
            member = await channel.guild.fetch_member(user)
            if thread and thread.is_private():
                await thread.fetch_member(user)
        except discord.NotFound:
            return False
    roles = [role.id for role in member.roles]
    is_admitted = not (member.bot or session.access.refusal_of_roles(roles))
    return is_admitted and channel.permissions_for(member).view_channel
