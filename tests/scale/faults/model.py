"""An OpenAI-compatible server on loopback, whose replies come from a coroutine."""

import asyncio
import re
from contextlib import asynccontextmanager
from itertools import count

from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.providers import OpenAIServer, Reply, Request
from tests.support.providers.openai import chat_events

SLOWLY = "import time\ntime.sleep(0.2)\n"
CODE = SLOWLY + "open('receipt.txt', 'w').write('paid')\nprint('paid')"
STEPS = [
    [
        ("write_file", {"path": "receipts.py", "content": "LINE = 'unpaid'"}),
        ("edit_file", {"path": "receipts.py", "old": "unpaid", "new": "paid"}),
        (
            "run_code",
            {"code": SLOWLY + "import receipts\nopen('receipt.txt', 'a').write(receipts.LINE)"},
        ),
    ],
    [("run_code", {"code": SLOWLY + "print(open('receipt.txt').read())"})],
]


async def clerk(request):
    """Charges, writes a receipt, then chats. It goes by the prompt, so a repeat changes nothing.

    For an even order it works in steps, and for an odd one it gives one fenced program.
    """
    await asyncio.sleep(0.3)
    messages = request.body["messages"][1:]
    prompt = "\n".join(message["content"] or "" for message in messages)
    order, ran = int(re.search(r"Order (\d+)", prompt)[1]), prompt.count("The code ran.")
    if not any(message["role"] == "tool" for message in messages):
        return Reply(calls=[("charge", {"order": order})])
    if order % 2 == 0 and ran < len(STEPS):
        return Reply(calls=STEPS[ran])
    return Reply("The order is paid for." if ran else f"The receipt:\n```python\n{CODE}\n```")


class Provider:
    """The clerk, behind a provider that can refuse for a while."""

    def __init__(self):
        self.refusal, self.refused = None, 0

    async def __call__(self, request):
        reply = await clerk(request)
        if self.refusal is None:
            return reply
        self.refused += 1
        headers = {"Retry-After": "1"} if self.refusal == 429 else {}
        body = {"error": {"message": "Not just now."}}
        return web.json_response(body, status=self.refusal, headers=headers)


@asynccontextmanager
async def model_server(reply_to):
    """Yields the variables that lead a process to it. No call holds a thread while it waits."""
    numbers = count()

    async def answer(received):
        request = Request(received.path, received.headers, await received.json())
        if isinstance(reply := await reply_to(request), web.Response):
            return reply
        events = chat_events(reply, request, next(numbers))
        return web.Response(text="".join(events), content_type="text/event-stream")

    app = web.Application()
    app.router.add_post(OpenAIServer.path, answer)
    async with TestServer(app) as server:
        yield {
            "THREADCREW_MODEL": OpenAIServer.model,
            "THREADCREW_MODEL_API_BASE": str(server.make_url("/v1")),
            "THREADCREW_MODEL_CONTEXT_WINDOW": "32000",
        }
