"""The HTTP side: tokens, scopes, rate tiers, and the faults that a test asks for."""

import asyncio
import json
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.slack import reference
from tests.support.slack.delivery import SIGNING_SECRET, Delivery, NotAcknowledged
from tests.support.slack.people import BOT, Member
from tests.support.slack.rules import SlackError, require
from tests.support.slack.workspace import TEAM, Workspace

BOT_TOKEN, APP_TOKEN = "xoxb-a-token-for-tests", "xapp-a-token-for-tests"

# Each method's scope, and its calls a minute.
METHODS = {
    "apps.connections.open": (None, 50),
    "auth.test": (None, 600),
    "chat.delete": ("chat:write", 50),
    "chat.postEphemeral": ("chat:write", 100),
    "chat.postMessage": ("chat:write", 300),
    "chat.update": ("chat:write", 50),
    "conversations.history": (None, 50),
    "conversations.info": ("channels:read", 50),
    "conversations.members": ("groups:read", 100),
    "conversations.open": ("im:write", 50),
    "conversations.replies": (None, 50),
    "files.completeUploadExternal": ("files:write", 100),
    "files.getUploadURLExternal": ("files:write", 100),
    "files.info": ("files:read", 100),
    "usergroups.list": ("usergroups:read", 20),
    "users.info": ("users:read", 100),
    "views.open": (None, 100),
    "views.publish": (None, 100),
}
POSTS_IN_TEN_SECONDS = 15
"""In one channel: one a second, and a short burst."""
_EVENTS = {"channel": "channels", "group": "groups", "im": "im", "mpim": "mpim"}
_MALFORMED = (
    "invalid_blocks",
    "invalid_arguments",
    "msg_too_long",
    "msg_blocks_too_long",
    "no_text",
    "view_too_large",
)


@dataclass
class Fault:
    """`how` is an error code, "503", or "lose" or "hold" for the reply to a call that worked."""

    method: str
    how: str
    containing: str = ""
    times: int = 1
    struck: asyncio.Event = field(default_factory=asyncio.Event)


class LocalSlack:
    def __init__(self, manifest, *, minute=60.0, deadline=3.0):
        self.scopes = set(manifest["oauth_config"]["scopes"]["bot"])
        self._events = manifest["settings"]["event_subscriptions"]["bot_events"]
        self.has_home = manifest["features"]["app_home"].get("home_tab_enabled", False)
        self.minute, self.deadline = minute, deadline
        self.workspace, self.delivery = Workspace(self), Delivery(self)
        self.calls, self.throttled = Counter(), Counter()
        self.objections = []
        """Requests that no correct app would have made."""
        self.is_down = False
        self._faults, self._echoes = [], set()
        self._times = defaultdict(list)
        self._responses = Counter()

    async def __aenter__(self):
        app = web.Application(client_max_size=2**28)
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_get("/socket", self.delivery.connect)
        app.router.add_get("/files/{id}", self._redirect)
        app.router.add_get("/storage/{id}", self._download)
        app.router.add_post("/upload/{id}", self._upload)
        app.router.add_post("/respond/{user}/{id}", self._respond)
        self._runner = web.AppRunner(app, shutdown_timeout=0.05, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        for echo in self._echoes:
            echo.cancel()
        await self._runner.cleanup()

    def settings(self, transport):
        socket, http = {"slack_app_token": APP_TOKEN}, {"slack_signing_secret": SIGNING_SECRET}
        both = {"slack_bot_token": BOT_TOKEN, "slack_api_url": f"{self.url}/api/"}
        return both | (socket if transport == "socket" else http)

    def install_as_released(self):
        """As from the manifest of release 0.1.0."""
        self.scopes -= {"channels:read", "groups:read", "im:write"}
        self._events, self.has_home = set(self._events) - {"app_home_opened"}, False

    def member(self, name, **details):
        return Member(self, name, **details)

    def fault(self, *args, **options):
        self._faults.append(Fault(*args, **options))
        return self._faults[-1]

    async def announce(self, channel, message, retry=0):
        """A mention is sent twice, as both of the events that it is."""
        event = {**message, "channel": channel.id}
        if channel.has_bot and f"message.{_EVENTS[channel.kind]}" in self._events:
            await self.send_event(event | {"channel_type": channel.kind}, retry)
        if BOT in message["text"] and channel.kind != "im" and "app_mention" in self._events:
            event.pop("subtype", None)
            await self.send_event(event | {"type": "app_mention"}, retry)

    async def open_home(self, user, tab="home"):
        if "app_home_opened" in self._events:
            channel = self.workspace.direct_with(user).id
            event = {"type": "app_home_opened", "user": user, "channel": channel, "tab": tab}
            await self.send_event(event)

    async def send_event(self, event, retry=0):
        envelope = {"type": "event_callback", "team_id": TEAM, "event_id": self.workspace.id("Ev")}
        await self.delivery.send("events_api", envelope | {"event": event}, retry)

    def echo(self, channel, message):
        """An app hears its own messages."""

        async def announce():
            with suppress(NotAcknowledged):
                await self.announce(channel, message)

        self._echoes.add(task := asyncio.create_task(announce()))
        task.add_done_callback(self._echoes.discard)

    async def _api(self, request):
        method, args = request.match_info["method"], await _arguments(request)
        self.calls[method] += 1
        fault = self._fault_for(method, args)
        how = fault.how if fault else None
        if self.is_down or how == "503":
            return web.Response(
                status=503, text="<html>Unavailable</html>", content_type="text/html"
            )
        if pause := self.minute / 60 if how == "429" else self._pause_for(method, args):
            self.throttled[method] += 1
            body = {"ok": False, "error": "ratelimited"}
            return web.json_response(body, status=429, headers={"Retry-After": f"{pause:.3f}"})
        try:
            require(how in (None, "lose", "hold"), how)
            answer = {"ok": True, **self._call(method, args, request.headers.get("Authorization"))}
        except SlackError as error:
            if error.code in _MALFORMED and not how:
                self.objections.append(f"{method}: {error}")
            answer = {"ok": False, "error": error.code, **error.details}
        if how == "hold":
            await asyncio.Event().wait()
        if how == "lose":
            request.transport.abort()
        return web.json_response(answer, headers={"X-OAuth-Scopes": ",".join(self.scopes)})

    def _call(self, method, args, authorization):
        require(method in METHODS, "unknown_method")
        is_for_the_app = method == "apps.connections.open"
        token = APP_TOKEN if is_for_the_app else BOT_TOKEN
        require(authorization == f"Bearer {token}", "invalid_auth")
        if (needed := METHODS[method][0]) and needed not in self.scopes:
            raise SlackError("missing_scope", needed=needed)
        self.objections += reference.objections(method, args)
        if is_for_the_app:
            return {"url": f"{self.url.replace('http', 'ws')}/socket"}
        return getattr(self.workspace, method.replace(".", "_"))(args)

    def _fault_for(self, method, args):
        for fault in self._faults:
            if fault.times and fault.method == method and fault.containing in json.dumps(args):
                fault.times -= 1
                fault.struck.set()
                return fault
        return None

    def _pause_for(self, method, args):
        now, limits = time.monotonic(), {method: (METHODS.get(method, (0, 1))[1], self.minute)}
        if method == "chat.postMessage":
            limits[args["channel"]] = (POSTS_IN_TEN_SECONDS, self.minute / 6)
        for name, (count, seconds) in limits.items():
            if len(times := self._times[name]) >= count and times[-count] + seconds > now:
                return max(times[-count] + seconds - now, 0.001)
        for name in limits:
            self._times[name].append(now)
        return 0

    async def _redirect(self, request):
        raise web.HTTPFound(f"/storage/{request.match_info['id']}")

    async def _download(self, request):
        id = request.match_info["id"]
        is_allowed = request.headers.get("Authorization") == f"Bearer {BOT_TOKEN}"
        if not is_allowed or self.workspace.files[id].get("is_hidden"):
            return web.Response(text="<html>Sign in to Acme</html>", content_type="text/html")
        is_a_page = self.workspace.files[id]["name"].endswith(".html")
        type = "text/html" if is_a_page else "application/octet-stream"
        return web.Response(body=self.workspace.contents[id], content_type=type)

    async def _upload(self, request):
        self.workspace.contents[request.match_info["id"]] = await request.read()
        return web.Response(text="OK")

    async def _respond(self, request):
        self._responses[request.path] += 1
        if self.is_down or self._responses[request.path] > 5:
            return web.Response(status=503 if self.is_down else 404, text="used_url")
        self.workspace.show_privately(request.match_info["user"], await request.json())
        return web.Response(text="ok")


async def _arguments(request):
    """They come as JSON, as a form or in the address."""
    if request.content_type == "application/json" and request.can_read_body:
        return await request.json()
    args = {**request.query, **await request.post()}
    args.pop("token", None)
    return {k: json.loads(v) if k in ("files", "view") else v for k, v in args.items()}
