"""What Discord knows: people, servers, channels and messages, and how each looks on the wire."""

import hashlib
import hmac
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import IntEnum, IntFlag
from urllib.parse import quote

DISCORD_EPOCH = 1_420_070_400
SUPPRESS_EMBEDS, EPHEMERAL, LOADING = 1 << 2, 1 << 6, 1 << 7
LINK_SECONDS = 24 * 3600


class May(IntFlag):
    ADD_REACTIONS = 1 << 6
    VIEW_CHANNEL = 1 << 10
    SEND_MESSAGES = 1 << 11
    EMBED_LINKS = 1 << 14
    ATTACH_FILES = 1 << 15
    READ_HISTORY = 1 << 16
    CREATE_THREADS = 1 << 35
    SEND_IN_THREADS = 1 << 38


EVERYTHING = May(sum(May))


class Kind(IntEnum):
    TEXT = 0
    DIRECT = 1
    VOICE = 2
    CATEGORY = 4
    THREAD = 11
    FORUM = 15


class Clock:
    """The real time, plus whatever a test has skipped."""

    def __init__(self):
        self._skipped = 0
        self._last_id = 0

    def now(self):
        return time.time() + self._skipped

    def skip(self, seconds):
        self._skipped += seconds

    def snowflake(self):
        made = int((self.now() - DISCORD_EPOCH) * 1000) << 22
        self._last_id = max(made, self._last_id + 1)
        return self._last_id


def made_at(snowflake):
    return (snowflake >> 22) / 1000 + DISCORD_EPOCH


def outside_code(content):
    return re.sub(r"(`+).+?\1", "", content, flags=re.DOTALL)


def stamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


@dataclass(eq=False)
class User:
    id: int
    name: str
    bot: bool = False
    takes_direct_messages: bool = True

    @property
    def mention(self):
        return f"<@{self.id}>"

    def wire(self):
        return {
            "id": str(self.id),
            "username": self.name.lower(),
            "global_name": self.name,
            "discriminator": "0",
            "avatar": None,
            "bot": self.bot,
        }


@dataclass(eq=False)
class Role:
    id: int
    name: str
    permissions: int = 0
    bot: User | None = None

    @property
    def mention(self):
        return f"<@&{self.id}>"

    def wire(self):
        managed = {"managed": True, "tags": {"bot_id": str(self.bot.id)}} if self.bot else {}
        permissions = str(int(self.permissions))
        return {"id": str(self.id), "name": self.name, "permissions": permissions, **managed}


@dataclass(eq=False)
class Guild:
    id: int
    name: str
    owner: User
    bot_role: Role
    roles: list[Role] = field(default_factory=list)
    members: dict[User, list[Role]] = field(default_factory=dict)
    most_active_threads: int = 1000

    def member_wire(self, user):
        roles = [str(role.id) for role in self.members[user]]
        return {"roles": roles, "joined_at": stamp(made_at(self.id)), "flags": 0, "nick": None}

    def wire(self):
        everyone = Role(self.id, "@everyone", self.bot_role.permissions & May.VIEW_CHANNEL)
        return {
            "id": str(self.id),
            "name": self.name,
            "owner_id": str(self.owner.id),
            "premium_tier": 0,
            "roles": [role.wire() for role in (everyone, self.bot_role, *self.roles)],
        }


@dataclass(eq=False)
class Channel:
    id: int
    kind: Kind
    name: str = ""
    guild: Guild | None = None
    parent: "Channel | None" = None
    owner: User | None = None
    """Who began a thread, or the person in a direct conversation."""
    denied: int = 0
    """What the bot may not do here, whatever its role says."""
    hidden_from: list[User] = field(default_factory=list, repr=False)
    is_private: bool = False
    """A thread that only its members see."""
    archived: bool = False
    locked: bool = False
    requires_tag: bool = False
    category: "Channel | None" = None
    members: list[User] = field(default_factory=list, repr=False)
    messages: list["Message"] = field(default_factory=list, repr=False)

    @property
    def permissions(self):
        if self.guild is None:
            return EVERYTHING
        return May(self.guild.bot_role.permissions & ~int((self.parent or self).denied))

    def wire(self):
        last = str(self.messages[-1].id) if self.messages else None
        common = {"id": str(self.id), "type": int(self.kind), "last_message_id": last}
        if self.kind is Kind.DIRECT:
            return {**common, "recipients": [self.owner.wire()]}
        common |= {"guild_id": str(self.guild.id), "name": self.name}
        if self.kind is Kind.THREAD:
            return {
                **common,
                **({"type": 12} if self.is_private else {}),
                "parent_id": str(self.parent.id),
                "owner_id": str(self.owner.id),
                "message_count": len(self.messages),
                "member_count": 1,
                "thread_metadata": {
                    "archived": self.archived,
                    "locked": self.locked,
                    "auto_archive_duration": 1440,
                    "archive_timestamp": stamp(made_at(self.id)),
                },
            }
        role = str(self.guild.bot_role.id)
        overwrite = {"id": role, "type": 0, "allow": "0", "deny": str(int(self.denied))}
        hidden = {"type": 1, "allow": "0", "deny": str(int(May.VIEW_CHANNEL))}
        closed = {"id": str(self.guild.id), **hidden, "type": 0}
        overwrite["allow"] = str(int(May.VIEW_CHANNEL)) if self.is_private else "0"
        return {
            **common,
            "position": 0,
            "parent_id": self.category and str(self.category.id),
            "permission_overwrites": [
                *([closed] if self.is_private else []),
                overwrite,
                *({"id": str(u.id), **hidden} for u in self.hidden_from),
            ],
            "flags": 1 << 4 if self.requires_tag else 0,
            **({"bitrate": 64000, "user_limit": 0} if self.kind is Kind.VOICE else {}),
        }


@dataclass(eq=False)
class Attachment:
    id: int
    name: str
    data: bytes = field(repr=False)
    size: int | None = None
    """What it claims to weigh, which spares a test from making a huge file."""
    is_voice: bool = False


@dataclass(eq=False)
class Message:
    id: int
    channel: Channel = field(repr=False)
    author: User
    content: str = ""
    type: int = 0
    flags: int = 0
    components: list = field(default_factory=list)
    embeds: list = field(default_factory=list)
    stickers: list[str] = field(default_factory=list)
    poll: dict | None = None
    attachments: list[Attachment] = field(default_factory=list)
    mentions: list[User] = field(default_factory=list, repr=False)
    reply_to: "Message | None" = field(default=None, repr=False)
    forwarded: "Message | None" = field(default=None, repr=False)
    webhook_id: int | None = None
    nonce: str | None = None
    only_for: User | None = None
    earlier: list[str] = field(default_factory=list, repr=False)
    """What it said before each edit."""

    @property
    def controls(self):
        return [control for row in self.components for control in row["components"]]

    @property
    def buttons(self):
        return [control["label"] for control in self.controls if control["type"] == 2]

    @property
    def files(self):
        return {each.name: each.data for each in self.attachments}


class World:
    def __init__(self):
        self.clock = Clock()
        self.address = ""
        self.bot = User(self.clock.snowflake(), "Threadcrew", bot=True)
        self.owner = User(self.clock.snowflake(), "Olive")
        self.users = {self.bot.id: self.bot, self.owner.id: self.owner}
        self.guilds: dict[int, Guild] = {}
        self.channels: dict[int, Channel] = {}
        self.attachments: dict[int, Attachment] = {}

    def direct_with(self, user):
        for channel in self.channels.values():
            if channel.kind is Kind.DIRECT and channel.owner is user:
                return channel
        channel = Channel(self.clock.snowflake(), Kind.DIRECT, owner=user)
        self.channels[channel.id] = channel
        return channel

    def attach(self, name, data, size=None):
        attachment = Attachment(self.clock.snowflake(), name, data, size)
        self.attachments[attachment.id] = attachment
        return attachment

    def signature(self, attachment_id, expiry):
        return hmac.new(b"cdn", f"{attachment_id}:{expiry}".encode(), hashlib.sha256).hexdigest()

    def attachment_wire(self, attachment):
        expiry = f"{int(self.clock.now()) + LINK_SECONDS:x}"
        url = (
            f"{self.address}/attachments/{attachment.id}/{quote(attachment.name, safe='')}"
            f"?ex={expiry}&hm={self.signature(attachment.id, expiry)}"
        )
        size = attachment.size or len(attachment.data)
        identity = {"id": str(attachment.id), "filename": attachment.name}
        voice = {"duration_secs": 2.5, "waveform": "AAAA"} if attachment.is_voice else {}
        return {**identity, "size": size, "url": url, "proxy_url": url, **voice}

    def message_wire(self, message, *, with_content, nested=False):
        """As REST gives it: with neither the nonce nor the author's roles."""
        is_readable = (
            with_content
            or message.channel.guild is None
            or self.bot in (message.author, *message.mentions)
        )
        wire = {
            "id": str(message.id),
            "channel_id": str(message.channel.id),
            "author": message.author.wire(),
            "tts": False,
            "pinned": False,
            "mention_everyone": "@everyone" in message.content and not message.author.bot,
            **self._body(message, is_readable),
        }
        guild = message.channel.guild
        if guild:
            named, prose = (guild.bot_role, *guild.roles), outside_code(message.content)
            wire["mention_roles"] = [str(r.id) for r in named if r.mention in prose]
        if message.webhook_id:
            wire["webhook_id"] = str(message.webhook_id)
        if (thread := self.channels.get(message.id)) and thread is not message.channel:
            wire["thread"] = thread.wire()
        if source := message.reply_to or message.forwarded:
            wire["message_reference"] = {
                "type": 1 if message.forwarded else 0,
                "message_id": str(source.id),
                "channel_id": str(source.channel.id),
                **({"guild_id": str(source.channel.guild.id)} if source.channel.guild else {}),
            }
        if message.forwarded and is_readable:
            wire["message_snapshots"] = [{"message": self._body(message.forwarded, True)}]
        if message.reply_to and not nested:
            exists = message.reply_to in message.reply_to.channel.messages
            referenced = self.message_wire(message.reply_to, with_content=with_content, nested=True)
            wire["referenced_message"] = referenced if exists else None
        return wire

    def _body(self, message, is_readable):
        attachments = [self.attachment_wire(each) for each in message.attachments]
        return {
            "type": message.type,
            "flags": message.flags,
            "timestamp": stamp(made_at(message.id)),
            "edited_timestamp": stamp(self.clock.now()) if message.earlier else None,
            "mentions": [user.wire() for user in message.mentions],
            "mention_roles": [],
            "content": message.content if is_readable else "",
            "attachments": attachments if is_readable else [],
            "embeds": message.embeds if is_readable else [],
            "components": message.components if is_readable else [],
            "sticker_items": [{"id": "1", "name": n, "format_type": 1} for n in message.stickers],
            **({"poll": message.poll} if message.poll and is_readable else {}),
        }
