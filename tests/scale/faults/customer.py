"""One person's conversation over HTTP, through whichever web process answers."""

import asyncio
import json
from contextlib import aclosing, suppress

import httpx

_RETRY_SECONDS = 0.25


class Customer:
    """Orders, speaks up while a card waits, approves a tool and code, and then asks again."""

    def __init__(self, order, http, webs, random, token):
        self.order = order
        self.id = None
        self.acknowledged = []
        """The messages for which it had a 200."""
        self.streamed = []
        self._proof = {"Authorization": f"Bearer {token}"}
        self._http, self._webs, self._random = http, webs, random

    async def converse(self):
        self.id = (await self._send("", f"Order {self.order}", team="clerk"))["id"]
        async with aclosing(self._follow()) as events:
            async for event in events:
                match event:
                    case {"type": "approval_requested", "approval_id": id}:
                        if event["tool_call"]:
                            await self._send(f"/{self.id}/messages", f"A receipt too, please: {id}")
                        await self._ask("POST", f"/{self.id}/approvals/{id}", decision="approve")
                    case {"type": "input_requested", "kind": "interrupted", "request_id": id}:
                        await self._ask("POST", f"/{self.id}/inputs/{id}", choice="skip")
                    case {"type": "run_finished", "run": 1}:
                        await self._send(f"/{self.id}/messages", "Is it paid for?")
                    case {"type": "run_finished"}:
                        return

    async def stored_events(self):
        return (await self._ask("GET", f"/{self.id}/events")).get("events", []) if self.id else []

    async def _send(self, path, text, **more):
        answer = await self._ask("POST", path, text=text, key=text, **more)
        assert "error" not in answer, answer
        self.acknowledged.append(text)
        return answer

    async def _ask(self, method, path, **body):
        """Repeats the request until it has a definite answer, as a careful client would."""
        while True:
            with suppress(httpx.TransportError):
                response = await self._http.request(
                    method, await self._url(path), json=body or None, headers=self._proof
                )
                if response.status_code != 503:
                    assert response.status_code in (200, 404, 409), response.text
                    return response.json()
            await asyncio.sleep(_RETRY_SECONDS)

    async def _follow(self):
        headers = {"Accept": "text/event-stream", **self._proof}
        while True:
            after = self.streamed[-1]["seq"] if self.streamed else 0
            url = await self._url(f"/{self.id}/events?after={after}")
            with suppress(httpx.TransportError):
                async with self._http.stream("GET", url, headers=headers) as response:
                    async for line in response.aiter_lines():
                        if line.startswith("data: ") and "seq" in (event := json.loads(line[6:])):
                            self.streamed.append(event)
                            yield event
            await asyncio.sleep(_RETRY_SECONDS)

    async def _url(self, path):
        while not (addresses := [web.address for web in self._webs if web.address]):
            await asyncio.sleep(_RETRY_SECONDS)
        return f"{self._random.choice(addresses)}/v1/conversations{path}"
