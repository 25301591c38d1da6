"""The gateway: sessions, intents, resuming and close codes."""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from tests.support.discord.world import Kind

GUILDS, GUILD_MESSAGES, DIRECT_MESSAGES, MESSAGE_CONTENT = 1, 1 << 9, 1 << 12, 1 << 15
_MEMBERS_AND_PRESENCES = 1 << 1 | 1 << 8


@dataclass(eq=False)
class Session:
    intents: int
    outbox: asyncio.Queue | None
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    sent: list = field(default_factory=list)

    def send(self, event, data):
        self.sent.append({"op": 0, "t": event, "s": len(self.sent) + 1, "d": data})
        if self.outbox:
            self.outbox.put_nowait(self.sent[-1])


class Gateway:
    def __init__(self, discord):
        self._discord, self._world = discord, discord.world
        self._sockets = set()
        self.sessions = []
        self.identifies = []
        """The intents asked for each time, whether or not they were granted."""
        self.logins_a_day = 1000
        self.resumes = 0
        self.closes_with = None
        """A code with which to answer each attempt to identify."""

    @property
    def connected(self):
        return [session for session in self.sessions if session.outbox]

    def dispatch(self, event, data, intent=0):
        for session in self.sessions:
            if session.intents & intent == intent:
                session.send(event, data)

    def dispatch_message(self, message, event="MESSAGE_CREATE"):
        guild = message.channel.guild
        for session in self.sessions:
            wanted = session.intents & (GUILD_MESSAGES if guild else DIRECT_MESSAGES)
            if not wanted or not self._discord.can_see(message.channel):
                continue
            with_content = bool(session.intents & MESSAGE_CONTENT)
            wire = self._world.message_wire(message, with_content=with_content)
            if guild:
                wire["guild_id"] = str(guild.id)
            if guild and message.author in guild.members:
                wire["member"] = guild.member_wire(message.author)
            session.send(event, wire | ({"nonce": message.nonce} if message.nonce else {}))

    def guild_wire(self, guild):
        here = [each for each in self._world.channels.values() if each.guild is guild]
        threads = [each for each in here if each.kind is Kind.THREAD]
        bot = self._world.bot
        return {
            **guild.wire(),
            "member_count": len(guild.members),
            "members": [{**guild.member_wire(bot), "user": bot.wire()}],
            "channels": [each.wire() for each in here if each not in threads],
            "threads": [each.wire() for each in threads if not each.archived],
        }

    def ask_to_reconnect(self):
        for session in self.connected:
            session.outbox.put_nowait({"op": 7, "d": None})
            session.outbox = None

    async def close(self, code=1001):
        for socket in list(self._sockets):
            await socket.close(code=code)

    async def handle(self, request):
        socket = web.WebSocketResponse(timeout=1)
        await socket.prepare(request)
        self._sockets.add(socket)
        outbox = asyncio.Queue()
        outbox.put_nowait({"op": 10, "d": {"heartbeat_interval": 41250}})
        writer = asyncio.create_task(self._write(socket, outbox))
        try:
            async for frame in socket:
                if frame.type is WSMsgType.TEXT and (code := self._receive(frame.json(), outbox)):
                    await socket.close(code=code)
        finally:
            writer.cancel()
            self._sockets.discard(socket)
            for session in self.sessions:
                if session.outbox is outbox:
                    session.outbox = None
        return socket

    async def _write(self, socket, outbox):
        with suppress(ConnectionError):
            while True:
                await socket.send_json(await outbox.get())

    def _receive(self, frame, outbox):
        """Returns a close code if the frame deserves one."""
        match frame["op"]:
            case 1:
                outbox.put_nowait({"op": 11})
            case 2:
                return self._identify(frame["d"], outbox)
            case 6:
                return self._resume(frame["d"], outbox)
            case _:
                return 4001
        return None

    def _identify(self, data, outbox):
        intents = data["intents"]
        self.identifies.append(intents)
        if data["token"] != self._discord.token:
            return 4004
        refused = _MEMBERS_AND_PRESENCES | (0 if self._discord.message_content else MESSAGE_CONTENT)
        if code := 4014 if intents & refused else self.closes_with:
            return code
        session = Session(intents, outbox)
        self.sessions.append(session)
        guilds = self._world.guilds.values()
        ready = {
            "v": 10,
            "user": self._world.bot.wire(),
            "session_id": session.id,
            "resume_gateway_url": self._discord.gateway_url,
            "application": {
                "id": str(self._world.bot.id),
                "flags": self._discord.application_flags,
            },
            "guilds": [{"id": str(guild.id), "unavailable": True} for guild in guilds],
        }
        session.send("READY", ready)
        for guild in guilds if intents & GUILDS else ():
            session.send("GUILD_CREATE", {**self.guild_wire(guild), "unavailable": False})
        return None

    def _resume(self, data, outbox):
        if data["token"] != self._discord.token:
            return 4004
        session = next((each for each in self.sessions if each.id == data["session_id"]), None)
        if session is None:
            outbox.put_nowait({"op": 9, "d": False})
            return None
        self.resumes += 1
        session.outbox = outbox
        for missed in session.sent[data["seq"] :]:
            outbox.put_nowait(missed)
        session.send("RESUMED", {})
        return None
