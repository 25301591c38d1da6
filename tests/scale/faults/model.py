"""An OpenAI-compatible server on loopback, whose replies come from a coroutine."""

import asyncio
import re
from contextlib import asynccontextmanager
from itertools import count

from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.providers import OpenAIServer, Reply, Request
from tests.support.providers.openai import chat_events

CODE = "import time\ntime.sleep(0.2)\nopen('receipt.txt', 'w').write('paid')\nprint('paid')"


async def clerk(request):
    """Charges, writes a receipt, then chats. It goes by the prompt, so a repeat changes nothing."""
    await asyncio.sleep(0.3)
    messages = request.body["messages"][1:]
    prompt = "\n".join(message["content"] or "" for message in messages)
    if "The code ran." in prompt:
        return Reply("The order is paid for.")
    if any(message["role"] == "tool" for message in messages):
        return Reply(f"Here is the receipt.\n```python\n{CODE}\n```")
    return Reply(calls=[("charge", {"order": int(re.search(r"Order (\d+)", prompt)[1])})])


@asynccontextmanager
async def model_server(reply_to):
    """Yields the variables that lead a process to it. No call holds a thread while it waits."""
    numbers = count()

    async def answer(received):
        request = Request(received.path, received.headers, await received.json())
        events = chat_events(await reply_to(request), request, next(numbers))
        return web.Response(text="".join(events), content_type="text/event-stream")

    app = web.Application()
    app.router.add_post(OpenAIServer.path, answer)
    async with TestServer(app) as server:
        yield {
            "THREADCREW_MODEL": OpenAIServer.model,
            "THREADCREW_MODEL_API_BASE": str(server.make_url("/v1")),
            "THREADCREW_MODEL_CONTEXT_WINDOW": "32000",
        }
