"""What a Discord message says, in no platform's terms."""

import re
from typing import Any

import discord

from threadcrew_bots.incoming import Arrival, Attachment, Origin, Remark

_LONG_PASTE = "message.txt"
_MARKUP = re.compile(
    r"```.+?```|`[^`\n]+`|<(?P<sign>@|#)[!&]?(?P<id>\d+)>|<a?(?P<emoji>:\w+:)\d+>", re.DOTALL
)
"""Code comes first, so that what looks like a mention in it is passed over."""


def is_from_a_person(message: discord.Message) -> bool:
    is_said = message.type in (discord.MessageType.default, discord.MessageType.reply)
    return is_said and not message.author.bot and message.webhook_id is None


def is_blank(message: discord.Message) -> bool:
    """As a sticker is, and any message that Discord withholds for want of the intent."""
    return not (message.content or message.attachments or message.message_snapshots)


def arrival(message: discord.Message, origin: Origin, bot: int, *, is_a_post: bool) -> Arrival:
    """`is_a_post`: it opens a forum post, whose title is part of what it says."""
    guild, replied = message.guild, _replied_to(message)
    ours = {bot, *([guild.self_role.id] if guild and guild.self_role else [])}
    named = {int(each["id"]) for each in _MARKUP.finditer(message.content) if each["sign"] == "@"}
    named |= {each.id for each in (*message.mentions, *message.role_mentions)}
    named |= {replied.author.id} if replied else set()
    others = [str(id) for id in named - ours - {message.author.id}]
    is_addressed = guild is None or not ours.isdisjoint(named)

    text = _plain(message.content, message, dropping=ours)
    quoted = [_all_text(each, message) for each in message.message_snapshots]
    files = [
        attachment(each, message, is_long_paste=each.filename == _LONG_PASTE)
        for each in message.attachments
    ]
    files += [
        attachment(each, message) for part in message.message_snapshots for each in part.attachments
    ]
    if replied:
        earlier = remark(replied)
        quoted.append(quotation(earlier))
        files += earlier.attachments if replied.author.id != bot else ()
    return Arrival(
        id=str(message.id),
        origin=origin,
        text=f"{message.channel}\n\n{text}".strip() if is_a_post else text,
        addressed=is_addressed,
        mentions=(*others, *(["everyone"] if message.mention_everyone else [])),
        attachments=tuple(files),
        quoted="\n".join(filter(None, quoted)),
        in_place=is_addressed and has_no_threads(message.channel),
        at=message.created_at,
    )


def remark(message: discord.Message) -> Remark:
    parts: list[discord.Message | discord.MessageSnapshot] = [message, *message.message_snapshots]
    return Remark(
        id=str(message.id),
        author=message.author.display_name,
        text="\n".join(filter(None, (_all_text(part, message) for part in parts))),
        attachments=tuple(attachment(each, message) for part in parts for each in part.attachments),
    )


def quotation(earlier: Remark) -> str:
    return earlier.text and f"{earlier.author}: {earlier.text}"


def attachment(
    file: discord.Attachment,
    message: discord.Message | None = None,
    *,
    is_long_paste: bool = False,
) -> Attachment:
    """The address expires, so the handle also says which message would have a fresh one."""
    source = f" {message.channel.id} {message.id} {file.id}" if message else ""
    handle = file.url + source
    return Attachment(
        name=file.filename, size=file.size, handle=handle, is_long_paste=is_long_paste
    )


def has_no_threads(channel: Any) -> bool:
    return not isinstance(channel, discord.TextChannel | discord.Thread)


def _replied_to(message: discord.Message) -> discord.Message | None:
    is_a_reply = message.type is discord.MessageType.reply
    replied = is_a_reply and message.reference and message.reference.resolved
    return replied if isinstance(replied, discord.Message) else None


def _all_text(part: discord.Message | discord.MessageSnapshot, message: discord.Message) -> str:
    """Alerts and other bots' reports are mostly embeds."""
    lines = [part.content]
    for embed in part.embeds:
        lines += [embed.title or "", embed.description or ""]
        lines += [f"{field.name}: {field.value}" for field in embed.fields]
    return _plain("\n".join(filter(None, lines)), message, dropping=set())


def _plain(text: str, message: discord.Message, *, dropping: set[int]) -> str:
    """The library's `clean_content` would put invisible characters into pasted code."""

    def spelled_out(found: re.Match[str]) -> str:
        if not found["id"]:
            return found["emoji"] or found[0]
        id, guild = int(found["id"]), message.guild
        if id in dropping:
            return ""
        if user := discord.utils.get(message.mentions, id=id):
            return f"@{user.display_name}"
        named = guild and (guild.get_role(id) or guild.get_channel_or_thread(id))
        return f"{found['sign']}{named.name.lstrip('@')}" if named else found[0]

    return _MARKUP.sub(spelled_out, text).strip()
