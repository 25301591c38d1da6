"""The local Slack, in the contract suite's terms."""

import asyncio
import copy

import aiohttp

from tests.bots.driver import Seen
from tests.support.slack import LocalSlack, rules
from tests.support.slack.people import BOT, on_the_wire
from tests.support.slack.workspace import BOT as BOT_ID
from tests.support.slack.workspace import BOT_USER
from threadcrew import Settings
from threadcrew_bots.slack import platform
from threadcrew_bots.slack.manifest import manifest

MINUTE = 3.0
DEADLINE = 20.0
"""Slack's is 3 s, which a busy test machine can miss through no fault of the bot's."""
_FAULTS = {"fail": "503", "throttle": "429", "refuse": "message_limit_exceeded"}


class User:
    def __init__(self, driver, name, **details):
        self._driver, self.member = driver, driver.slack.member(name, **details)
        self.id, self.mention = f"slack:{self.member.user}", self.member.mention
        self._refusals, self._modal = [], None

    @property
    def told(self):
        return self.member.told + self._refusals

    @property
    def given(self):
        workspace = self._driver.slack.workspace
        messages = workspace.direct_with(self.member.user).messages
        return {
            f["name"]: workspace.contents[f["id"]] for m in messages for f in m.get("files", ())
        }

    async def command(self, text, *, team=None, channel=None):
        self._driver.askers.add(self.mention)
        typed = on_the_wire(f"{team}: {text}" if team else text)
        return await self.member.command(self._driver.room(channel), typed)

    async def ask(self, text, **where):
        return await self._write(f"{BOT} {on_the_wire(text)}", **where)

    async def say(self, text, *, to=None, **where):
        return await self._write(f"{to.mention if to else ''} {on_the_wire(text)}".strip(), **where)

    async def _write(self, text, *, files=None, thread=None, channel=None):
        room, root = thread or (self._driver.room(channel), None)
        message = await self.member.say(room, text, root, files)
        self._driver.latest = room, message
        return room, root or message["ts"]

    async def click(self, message, label):
        if modal := await self.member.click(*message.raw, label):
            self._modal = modal
            return [each.get("initial_value", "") for each in modal.inputs.values()]
        return None

    async def submit(self, *typed):
        boxes = dict(zip(self._modal.inputs, typed, strict=True))
        self._refusals += await self.member.submit(self._modal, **boxes)


class Driver:
    name = "slack"
    limit = 4000

    def __init__(self, transport):
        self._transport = transport
        self.needs_web = transport == "http"
        self.askers = set()

    async def __aenter__(self):
        installed = manifest(Settings(), "Threadcrew", None)
        self.slack = await LocalSlack(installed, minute=MINUTE, deadline=DEADLINE).__aenter__()
        self._workspace = self.slack.workspace
        self.settings = self.slack.settings(self._transport)
        self.channel = self.add_channel()
        self.ada, self.bob = User(self, "Ada"), User(self, "Bob")
        return self

    async def __aexit__(self, *_):
        await self.slack.__aexit__()

    @property
    def throttled(self):
        return self.slack.throttled.total()

    @property
    def calls(self):
        return self.slack.calls.total()

    @property
    def mischief(self):
        pings = [ping for ping in self._workspace.pings if ping not in self.askers]
        return pings + self._workspace.previews + self.slack.objections

    def hurry(self, monkeypatch):
        monkeypatch.setattr(platform, "MINUTE", MINUTE)

    async def connected(self, replicas):
        if self._transport == "http":
            self.slack.delivery.request_urls = [f"{url}/slack/events" for url in replicas]
        async with asyncio.timeout(60):
            for url in replicas:
                while await self.state(url) not in ("connected", "listening"):
                    await asyncio.sleep(0.02)
            while self._transport == "socket" and len(self.slack.delivery.sockets) > len(replicas):
                await asyncio.sleep(0.02)

    async def state(self, url):
        if not isinstance(url, str):
            return url.states.get("slack", str)()
        async with aiohttp.request("GET", f"{url}/healthz") as answer:
            return (await answer.json()).get("slack")

    def add_channel(self):
        return f"slack:{self._workspace.add_channel().id}"

    def room(self, channel=None):
        return self._workspace.channels[(channel or self.channel).removeprefix("slack:")]

    def threads(self):
        rooms = self._workspace.channels
        roots = {
            (message["thread_ts"], id)
            for id, room in rooms.items()
            for message in filter(_is_ours, room.messages)
            if "thread_ts" in message
        }
        return [(rooms[id], root) for root, id in sorted(roots)]

    def seen(self, thread=None):
        room, root = thread or (self.room(), None)
        ours = filter(_is_ours, room.messages)
        return [self._as_seen(room, each) for each in ours if each.get("thread_ts") == root]

    def _as_seen(self, room, message):
        blocks = message.get("blocks", [])
        buttons = [part["text"]["text"] for part in rules.parts(blocks) if part["type"] == "button"]
        files = {f["name"]: self._workspace.contents[f["id"]] for f in message.get("files", ())}
        raw = room, copy.copy(message)
        return Seen(rules.as_read(blocks), message.get("username"), tuple(buttons), files, raw)

    async def deliver_again(self):
        await self.slack.announce(*self.latest, retry=1)

    def fault(self, how, containing):
        return self.slack.fault("chat.postMessage", _FAULTS.get(how, how), containing).struck.is_set

    def set_outage(self, is_down):
        self.slack.is_down = is_down

    def refuse_uploads(self):
        self._workspace.takes_uploads = False

    def close_channel(self):
        self.room().is_archived = True

    def delete(self, message):
        room, seen = message.raw
        room.messages[:] = [each for each in room.messages if each["ts"] != seen["ts"]]


def _is_ours(message):
    return message.get("bot_id") == BOT_ID or message.get("user") == BOT_USER
