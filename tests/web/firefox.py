"""The stock Firefox, over WebDriver BiDi. Playwright needs commands that it does not have."""

import asyncio
import json
import re
import shutil
from contextlib import asynccontextmanager, suppress
from itertools import count

import aiohttp

from tests.support.services import require, unavailable
from tests.web.harness import PATIENCE_SECONDS

STAY_OFFLINE = 'user_pref("network.dns.disabled", true);'
ENTER = "\ue007"
FIND = """document.querySelector("threadcrew-chat")?.shadowRoot?.querySelectorAll({})
    .values().find((it) => it.checkVisibility() && ({}))"""


class Firefox:
    """Finds the widget's elements by a selector, and a condition on `it` in JavaScript."""

    def __init__(self, socket):
        self._socket, self._ids, self._tab = socket, count(1), None
        self.errors = []

    async def start(self):
        await self._call("session.new", capabilities={})
        await self._call("session.subscribe", events=["log.entryAdded"])
        self._tab = (await self._call("browsingContext.create", type="tab"))["context"]

    async def open(self, url):
        await self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    async def sees(self, selector, condition="true"):
        expression = FIND.format(json.dumps(selector), condition)
        search = {"expression": expression, "target": {"context": self._tab}, "awaitPromise": False}
        for _ in range(PATIENCE_SECONDS * 20):
            if node := (await self._call("script.evaluate", **search))["result"].get("sharedId"):
                return node
            await asyncio.sleep(0.05)
        raise AssertionError(f"Firefox shows no {selector} for which {condition}.")

    async def click(self, selector, condition="true"):
        origin = {"type": "element", "element": {"sharedId": await self.sees(selector, condition)}}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        await self._perform("pointer", [move, *press])

    async def type(self, text):
        keys = [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")]
        await self._perform("key", keys)

    async def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        await self._call("input.performActions", context=self._tab, actions=[source])

    async def _call(self, method, **params):
        id = next(self._ids)
        await self._socket.send_json({"id": id, "method": method, "params": params})
        while (answer := await self._socket.receive_json()).get("id") != id:
            if answer["params"]["level"] == "error":
                self.errors.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]


@asynccontextmanager
async def firefox(profile):
    require("a browser")
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        unavailable("Firefox is not on PATH. Install it to test the widget there.")
    profile.mkdir()
    (profile / "user.js").write_text(STAY_OFFLINE)
    arguments = ("--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
    process = await asyncio.create_subprocess_exec(
        program, *arguments, stderr=asyncio.subprocess.PIPE
    )
    try:
        announcement = await process.stderr.readuntil(b"listening on ")
        address = re.match(r"ws://\S+", (await process.stderr.readline()).decode())
        assert address, announcement
        async with aiohttp.ClientSession() as http, http.ws_connect(f"{address[0]}/session") as ws:
            browser = Firefox(ws)
            await browser.start()
            yield browser
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.communicate()
