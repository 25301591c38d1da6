"""A real server on loopback, with a scripted model and the real sandbox behind it."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
import jwt

from threadcrew.adapters import ServeOptions
from threadcrew.crew.crew import Crew
from threadcrew.settings import Settings
from threadcrew.testing import Completion, ModelRequest, ScriptedModel
from threadcrew_web import serve

ADMIN_TOKEN = "an-admin-token-for-tests"
JWT_SECRET = "a-signing-secret-that-is-long-enough"
PAUSE = "<pause>"
PATIENCE_SECONDS = 30
HELP_PAGES = {
    "knowledge": {
        "shop": {
            "folder": Path(__file__).parents[2] / "examples/helpdesk/pages",
            "url": "https://shop.example/help",
            "contact": "mailto:help@shop.example",
        }
    }
}


def python(code: str, words: str = "Here is the code.") -> str:
    return f"{words}\n\n```python\n{code}\n```"


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


def signed(user: str, secret: str = JWT_SECRET, **claims: Any) -> str:
    """What the shop's backend would give its user."""
    claims = {"sub": user, "aud": "shop", "exp": time.time() + 600, **claims}
    return jwt.encode({name: it for name, it in claims.items() if it is not None}, secret)


class PausingModel(ScriptedModel):
    """Streams a reply as far as each PAUSE in it, and goes on when the test says so."""

    def __init__(self, *replies: Any, actions: bool = False) -> None:
        super().__init__(*replies, actions=actions)
        self._permits = asyncio.Semaphore(0)

    def go_on(self) -> None:
        self._permits.release()

    async def complete(self, request: ModelRequest, on_text: Callable[[str], None]) -> Completion:
        completion = await super().complete(request, lambda text: None)
        text, *later_parts = completion.text.split(PAUSE)
        on_text(text)
        for part in later_parts:
            await self._permits.acquire()
            text += part
            on_text(text)
        return completion.model_copy(update={"text": text})


class Site:
    def __init__(self, settings: Settings, model: PausingModel, **options: Any) -> None:
        self.model = model
        self.url = ""
        self.page = ""
        """A page on another origin that is filled by this server's widget."""
        self._settings = settings
        self._tools = options.pop("tools", ())
        self._options = {"host": "127.0.0.1", "port": 0, "demo": False, **options}
        self._running = AsyncExitStack()

    async def start(self) -> None:
        """After a stop, it starts again on the same port and data."""
        crew = Crew(self._settings, model=self.model, tools=self._tools, role="serve")
        self.crew = await self._running.enter_async_context(crew)
        announced = asyncio.get_running_loop().create_future()
        options = ServeOptions(**self._options, announce=announced.set_result)
        self.serving = serving = asyncio.create_task(serve(crew, options))
        self._running.push_async_callback(_cancel, serving)
        await asyncio.wait((serving, announced), return_when=asyncio.FIRST_COMPLETED)
        if serving.done():
            serving.result()
        self.url = announced.result()
        self._options["port"] = httpx.URL(self.url).port
        self.http = await self._client("")
        self.admin = Caller(await self._client("/v1", bearer(ADMIN_TOKEN)))

    async def stop(self) -> None:
        await self._running.aclose()

    async def visitor(self, token: str = "") -> "Caller":
        token = token or (await self.http.post("/widget/demo/session")).json()["token"]
        return Caller(await self._client("/widget/demo", bearer(token)))

    async def shopper(self, token: str = "", headers: dict[str, str] | None = None) -> "Caller":
        """A visitor to the site `shop`, from the first of its origins."""
        headers = {"Origin": self._settings.sites["shop"].origins[0], **(headers or {})}
        if not token:
            token = (await self.http.post("/widget/shop/session", headers=headers)).json()["token"]
        return Caller(await self._client("/widget/shop", headers | bearer(token)))

    async def _client(self, path: str, headers: dict[str, str] | None = None) -> httpx.AsyncClient:
        client = httpx.AsyncClient(
            base_url=self.url + path,
            headers=headers,
            timeout=PATIENCE_SECONDS,
            trust_env=False,
            verify=False,  # Plain HTTP only, and loading certificates is slow.
        )
        return await self._running.enter_async_context(client)


class Caller:
    """The admin or a visitor. Their routes are the same below the prefix."""

    def __init__(self, http: httpx.AsyncClient) -> None:
        self.http, self.get, self.post = http, http.get, http.post

    async def start(self, text: str = "Do the task", **body: Any) -> str:
        """Returns the new conversation's path."""
        answer = await self.post("/conversations", json={"text": text, **body})
        assert answer.status_code == 200, answer.text
        return f"/conversations/{answer.json()['id']}"

    async def events(self, conversation: str) -> list[dict[str, Any]]:
        return (await self.get(f"{conversation}/events")).json()["events"]

    async def until(self, conversation: str, kind: str, after: int = 0) -> dict[str, Any]:
        async with self.stream(conversation, after) as stream:
            return await stream.next(kind)

    async def approve(self, conversation: str, **body: Any) -> httpx.Response:
        card = await self.until(conversation, "approval_requested")
        route = f"{conversation}/approvals/{card['approval_id']}"
        return await self.post(route, json={"decision": "approve", **body})

    @asynccontextmanager
    async def stream(
        self, conversation: str, after: int = 0, headers: dict[str, str] | None = None
    ) -> AsyncIterator["Stream"]:
        headers = {"Accept": "text/event-stream", **(headers or {})}
        route = f"{conversation}/events?after={after}"
        async with self.http.stream("GET", route, headers=headers) as response:
            assert response.status_code == 200
            yield Stream(response)


class Stream:
    def __init__(self, response: httpx.Response) -> None:
        self.headers = response.headers
        self.lines = response.aiter_lines()
        self.last_id: str | None = None

    async def next(self, kind: str | None = None) -> dict[str, Any]:
        async with asyncio.timeout(PATIENCE_SECONDS):
            async for line in self.lines:
                field, _, value = line.partition(": ")
                if field == "id":
                    self.last_id = value
                if field == "data" and kind in (None, (event := json.loads(value))["type"]):
                    return event
        raise AssertionError(f"The stream ended without {kind}.")


async def _cancel(task: asyncio.Task[None]) -> None:
    if task.cancel():
        with suppress(asyncio.CancelledError):
            await task
