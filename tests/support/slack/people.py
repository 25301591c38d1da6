"""What a person does in Slack, as the payloads that the app then gets."""

import time
from dataclasses import dataclass

from tests.support.slack import rules
from tests.support.slack.workspace import BOT_USER, TEAM

BOT = f"<@{BOT_USER}>"


def on_the_wire(text):
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


@dataclass
class Modal:
    view: dict

    @property
    def inputs(self):
        return {block["block_id"]: block["element"] for block in self.view["blocks"]}


class Member:
    def __init__(self, slack, name, **details):
        self._slack, self._workspace = slack, slack.workspace
        self.user = self._workspace.add_user(name, **details)
        self.mention = f"<@{self.user}>"

    @property
    def told(self):
        return [text for user, text in self._workspace.private if user == self.user]

    async def say(self, channel, text, thread=None, files=None, **fields):
        """`text` is as on the wire."""
        if files:
            attached = [self._workspace.add_file(name, data) for name, data in files.items()]
            fields = {"subtype": "file_share", "files": attached, **fields}
        message = self._workspace.add_message(channel, thread, user=self.user, text=text, **fields)
        await self._slack.announce(channel, message)
        return message

    async def command(self, channel, text):
        trigger = self._trigger()
        payload = {"command": "/crew", "text": text, "team_id": TEAM, "user_id": self.user}
        payload |= {"channel_id": channel.id, "trigger_id": trigger}
        ack = await self._slack.delivery.send("slash_commands", payload | self._response_url())
        if ack.get("text"):
            self._workspace.show_privately(self.user, ack)
        return self._modal(trigger)

    async def shortcut(self, channel, message):
        return await self._interact(
            "message_action", channel, callback_id="ask_about_message", message=message
        )

    async def click(self, channel, message, label):
        [button] = [
            part
            for part in rules.parts(message["blocks"])
            if part["type"] == "button" and part["text"]["text"] == label
        ]
        return await self._interact(
            "block_actions", channel, actions=[button | {"block_id": "b"}], message=message
        )

    async def submit(self, modal, **typed):
        """Returns the errors that the modal then shows. Slack trims what is typed."""
        values = {}
        for name, element in modal.inputs.items():
            if element["type"] == "file_input":
                files = typed.get(name, {}).items()
                state = {"files": [self._workspace.add_file(*file) for file in files]}
            elif element["type"] == "static_select":
                chosen = typed.get(name, element["initial_option"]["value"])
                [option] = [each for each in element["options"] if each["value"] == chosen]
                state = {"selected_option": option}
            else:
                state = {"value": typed.get(name, element.get("initial_value", "")).strip() or None}
            values[name] = {element["action_id"]: {"type": element["type"], **state}}
        view = modal.view | {"state": {"values": values}}
        ack = await self._slack.delivery.send(
            "interactive", {"type": "view_submission", "view": view, **self._who()}
        )
        assert ack.get("errors", {}).keys() <= values.keys()
        return list(ack.get("errors", {}).values())

    async def _interact(self, type, channel, **fields):
        trigger = self._trigger()
        payload = {"type": type, "trigger_id": trigger, "channel": {"id": channel.id}, **fields}
        await self._slack.delivery.send("interactive", payload | self._who() | self._response_url())
        return self._modal(trigger)

    def _who(self):
        return {"user": {"id": self.user}, "team": {"id": TEAM}}

    def _trigger(self):
        self._workspace.triggers[trigger := self._workspace.id("trigger")] = time.monotonic()
        return trigger

    def _response_url(self):
        return {"response_url": f"{self._slack.url}/respond/{self.user}/{self._workspace.id('r')}"}

    def _modal(self, trigger):
        view = self._workspace.views.get(trigger)
        return view and Modal(view)
