"""The floor: a loop that posts the history with aiohttp and passes the tokens on."""

import asyncio
import json
from itertools import cycle, islice

import aiohttp

from bench.side_by_side.rivals.relay import AGENTS, model_settings, serve


async def main():
    base, key = model_settings()
    session = aiohttp.ClientSession(
        headers={"Authorization": f"Bearer {key}"}, connector=aiohttp.TCPConnector(limit=0)
    )

    async def reply_to(messages, stream):
        body, reply = {"model": "bench", "messages": messages, "stream": True}, ""
        async with session.post(f"{base}/chat/completions", json=body) as response:
            async for line in response.content:
                if line.startswith(b"data: {"):
                    for choice in json.loads(line[6:])["choices"]:
                        if text := choice["delta"].get("content"):
                            reply += text
                            stream.token(text)
        return reply

    async def converse(task, turns, stream):
        history = [{"role": "user", "content": task}]
        for name, role in islice(cycle(AGENTS.items()), turns):
            reply = await reply_to([{"role": "system", "content": role}, *history], stream)
            history.append({"role": "user", "name": name, "content": reply})
            await stream.message(name, reply)

    await serve(converse)


if __name__ == "__main__":
    asyncio.run(main())
