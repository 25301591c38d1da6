"""What a person can do in Discord's client, and no more than that."""

import re

from tests.support.discord import rules
from tests.support.discord.gateway import GUILDS
from tests.support.discord.interactions import AUTOCOMPLETE, CLICK, COMMAND, FORM
from tests.support.discord.world import Channel, Kind, Message

_ATTACHMENT_OPTION = 11
_MENU, _TEXT_INPUT, _LABEL, _UPLOAD = 3, 4, 18, 19


class Person:
    def __init__(self, discord, user):
        self._discord, self._world = discord, discord.world
        self.user, self.id, self.name, self.mention = user, user.id, user.name, user.mention

    @property
    def direct(self):
        """This person's direct conversation with the bot."""
        return self._world.direct_with(self.user)

    def say(self, channel, text="", *, files=None, reply_to=None, ping=True, id=None, **details):
        """A text of over 2,000 characters goes as message.txt, as a long paste does."""
        assert channel.kind is not Kind.FORUM and not channel.locked
        files = dict(files or {})
        if rules.units(text) > 2000:
            files["message.txt"], text = text.encode(), ""
        named = [self._world.users.get(int(id)) for id in re.findall(r"<@!?(\d+)>", text)]
        replied_to = [reply_to.author] if reply_to and ping else []
        message = Message(
            id or self._world.clock.snowflake(),
            channel,
            self.user,
            text,
            attachments=[self._attach(name, data) for name, data in files.items()],
            mentions=list(dict.fromkeys(user for user in named + replied_to if user)),
            reply_to=reply_to,
            **{"type": 19 if reply_to else 0, **details},
        )
        self._discord.publish(message)
        return message

    def _attach(self, name, data):
        """A number stands for a file of that many bytes."""
        if isinstance(data, int):
            return self._world.attach(name, b"", size=data)
        attachment = self._world.attach(name, data)
        attachment.is_voice = name == "voice-message.ogg"
        return attachment

    def start_thread(self, message, name="A thread"):
        return self._open(message.channel, message.id, name)

    def post(self, forum, title, text, **details):
        thread = self._open(forum, self._world.clock.snowflake(), title)
        self.say(thread, text, id=thread.id, **details)
        return thread

    def _open(self, parent, id, name):
        thread = Channel(id, Kind.THREAD, name, parent.guild, parent, self.user)
        self._world.channels[id] = thread
        wire = {**thread.wire(), "newly_created": True}
        self._discord.gateway.dispatch("THREAD_CREATE", wire, GUILDS)
        return thread

    def command(self, channel, name, **options):
        """A file is given as a pair of its name and its bytes."""
        return self._begin(COMMAND, channel, self._command_data(name, options))

    def autocomplete(self, channel, name, **typed):
        data = self._command_data(name, typed, is_complete=False)
        data["options"][-1]["focused"] = True
        return self._begin(AUTOCOMPLETE, channel, data)

    def message_command(self, name, message):
        target = self._world.message_wire(message, with_content=True)
        data = {
            **self._command_data(name, {}),
            "target_id": str(message.id),
            "resolved": {"messages": {str(message.id): target}},
        }
        return self._begin(COMMAND, message.channel, data)

    def _command_data(self, name, options, is_complete=True):
        [command] = [each for each in self._discord.commands if each["name"] == name]
        declared = {option["name"]: option for option in command.get("options") or []}
        required = {name for name, option in declared.items() if option.get("required")}
        assert not is_complete or required <= set(options)
        given, attachments = [], {}
        for option, value in options.items():
            if declared[option]["type"] == _ATTACHMENT_OPTION:
                value = self._resolve(attachments, *value)
            elif isinstance(value, str):
                assert len(value) <= (declared[option].get("max_length") or 6000)
            given.append({"name": option, "type": declared[option]["type"], "value": value})
        identity = {"id": command["id"], "name": name, "type": command.get("type", 1)}
        return {**identity, "options": given, "resolved": {"attachments": attachments}}

    def _resolve(self, attachments, name, data):
        wire = self._world.attachment_wire(self._attach(name, data))
        attachments[wire["id"]] = wire
        return wire["id"]

    def click(self, message, label, controls=None):
        """Presses a button or picks from a menu. `controls` are those of a stale screen."""
        for control in controls or message.controls:
            data = {"custom_id": control["custom_id"], "component_type": control["type"]}
            values = [o["value"] for o in control.get("options", []) if o["label"] == label]
            if values or control.get("label") == label:
                data |= {"values": values} if values else {}
                return self._begin(CLICK, message.channel, data, message)
        raise AssertionError(f"There is no {label!r} on {message}.")

    def submit(self, opened, *values, **by_label):
        """Fills in a form, in order or by label. What is left out keeps its value."""
        parts, attachments = [], {}
        inputs = list(rules.inputs_of(opened.modal))
        given = dict(zip((label for label, _ in inputs), values, strict=False)) | by_label
        assert set(given) <= {label for label, _ in inputs}
        for label, control in inputs:
            answer = {"type": control["type"], "custom_id": control["custom_id"]}
            if control["type"] == _TEXT_INPUT:
                answer["value"] = given.get(label, control.get("value") or "")
                assert answer["value"] or not control.get("required", True)
                assert len(answer["value"]) <= (control.get("max_length") or 4000)
            elif control["type"] == _MENU:
                answer["values"] = [
                    option["value"]
                    for option in control["options"]
                    if (option["label"] == given[label] if label in given else option["default"])
                ]
            elif control["type"] == _UPLOAD:
                files = given.get(label, {}).items()
                answer["values"] = [self._resolve(attachments, *file) for file in files]
            parts.append({"type": _LABEL, "component": answer})
        data = {
            "custom_id": opened.modal["custom_id"],
            "components": parts,
            "resolved": {"attachments": attachments},
        }
        return self._begin(FORM, opened.channel, data, opened.message)

    def _begin(self, type, channel, data, message=None):
        return self._discord.interactions.begin(type, self.user, channel, data, message)
