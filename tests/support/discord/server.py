"""The server itself: what a test arranges, the faults it injects, and what it finds afterwards."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from aiohttp import web

from tests.support.discord import openapi, rules
from tests.support.discord.gateway import GUILDS, Gateway
from tests.support.discord.interactions import Interactions
from tests.support.discord.people import Person
from tests.support.discord.rate_limits import RateLimits
from tests.support.discord.rest import Rest
from tests.support.discord.rules import Refusal
from tests.support.discord.world import EVERYTHING, Channel, Guild, Kind, May, Role, User, World

SEND = "POST /channels/{channel_id}/messages"
EDIT = "PATCH /channels/{channel_id}/messages/{message_id}"
HISTORY = "GET /channels/{channel_id}/messages"
START_THREAD = "POST /channels/{channel_id}/messages/{message_id}/threads"
SYNC = "PUT /applications/{application_id}/commands"
DOWNLOAD = "GET /attachments/{id}/{name}"


@dataclass
class Call:
    route: str
    path: dict
    query: dict
    body: dict | list | None = None
    files: list = field(default_factory=list, repr=False)
    status: int | None = None
    code: int | None = None


@dataclass
class Fault:
    route: str
    containing: str
    times: float
    instead: Callable | None = None
    """Answers in place of the route, which then does nothing."""
    loses_reply: bool = False
    met: asyncio.Event = field(default_factory=asyncio.Event)
    released: asyncio.Event | None = None

    def release(self):
        self.released.set()


def _json(body, status=200, headers=None):
    """discord.py reads JSON only under exactly this type, and a 429 only with `Via`."""
    headers = {"Content-Type": "application/json", "Via": "1.1 google", **(headers or {})}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


def _refused(refusal):
    body = {"code": refusal.code, "message": str(refusal)}
    return _json(body | ({"retry_after": 60} if refusal.status == 429 else {}), refusal.status)


def _unavailable():
    return web.Response(status=503, text="upstream connect error")


class LocalDiscord:
    """Inside `async with`. It begins with one server, `guild`, and its channel `general`."""

    def __init__(self):
        self.token = "local.discord.token-for-tests"
        self.message_content = True
        """The switch in the developer portal."""
        self.server_members = False
        """The other switch, which is off in a new application."""
        self.interactions_endpoint = None
        self.is_public = False
        self.is_down = False
        self.blocked_words = []
        self.commands = []

        self.calls: list[Call] = []
        self.pings, self.previews = [], []
        self.mistakes = []
        """Requests that no state of Discord would have made right."""

        self.world = World()
        self.bot, self.clock = self.world.bot, self.world.clock
        self.limits = RateLimits()
        self.gateway = Gateway(self)
        self.rest = Rest(self)
        self.interactions = Interactions(self)
        self._faults: list[Fault] = []
        self.guild = self.add_guild("Acme")
        self.general = self.add_channel("general")

    async def __aenter__(self):
        app = web.Application(client_max_size=4 * rules.MOST_REQUEST_BYTES)
        for (method, path), handle in (self.rest.routes | self.interactions.routes).items():
            app.router.add_route(method, "/api/v10" + path, partial(self._api, path, handle))
        app.router.add_get("/gateway", self._connect)
        app.router.add_get("/attachments/{id}/{name}", self._download)
        app.router.add_route("*", "/{anything:.*}", self._unknown)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        host = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.world.address = f"http://{host}"
        self.api_url, self.gateway_url = f"http://{host}/api/v10", f"ws://{host}/gateway"
        return self

    async def __aexit__(self, *_):
        await self.gateway.close()
        await self._runner.cleanup()

    @property
    def settings(self):
        return {
            "discord_token": self.token,
            "discord_api_url": self.api_url,
            "discord_gateway_url": self.gateway_url,
        }

    @property
    def application_flags(self):
        return self.server_members << 15 | self.message_content << 19

    # What a test arranges

    def add_guild(self, name, owner=None, permissions=EVERYTHING):
        """A server that has added the bot. By default the bot's own owner runs it."""
        owner = owner.user if owner else self.world.owner
        role = Role(self.clock.snowflake(), self.bot.name, int(permissions), self.bot)
        guild = Guild(self.clock.snowflake(), name, owner, role)
        guild.members = {owner: [], self.bot: [role]}
        self.world.guilds[guild.id] = guild
        self.gateway.dispatch("GUILD_CREATE", self.gateway.guild_wire(guild), GUILDS)
        return guild

    def add_channel(self, name, kind=Kind.TEXT, guild=None, **details):
        channel = Channel(self.clock.snowflake(), kind, name, guild or self.guild, **details)
        self.world.channels[channel.id] = channel
        self.gateway.dispatch("CHANNEL_CREATE", channel.wire(), GUILDS)
        return channel

    def add_role(self, name):
        role = Role(self.clock.snowflake(), name)
        self.guild.roles.append(role)
        created = {"guild_id": str(self.guild.id), "role": role.wire()}
        self.gateway.dispatch("GUILD_ROLE_CREATE", created, GUILDS)
        return role

    def add_person(self, name, *roles, is_member=True, bot=False):
        user = User(self.clock.snowflake(), name, bot)
        self.world.users[user.id] = user
        if is_member:
            self.guild.members[user] = list(roles)
        return Person(self, user)

    def deny(self, channel, permissions):
        channel.denied = permissions
        self.gateway.dispatch("CHANNEL_UPDATE", channel.wire(), GUILDS)

    def archive(self, thread, archived=True, *, locked=False):
        thread.archived, thread.locked = archived, locked
        self.gateway.dispatch("THREAD_UPDATE", thread.wire(), GUILDS)

    def publish(self, message):
        if message.channel.archived:
            self.archive(message.channel, False)
        message.channel.messages.append(message)
        self.gateway.dispatch_message(message)

    # Faults. Each waits for a request on its route whose body holds `containing`.

    def fail(self, route, *, containing="", times=1):
        """Answers 503, which discord.py does not retry."""
        return self._inject(Fault(route, containing, times, _unavailable))

    def refuse(self, route, code, *, containing="", times=1):
        return self._inject(Fault(route, containing, times, lambda: _refused(Refusal(code))))

    def throttle(self, route, seconds, *, containing="", times=1):
        body = {"message": "You are being rate limited.", "retry_after": seconds, "global": False}
        return self._inject(Fault(route, containing, times, lambda: _json(body, 429)))

    def lose_reply(self, route, *, containing=""):
        """Does what was asked, then drops the connection."""
        return self._inject(Fault(route, containing, 1, loses_reply=True))

    def hold_reply(self, route, *, containing=""):
        """Does what was asked, and answers only once the fault is released."""
        return self._inject(Fault(route, containing, 1, released=asyncio.Event()))

    def _inject(self, fault):
        self._faults.append(fault)
        return fault

    # What a test finds

    def can_see(self, channel):
        return May.VIEW_CHANNEL in channel.permissions

    def threads(self, channel=None):
        parent = channel or self.general
        return [each for each in self.world.channels.values() if each.parent is parent]

    def called(self, route):
        return [call for call in self.calls if call.route == route]

    async def until(self, find, seconds=30):
        """Waits until `find` returns something, and returns that."""
        try:
            async with asyncio.timeout(seconds):
                while not (found := find()):
                    await asyncio.sleep(0.01)
        except TimeoutError:
            raise AssertionError(f"It never happened. Discord has:\n{self.transcript()}") from None
        return found

    async def sees(self, text, where=None, times=1):
        """Waits for the bot to have said that so many times, and returns the last such message."""

        def said():
            channels = [where] if where else self.world.channels.values()
            ours = (m for each in channels for m in each.messages if m.author is self.bot)
            found = [m for m in ours if text in m.content or text in (*m.buttons, *m.files)]
            return len(found) >= times and max(found, key=lambda message: message.id)

        return await self.until(said)

    def transcript(self):
        lines = [
            f"#{channel.name} {m.author.name}: {m.content[:300]!r} {m.buttons} {list(m.files)}"
            for channel in self.world.channels.values()
            for m in channel.messages
        ]
        told = [f"privately: {each.told!r}" for each in self.interactions.all.values() if each.told]
        refused = [f"{call.route}: {call.status} {call.code}" for call in self.calls if call.code]
        return "\n".join(lines + told + refused[-20:] + self.mistakes)

    # The wire

    async def _connect(self, request):
        return _unavailable() if self.is_down else await self.gateway.handle(request)

    async def _unknown(self, request):
        self.mistakes.append(f"No such route: {request.method} {request.path}")
        return _json({"code": 0, "message": "404: Not Found"}, 404)

    async def _download(self, request):
        call = Call(DOWNLOAD, dict(request.match_info), dict(request.query))
        if "Authorization" in request.headers:
            self.mistakes.append("The token was sent to the file server.")

        def answer():
            expiry, id = call.query.get("ex", "0"), int(call.path["id"])
            is_signed = call.query.get("hm") == self.world.signature(id, expiry)
            if not is_signed or int(expiry, 16) < self.clock.now():
                return web.Response(status=404, text="This content is no longer available.")
            return web.Response(body=self.world.attachments[id].data)

        return await self._through_faults(request, call, answer)

    async def _api(self, path, handle, request):
        call = Call(f"{request.method} {path}", dict(request.match_info), dict(request.query))
        if request.content_type == "multipart/form-data":
            form = await request.post()
            call.body = json.loads(form["payload_json"])
            uploads = [each for name, each in form.items() if name.startswith("files[")]
            call.files = [(each.filename, each.file.read()) for each in uploads]
        elif request.can_read_body:
            call.body = await request.json()
        answer = partial(self._answer, request, path, handle, call)
        return await self._through_faults(request, call, answer)

    async def _through_faults(self, request, call, answer):
        self.calls.append(call)
        if self.is_down:
            return _unavailable()
        text = json.dumps(call.body, ensure_ascii=False)
        due = (
            f for f in self._faults if f.times and f.route == call.route and f.containing in text
        )
        fault = next(due, None) or Fault(call.route, "", 1)
        fault.times -= 1
        response = (fault.instead or answer)()
        call.status = response.status
        fault.met.set()
        if fault.released:
            await fault.released.wait()
        if fault.loses_reply:
            request.transport.abort()
        return response

    def _answer(self, request, path, handle, call):
        headers = {}
        try:
            if not path.startswith(("/interactions", "/webhooks")):
                if request.headers.get("Authorization") != f"Bot {self.token}":
                    raise Refusal(0)
                headers, too_many = self.limits.take(call.route, call.path.get("channel_id"))
                if too_many:
                    return _json(too_many, 429, headers)
            if call.body is not None:
                objection = openapi.objection(request.method, path, call.body)
                rules.require(not objection, f"the OpenAPI file says {objection}")
            result = handle(call)
        except Refusal as refusal:
            call.code = refusal.code
            if refusal.code in rules.MALFORMED:
                self.mistakes.append(f"{call.route}: {refusal}")
            response = _refused(refusal)
        else:
            response = web.Response(status=204) if result is None else _json(result)
        response.headers.update(headers)
        return response
