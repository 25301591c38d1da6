"""Gets a payload to the app, through one of its sockets or by a signed request."""

import asyncio
import hashlib
import hmac
import itertools
import json
import time
from contextlib import suppress
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

SIGNING_SECRET = "a-signing-secret-for-tests"


class NotAcknowledged(Exception):
    pass


def signed(body, secret=SIGNING_SECRET, age=0):
    stamp = str(int(time.time() - age))
    digest = hmac.new(secret.encode(), f"v0:{stamp}:{body}".encode(), hashlib.sha256).hexdigest()
    return {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={digest}"}


class Delivery:
    """Each payload goes to any one replica, so it takes them in turn."""

    def __init__(self, slack):
        self._slack = slack
        self.sockets, self.request_urls = [], []
        self.opened = 0
        self._turns = itertools.count()
        self._acks = {}

    async def connect(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.sockets.append(socket)
        self.opened += 1
        try:
            async for frame in socket:
                ack = json.loads(frame.data) if frame.type is web.WSMsgType.TEXT else {}
                if (waiting := self._acks.pop(ack.get("envelope_id"), None)) and not waiting.done():
                    waiting.set_result(ack.get("payload") or {})
        finally:
            self.sockets.remove(socket)
        return socket

    async def send(self, kind, payload, retry=0):
        """Returns what came with the acknowledgement."""
        turn = next(self._turns)
        with suppress(TimeoutError, aiohttp.ClientError, ConnectionError):
            async with asyncio.timeout(self._slack.deadline):
                if self.request_urls:
                    url = self.request_urls[turn % len(self.request_urls)]
                    return await self._post(url, kind, payload, retry)
                if self.sockets:
                    return await self._envelope(turn, kind, payload, retry)
        raise NotAcknowledged(kind)

    async def _envelope(self, turn, kind, payload, retry):
        acknowledged = self._acks[str(turn)] = asyncio.get_running_loop().create_future()
        envelope = {"type": kind, "envelope_id": str(turn), "payload": payload}
        envelope |= {"accepts_response_payload": kind != "events_api", "retry_attempt": retry}
        await self.sockets[turn % len(self.sockets)].send_json(envelope)
        return await acknowledged

    async def _post(self, url, kind, payload, retry):
        form = payload if kind == "slash_commands" else {"payload": json.dumps(payload)}
        body, type = urlencode(form), "application/x-www-form-urlencoded"
        if kind == "events_api":
            body, type = json.dumps(payload), "application/json"
        headers = {"Content-Type": type, **signed(body)}
        headers |= {"X-Slack-Retry-Num": str(retry)} if retry else {}
        async with aiohttp.request("POST", url, data=body, headers=headers) as answer:
            if answer.status != 200:
                raise NotAcknowledged(answer.status)
            text = await answer.text()
        return json.loads(text) if text.startswith("{") else {"text": text} if text else {}
