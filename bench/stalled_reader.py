"""The server's memory for each reader that stops reading, behind a backlog of two sizes."""

import asyncio
import gc
import json
import socket
import sys
import tempfile
import tracemalloc

import httpx

from bench.installation import NO_RATE_LIMIT, next_event
from tests.web.harness import ADMIN_TOKEN, Site
from threadcrew import Settings
from threadcrew.testing import Completion, ScriptedModel

TARGET_RATIO = 1.5
TURNS = (150, 750)
READERS = 10
ANSWER = "x" * 10_000


class InstantModel(ScriptedModel):
    async def complete(self, request, on_text):
        return Completion(text=ANSWER)


async def megabytes_for_each_reader(site, id):
    url = httpx.URL(site.url)
    headers = f"Host: a\r\nAccept: text/event-stream\r\nAuthorization: Bearer {ADMIN_TOKEN}"
    gc.collect()
    tracemalloc.start()
    readers = [socket.create_connection((url.host, url.port)) for _ in range(READERS)]
    for reader in readers:
        reader.sendall(f"GET /v1/conversations/{id}/events HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    before, held = -(2**20), 0
    while abs(held - before) > 2**16:
        await asyncio.sleep(3)
        gc.collect()
        before, held = held, tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    for reader in readers:
        reader.close()
    return held / READERS / 2**20


async def main(folder):
    settings = Settings(data_dir=folder, admin_token=ADMIN_TOKEN, limits=NO_RATE_LIMIT)
    site = Site(settings, InstantModel())
    await site.start()
    id, held = await site.crew.start("coder", "Go"), []
    end = await next_event(site.crew, id, "run_finished")
    for turns in TURNS:
        while end.run < turns:
            await site.crew.say(id, "Go on")
            end = await next_event(site.crew, id, "run_finished", end.seq)
        events = await site.crew.events(id)
        backlog = sum(len(json.dumps(each.model_dump(mode="json"))) for each in events) / 2**20
        held.append(await megabytes_for_each_reader(site, id))
        print(f"Behind {backlog:.0f} MB of events, a stalled reader holds {held[-1]:.2f} MB")
    await site.stop()
    return held[1] / held[0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(asyncio.run(main(folder)) > TARGET_RATIO)
