"""Commands, clicks and forms: one first response within 3 s, then a token good for 15 min."""

import secrets
from dataclasses import dataclass, field

from tests.support.discord import rules
from tests.support.discord.rules import Refusal
from tests.support.discord.world import EPHEMERAL, LOADING, Channel, Message, User, made_at

COMMAND, CLICK, AUTOCOMPLETE, FORM = 2, 3, 4, 5
TOKEN_SECONDS = 15 * 60

_MESSAGE, _THINKING, _NOTED, _UPDATE, _CHOICES, _MODAL = 4, 5, 6, 7, 8, 9
_ALLOWED = {
    COMMAND: {_MESSAGE, _THINKING, _MODAL},
    CLICK: {_MESSAGE, _THINKING, _NOTED, _UPDATE, _MODAL},
    AUTOCOMPLETE: {_CHOICES},
    FORM: {_MESSAGE, _THINKING, _NOTED, _UPDATE},
}


@dataclass(eq=False)
class Interaction:
    id: int
    type: int
    user: User
    channel: Channel = field(repr=False)
    data: dict = field(repr=False)
    message: Message | None = field(default=None, repr=False)
    token: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    is_answered: bool = False
    original: Message | None = None
    replies: list[Message] = field(default_factory=list)
    modal: dict | None = None
    choices: list | None = None

    @property
    def told(self):
        """What only this person was shown."""
        return "\n".join(each.content for each in self.replies if each.only_for)

    @property
    def is_thinking(self):
        return any(each.flags & LOADING for each in self.replies)


class Interactions:
    def __init__(self, discord):
        self._discord, self._world = discord, discord.world
        self.all: dict[str, Interaction] = {}
        self.first_response_seconds = 3
        hook = "/webhooks/{webhook_id}/{webhook_token}"
        self.routes = {
            ("POST", "/interactions/{interaction_id}/{interaction_token}/callback"): self._respond,
            ("POST", hook): self._follow_up,
            ("PATCH", hook + "/messages/@original"): self._edit_original,
        }

    def begin(self, type, user, channel, data, message=None):
        interaction = Interaction(self._world.clock.snowflake(), type, user, channel, data, message)
        self.all[interaction.token] = interaction
        self.deliver(interaction)
        return interaction

    def deliver(self, interaction):
        if self._discord.interactions_endpoint:
            return
        user, channel, guild = interaction.user, interaction.channel, interaction.channel.guild
        wire = {
            "id": str(interaction.id),
            "application_id": str(self._world.bot.id),
            "type": interaction.type,
            "token": interaction.token,
            "version": 1,
            "data": interaction.data,
            "channel": channel.wire(),
            "channel_id": str(channel.id),
            "app_permissions": str(int(channel.permissions)),
            "attachment_size_limit": rules.MOST_FILE_BYTES,
            "context": 0 if guild else 1,
        }
        if guild:
            member = {**guild.member_wire(user), "user": user.wire(), "permissions": "0"}
            wire |= {"guild_id": str(guild.id), "member": member}
        else:
            wire["user"] = user.wire()
        if interaction.message:
            wire["message"] = self._wire(interaction.message)
        self._discord.gateway.dispatch("INTERACTION_CREATE", wire)

    def _wire(self, message):
        return self._world.message_wire(message, with_content=True)

    def _age(self, interaction):
        return self._world.clock.now() - made_at(interaction.id)

    def _respond(self, call):
        interaction = self.all.get(call.path["interaction_token"])
        if interaction and interaction.is_answered:
            raise Refusal(40060)
        if interaction is None or self._age(interaction) > self.first_response_seconds:
            raise Refusal(10062)
        type, data = call.body["type"], call.body.get("data") or {}
        rules.require(type in _ALLOWED[interaction.type], f"a response of type {type} is not due")
        if type in (_NOTED, _UPDATE):
            rules.require(interaction.message, "there is no message to update")
            interaction.original = interaction.message
        if type == _MESSAGE:
            interaction.original = self._reply(interaction, data, call.files)
        elif type == _THINKING:
            thinking = {"content": "…", "flags": data.get("flags", 0) & EPHEMERAL | LOADING}
            interaction.original = self._reply(interaction, thinking, [])
        elif type == _UPDATE:
            self._discord.rest.write(interaction.message, data, call.files)
        elif type == _CHOICES:
            rules.check_choices(data["choices"])
            interaction.choices = data["choices"]
        elif type == _MODAL:
            rules.check_modal(data)
            interaction.modal = data
        interaction.is_answered = True
        answer = {"interaction": {"id": str(interaction.id), "type": interaction.type}}
        if type in (_MESSAGE, _THINKING, _UPDATE):
            answer["interaction"]["response_message_id"] = str(interaction.original.id)
            answer["resource"] = {"type": type, "message": self._wire(interaction.original)}
        return answer

    def _reply(self, interaction, body, files):
        bot = self._world.bot
        message = Message(self._world.clock.snowflake(), interaction.channel, bot, type=20)
        message.webhook_id = bot.id
        self._discord.rest.write(message, body, files)
        interaction.replies.append(message)
        if message.flags & EPHEMERAL:
            message.only_for = interaction.user
        else:
            self._discord.publish(message)
        return message

    def _answered(self, call):
        interaction = self.all.get(call.path["webhook_token"])
        if interaction is None or not interaction.is_answered:
            raise Refusal(10015)
        if self._age(interaction) > TOKEN_SECONDS:
            raise Refusal(50027)
        return interaction

    def _original(self, call):
        if (original := self._answered(call).original) is None:
            raise Refusal(10008)
        return original

    def _follow_up(self, call):
        interaction = self._answered(call)
        rules.require(not interaction.is_thinking, "completing a defer this way is deprecated")
        return self._wire(self._reply(interaction, call.body, call.files))

    def _edit_original(self, call):
        original = self._original(call)
        if original.channel.archived and not original.only_for:
            raise Refusal(50083)
        self._discord.rest.write(original, call.body, call.files)
        original.flags &= ~LOADING
        return self._wire(original)
