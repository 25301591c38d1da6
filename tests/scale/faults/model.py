"""A model server on loopback, and a client that costs a new process less than litellm does."""

import asyncio
import re
from contextlib import asynccontextmanager, closing, suppress

from threadcrew.models.interface import Completion, ModelError, ModelRequest
from threadcrew.testing import tool_call

CODE = "import time\ntime.sleep(0.2)\nopen('receipt.txt', 'w').write('paid')\nprint('paid')"


async def clerk(request):
    """Charges, writes a receipt, then chats. It goes by the prompt, so a repeat changes nothing."""
    await asyncio.sleep(0.3)
    prompt = "\n".join(message.content for message in request.messages[1:])
    if "The code ran." in prompt:
        return Completion(text="The order is paid for.")
    if any(message.role == "tool" for message in request.messages):
        return Completion(text=f"Here is the receipt.\n```python\n{CODE}\n```")
    return tool_call("charge", order=int(re.search(r"Order (\d+)", prompt)[1]))


@asynccontextmanager
async def model_server(reply_to):
    """Yields its port. A request is one line of JSON, and so is the reply."""
    answering = set()

    async def answer(reader, writer):
        answering.add(task := asyncio.current_task())
        task.add_done_callback(answering.discard)
        with closing(writer), suppress(ConnectionError, asyncio.CancelledError):
            if (line := await reader.readline()).endswith(b"\n"):
                completion = await reply_to(ModelRequest.model_validate_json(line))
                writer.write(completion.model_dump_json().encode() + b"\n")
                await writer.drain()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        try:
            yield server.sockets[0].getsockname()[1]
        finally:
            for task in answering:
                task.cancel()


class LoopbackModel:
    def __init__(self, port):
        self._port = port

    async def prepare(self, model):
        return 32_000

    async def complete(self, request, on_text):
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        with closing(writer):
            writer.write(request.model_dump_json().encode() + b"\n")
            on_text("Let me see. ")
            if not (line := await reader.readline()):
                raise ModelError("The model server hung up.")
        return Completion.model_validate_json(line)

    async def close(self):
        """Each request has a connection of its own."""
