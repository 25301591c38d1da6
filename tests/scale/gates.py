"""Lets a test decide when a model's reply comes."""

import asyncio


class Gate:
    """A scripted reply that waits until it is opened."""

    def __init__(self, reply="Hello."):
        self.reached, self.cancelled = asyncio.Event(), asyncio.Event()
        self._opened = asyncio.Event()
        self._reply = reply

    def open(self):
        self._opened.set()

    async def __call__(self, request):
        self.reached.set()
        try:
            await self._opened.wait()
        except asyncio.CancelledError:
            self.cancelled.set()
            raise
        return self._reply


async def eventually(condition):
    """Waits until an async function of no arguments returns something true."""
    async with asyncio.timeout(60):
        while not await condition():
            await asyncio.sleep(0.02)
