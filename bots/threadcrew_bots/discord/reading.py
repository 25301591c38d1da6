"""What a Discord message says, in no platform's terms."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import discord
from yarl import URL

from threadcrew_bots.incoming import Arrival, Attachment, Origin, Remark

_Part = discord.Message | discord.MessageSnapshot

_LONG_PASTE = "message.txt"
_WORD = re.compile(r"\w+")
_MARKUP = re.compile(
    r"```.+?```|`[^`\n]+`|<(?P<sign>@|#)[!&]?(?P<id>\d+)>|<a?(?P<emoji>:\w+:)\d+>", re.DOTALL
)
"""Code comes first, so that what looks like a mention in it is passed over."""


def is_from_a_person(message: discord.Message) -> bool:
    is_said = message.type in (discord.MessageType.default, discord.MessageType.reply)
    return is_said and not message.author.bot and message.webhook_id is None


def is_blank(message: discord.Message, *, sees_content: bool) -> bool:
    """As a message is that Discord withholds for want of the intent. It leaves the stickers on."""
    has_sticker = sees_content and message.stickers
    brought = message.attachments or message.message_snapshots or message.poll or has_sticker
    return not (message.content or brought)


def arrival(message: discord.Message, origin: Origin, bot: int, *, is_a_post: bool) -> Arrival:
    """`is_a_post`: it opens a forum post, whose title is part of what it says."""
    guild, replied = message.guild, _replied_to(message)
    ours = {bot, *([guild.self_role.id] if guild and guild.self_role else [])}
    named = {int(each["id"]) for each in _MARKUP.finditer(message.content) if each["sign"] == "@"}
    named |= {each.id for each in (*message.mentions, *message.role_mentions)}
    named |= {replied.author.id} if replied else set()
    others = [str(id) for id in named - ours - {message.author.id}]
    is_addressed = guild is None or not ours.isdisjoint(named)

    text = _plain(_lines(_own_words(message)), message, dropping=ours)
    quoted = [_plain(_lines(_shown_with(message)), message, dropping=set())]
    quoted += [_all_text(each, message) for each in message.message_snapshots]
    files = [
        attachment(each, message).model_copy(
            update={
                "is_long_paste": each.filename == _LONG_PASTE,
                "is_speech": each.is_voice_message(),
            }
        )
        for each in message.attachments
    ]
    theirs = [each for part in message.message_snapshots for each in _files(part, message)]
    if replied:
        earlier = remark(replied)
        quoted.append(quotation(earlier))
        theirs += earlier.attachments if replied.author.id != bot else ()
    files += [each.model_copy(update={"is_quoted": True}) for each in theirs]
    return Arrival(
        id=str(message.id),
        origin=origin,
        text=f"{message.channel}\n\n{text}".strip() if is_a_post else text,
        addressed=is_addressed,
        mentions=(*others, *(["everyone"] if message.mention_everyone else [])),
        has_bare_ids=any(each["id"] for each in _MARKUP.finditer(text)),
        attachments=tuple(files),
        quoted=_lines(quoted),
        in_place=is_addressed and has_no_threads(message.channel),
        at=message.created_at,
    )


def remark(message: discord.Message) -> Remark:
    parts: list[_Part] = [message, *message.message_snapshots]
    return Remark(
        id=str(message.id),
        author=message.author.display_name,
        text=_lines(_all_text(part, message) for part in parts),
        attachments=tuple(each for part in parts for each in _files(part, message)),
    )


def quotation(earlier: Remark) -> str:
    return earlier.text and f"{earlier.author}: {earlier.text}"


def attachment(file: discord.Attachment, message: discord.Message | None = None) -> Attachment:
    handle = _handle(file.url, file.id, message) if message else file.url
    return Attachment(name=file.filename, size=file.size, handle=handle)


def has_no_threads(channel: Any) -> bool:
    return not isinstance(channel, discord.TextChannel | discord.Thread)


def _replied_to(message: discord.Message) -> discord.Message | None:
    is_a_reply = message.type is discord.MessageType.reply
    replied = is_a_reply and message.reference and message.reference.resolved
    return replied if isinstance(replied, discord.Message) else None


def _handle(url: str, id: int, message: discord.Message) -> str:
    """The address expires, so this also says which message would have a fresh one."""
    return f"{url} {message.channel.id} {message.id} {id}"


def _files(part: _Part, message: discord.Message) -> Iterable[Attachment]:
    """A file that a component shows may be missing from the message's own list."""
    found = {each.id: attachment(each, message) for each in part.attachments}
    for component in _components(part.components):
        media = getattr(component, "media", None)
        if media and media.attachment_id and (id := int(media.attachment_id)) not in found:
            size, handle = getattr(component, "size", None) or 0, _handle(media.url, id, message)
            found[id] = Attachment(name=URL(media.url).name, size=size, handle=handle)
    return found.values()


def _all_text(part: _Part, message: discord.Message) -> str:
    return _plain(_lines([*_own_words(part), *_shown_with(part)]), message, dropping=set())


def _own_words(part: _Part) -> Iterator[str]:
    """A sticker counts as an emoji does."""
    yield part.content
    yield from (f":{'_'.join(_WORD.findall(each.name)) or 'sticker'}:" for each in part.stickers)
    if isinstance(part, discord.Message) and part.poll:
        yield f"Poll: {part.poll.question}"
        for answer in part.poll.answers:
            votes = f" (votes: {answer.vote_count})" if part.poll.total_votes else ""
            yield f"- {answer.text}{votes}"


def _shown_with(part: _Part) -> Iterator[str | None]:
    """Alerts and other bots' reports are mostly embeds or components."""
    for embed in part.embeds:
        yield from (embed.author.name, embed.title, embed.url, embed.description)
        yield from (f"{field.name}: {field.value}" for field in embed.fields)
        yield from (embed.image.url, embed.footer.text)
    for component in _components(part.components):
        if isinstance(component, discord.TextDisplay):
            yield component.content
        elif isinstance(component, discord.Button) and component.url:
            yield f"{component.label or 'Link'} ({component.url})"
        elif media := getattr(component, "media", None):
            yield getattr(component, "description", None)
            yield None if media.attachment_id else media.url


def _components(components: Iterable[Any]) -> Iterator[Any]:
    """Each with all that it holds, in the order in which they are drawn."""
    for component in filter(None, components):
        yield component
        inner = getattr(component, "children", None) or getattr(component, "items", ())
        yield from _components([*inner, getattr(component, "accessory", None)])


def _lines(lines: Iterable[str | None]) -> str:
    return "\n".join(filter(None, lines))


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
