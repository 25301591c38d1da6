"""The REST routes that a bot's token opens. Paths are spelled as in the OpenAPI file."""

from dataclasses import replace

from tests.support.discord import rules
from tests.support.discord.gateway import GUILDS
from tests.support.discord.rules import Refusal
from tests.support.discord.world import Channel, Kind, May, Message, made_at, stamp

NONCE_SECONDS = 180
MOST_COMMANDS_A_DAY = 200


class Rest:
    def __init__(self, discord):
        self._discord, self._world = discord, discord.world
        self._commands_made = 0
        channel, commands = "/channels/{channel_id}", "/applications/{application_id}/commands"
        message = channel + "/messages/{message_id}"
        self.routes = {
            ("GET", "/users/@me"): lambda call: self._world.bot.wire(),
            ("GET", "/users/@me/guilds"): self._guilds,
            ("POST", "/users/@me/channels"): self._open_direct,
            ("GET", "/gateway/bot"): self._gateway,
            ("GET", "/oauth2/applications/@me"): self._application,
            ("GET", "/guilds/{guild_id}"): lambda call: self._guild(call).wire(),
            ("GET", "/guilds/{guild_id}/members"): self._members,
            ("GET", "/guilds/{guild_id}/members/{user_id}"): self._member,
            ("GET", commands): lambda call: discord.commands,
            ("PUT", commands): self._overwrite_commands,
            ("GET", channel): lambda call: self._channel(call).wire(),
            ("PATCH", channel): self._change_thread,
            ("GET", channel + "/messages"): self._history,
            ("POST", channel + "/messages"): self._send,
            ("POST", channel + "/threads"): self._start_post,
            ("PUT", channel + "/thread-members/{user_id}"): self._add_member,
            ("GET", channel + "/thread-members/{user_id}"): self._thread_member,
            ("GET", message): self._fetch,
            ("PATCH", message): self._edit,
            ("DELETE", message): self._delete,
            ("POST", message + "/threads"): self._start_thread,
        }

    def _application(self, call):
        return {
            "id": str(self._world.bot.id),
            "name": self._world.bot.name,
            "description": "",
            "icon": None,
            "verify_key": "0" * 64,
            "owner": self._world.owner.wire(),
            "team": None,
            "bot_public": self._discord.is_public,
            "bot_require_code_grant": False,
            "flags": self._discord.application_flags,
            "interactions_endpoint_url": self._discord.interactions_endpoint,
        }

    def _gateway(self, call):
        gateway = self._discord.gateway
        left = gateway.logins_a_day - len(gateway.identifies)
        logins = {"total": 1000, "remaining": left, "reset_after": 3_600_000, "max_concurrency": 1}
        return {"url": self._discord.gateway_url, "shards": 1, "session_start_limit": logins}

    def _open_direct(self, call):
        return self._world.direct_with(self._world.users[int(call.body["recipient_id"])]).wire()

    def _add_member(self, call):
        thread = self._channel(call, May.SEND_IN_THREADS)
        if thread.archived:
            raise Refusal(50083)
        thread.members.append(self._world.users[int(call.path["user_id"])])

    def _thread_member(self, call):
        thread, id = self._channel(call), call.path["user_id"]
        if self._world.users.get(int(id)) not in thread.members:
            raise Refusal(10007)
        return {"id": str(thread.id), "user_id": id, "join_timestamp": stamp(0), "flags": 0}

    def _members(self, call):
        guild, limit = self._guild(call), int(call.query.get("limit", 1))
        rules.require(1 <= limit <= 1000, "limit must be 1 to 1000")
        if not self._discord.server_members:
            raise Refusal(50001)
        users = sorted(guild.members, key=lambda user: user.id)
        later = [user for user in users if user.id > int(call.query.get("after", 0))]
        return [{**guild.member_wire(user), "user": user.wire()} for user in later[:limit]]

    def _guilds(self, call):
        return [
            {"id": str(each.id), "name": each.name, "permissions": str(each.bot_role.permissions)}
            for each in self._world.guilds.values()
            if each.id > int(call.query.get("after", 0))
        ]

    def _guild(self, call):
        if (guild := self._world.guilds.get(int(call.path["guild_id"]))) is None:
            raise Refusal(10004)
        return guild

    def _member(self, call):
        guild, user = self._guild(call), self._world.users.get(int(call.path["user_id"]))
        if user not in guild.members:
            raise Refusal(10007)
        return {**guild.member_wire(user), "user": user.wire()}

    def _overwrite_commands(self, call):
        for command in call.body:
            rules.check_command(command)
        known = {each["name"]: each["id"] for each in self._discord.commands}
        self._commands_made += sum(command["name"] not in known for command in call.body)
        if self._commands_made > MOST_COMMANDS_A_DAY:
            raise Refusal(30034)
        self._discord.commands = [
            {
                "description": "",
                **command,
                "id": known.get(command["name"]) or str(self._world.clock.snowflake()),
                "application_id": str(self._world.bot.id),
            }
            for command in call.body
        ]
        return self._discord.commands

    def _channel(self, call, *needed):
        if (channel := self._world.channels.get(int(call.path["channel_id"]))) is None:
            raise Refusal(10003)
        if not self._discord.can_see(channel):
            raise Refusal(50001)
        if any(each not in channel.permissions for each in needed):
            raise Refusal(50013)
        return channel

    def _message(self, call):
        id = int(call.path["message_id"])
        for message in self._channel(call).messages:
            if message.id == id:
                return message
        raise Refusal(10008)

    def _wire(self, message):
        return self._world.message_wire(message, with_content=self._discord.message_content)

    def _fetch(self, call):
        if May.READ_HISTORY not in self._channel(call).permissions:
            raise Refusal(50001)
        return self._wire(self._message(call))

    def _history(self, call):
        channel, limit = self._channel(call), int(call.query.get("limit", 50))
        rules.require(1 <= limit <= 100, "limit must be 1 to 100")
        if May.READ_HISTORY not in channel.permissions:
            return []
        if "after" in call.query:
            found = [m for m in channel.messages if m.id > int(call.query["after"])][:limit]
        else:
            before = int(call.query.get("before", 2**64))
            found = [m for m in channel.messages if m.id < before][-limit:]
        return [self._wire(message) for message in reversed(found)]

    def _send(self, call):
        channel = self._channel(call)
        if channel.kind is Kind.FORUM:
            raise Refusal(40058)
        if channel.kind is Kind.DIRECT and not channel.owner.takes_direct_messages:
            raise Refusal(50007)
        self._channel(call, May.SEND_IN_THREADS if channel.parent else May.SEND_MESSAGES)
        if channel.locked:
            raise Refusal(160005)
        message = self._repeated(call.body) or self._create(channel, call.body, call.files)
        return self._wire(message) | ({"nonce": message.nonce} if message.nonce else {})

    def _repeated(self, body):
        if not body.get("enforce_nonce"):
            return None
        since = self._world.clock.now() - NONCE_SECONDS
        everywhere = (m for each in self._world.channels.values() for m in each.messages)
        same = (m for m in everywhere if m.nonce == body["nonce"] and made_at(m.id) > since)
        return next(same, None)

    def _create(self, channel, body, files, id=None):
        if files and May.ATTACH_FILES not in channel.permissions:
            raise Refusal(50013)
        message = Message(id or self._world.clock.snowflake(), channel, self._world.bot)
        message.nonce = body.get("nonce")
        if reference := body.get("message_reference"):
            if May.READ_HISTORY not in channel.permissions:
                raise Refusal(160002)
            found = (m for m in channel.messages if m.id == int(reference["message_id"]))
            message.reply_to = next(found, None)
            may_be_gone = reference.get("fail_if_not_exists") is False
            rules.require(message.reply_to or may_be_gone, "message_reference: Unknown message")
            message.type = 19 if message.reply_to else 0
        self.write(message, body, files)
        self._discord.publish(message)
        return message

    def write(self, message, body, files):
        """Gives a new or an old message what a body says, and notes what that would set off."""
        rules.check_message(body, files)
        content = body.get("content", message.content) or ""
        if any(word in content for word in self._discord.blocked_words):
            raise Refusal(200000)
        kept = message.attachments
        if "attachments" in body:
            kept = [a for a in kept if a.id in [int(each["id"]) for each in body["attachments"]]]
        changes = {
            "content": content.strip(),
            "attachments": kept + [self._world.attach(name, data) for name, data in files],
            **{part: body[part] or [] for part in ("components", "embeds") if part in body},
            **({"flags": body["flags"]} if body.get("flags") is not None else {}),
        }
        rules.check_not_empty(replace(message, **changes))
        is_new = message not in message.channel.messages
        if not is_new:
            message.earlier.append(message.content)
        vars(message).update(changes)
        if "content" in body:
            self._discord.pings += rules.pings(body, content, is_new and bool(message.reply_to))
        self._discord.previews += rules.previews(message)

    def _own_message(self, call):
        message = self._message(call)
        if message.channel.archived:
            raise Refusal(50083)
        if message.channel.locked:
            raise Refusal(160005)
        if message.author is not self._world.bot:
            raise Refusal(50005)
        return message

    def _edit(self, call):
        message = self._own_message(call)
        if call.files and May.ATTACH_FILES not in message.channel.permissions:
            raise Refusal(50013)
        self.write(message, call.body, call.files)
        self._discord.gateway.dispatch_message(message, "MESSAGE_UPDATE")
        return self._wire(message)

    def _delete(self, call):
        message = self._own_message(call)
        message.channel.messages.remove(message)

    def _change_thread(self, call):
        thread = self._channel(call, May.SEND_IN_THREADS)
        if thread.kind is not Kind.THREAD or set(call.body) != {"archived"}:
            raise Refusal(50013)
        if thread.locked:
            raise Refusal(160005)
        self._discord.archive(thread, call.body["archived"])
        return thread.wire()

    def _start_thread(self, call):
        channel, message = self._channel(call, May.CREATE_THREADS), self._message(call)
        if channel.kind is not Kind.TEXT:
            raise Refusal(50024)
        if message.id in self._world.channels:
            raise Refusal(160004)
        return self._open(self._thread(channel, message.id, call.body["name"])).wire()

    def _start_post(self, call):
        forum = self._channel(call, May.SEND_MESSAGES)
        if forum.kind is not Kind.FORUM:
            raise Refusal(50024)
        if forum.requires_tag and not call.body.get("applied_tags"):
            raise Refusal(40067)
        rules.check_message(call.body["message"], call.files)
        post = self._open(self._thread(forum, self._world.clock.snowflake(), call.body["name"]))
        first = self._create(post, call.body["message"], call.files, post.id)
        return {**post.wire(), "message": self._wire(first)}

    def _thread(self, parent, id, name):
        guild = parent.guild
        here = [each for each in self._world.channels.values() if each.guild is guild]
        if (
            sum(bool(each.parent) and not each.archived for each in here)
            >= guild.most_active_threads
        ):
            raise Refusal(160006)
        return Channel(id, Kind.THREAD, rules.thread_name(name), guild, parent, self._world.bot)

    def _open(self, thread):
        self._world.channels[thread.id] = thread
        wire = {**thread.wire(), "newly_created": True}
        self._discord.gateway.dispatch("THREAD_CREATE", wire, GUILDS)
        return thread
