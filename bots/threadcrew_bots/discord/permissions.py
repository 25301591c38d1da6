"""What the bot needs in a server, under the names that Discord's settings show."""

import discord

NEEDED = {
    "view_channel": "View Channels",
    "send_messages": "Send Messages",
    "send_messages_in_threads": "Send Messages in Threads",
    "create_public_threads": "Create Public Threads",
    "read_message_history": "Read Message History",
    "attach_files": "Attach Files",
}


def missing(granted: discord.Permissions) -> list[str]:
    if granted.administrator:
        return []
    return [shown for name, shown in NEEDED.items() if not getattr(granted, name)]


def invite_link(application_id: int) -> str:
    wanted = discord.Permissions()
    wanted.update(**dict.fromkeys(NEEDED, True))
    return discord.utils.oauth_url(application_id, permissions=wanted, scopes=())


def lacking(channel: object, *needed: str) -> str:
    """A sentence that names what the bot lacks there, or "" if nothing or if that is not known."""
    if not isinstance(channel, discord.abc.GuildChannel) or channel.guild.me is None:
        return ""
    granted = channel.permissions_for(channel.guild.me)
    if not granted.view_channel:
        needed = ("view_channel",)
    elif not granted.send_messages:  # The library then denies this too, even in a thread.
        needed = tuple(name for name in needed if name != "attach_files")
    if not (names := [NEEDED[name] for name in needed if not getattr(granted, name)]):
        return ""
    return f"I lack {' and '.join(names)} in #{channel.name}. A server admin can give my role that."
