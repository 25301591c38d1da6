"""What a reader who stalls can make the server hold. bench/stalled_reader.py measures it."""

import asyncio
from contextlib import AsyncExitStack

import httpx
import pytest

from tests.web.harness import ADMIN_TOKEN, PATIENCE_SECONDS, python
from threadcrew.conversation.events import Delta
from threadcrew_web import streaming

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_stream_takes_no_more_news_than_its_reader_does(launch, monkeypatch):
    site = await launch("Hello.")
    conversation = await site.admin.start()
    megabytes = 0

    async def flood(*_):
        nonlocal megabytes
        while megabytes < 200:
            megabytes += 1
            yield Delta(turn=1, author="Writer", offset=0, text="x" * 2**20)

    monkeypatch.setattr(site.crew, "follow", flood)
    url = httpx.URL(site.url)
    reader, writer = await asyncio.open_connection(url.host, url.port)
    headers = f"Host: a\r\nAccept: text/event-stream\r\nAuthorization: Bearer {ADMIN_TOKEN}"
    writer.write(f"GET /v1{conversation}/events HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    await reader.readuntil(b"data: ")
    taken = 0
    while taken != megabytes:
        taken = megabytes
        await site.http.get("/healthz")
    assert megabytes < 50  # The rest of what was taken is in the kernel's socket buffers.
    await reader.readexactly(taken * 2**20)
    assert megabytes > taken
    writer.close()


async def test_an_address_holds_only_so_many_streams(launch, monkeypatch):
    monkeypatch.setattr(streaming, "MAX_STREAMS", 2)
    visitor = await (await launch("Hello.")).visitor()
    conversation = await visitor.start()

    async def status():
        headers = {"Accept": "text/event-stream"}
        async with visitor.http.stream("GET", f"{conversation}/events", headers=headers) as answer:
            return answer.status_code

    async with AsyncExitStack() as streams:
        held = [await streams.enter_async_context(visitor.stream(conversation)) for _ in "ab"]
        assert (len(held), await status()) == (2, 429)
    async with asyncio.timeout(PATIENCE_SECONDS):
        while await status() != 200:
            await asyncio.sleep(0.02)


async def test_a_page_of_large_events_is_cut_short_and_says_so(launch):
    visitor = await (await launch(python("print(1)"))).visitor()
    conversation = await visitor.start()
    await visitor.until(conversation, "approval_requested")
    for _ in range(8):
        await visitor.post(f"{conversation}/messages", json={"text": "x " * 100_000})
    first = (await visitor.get(f"{conversation}/events")).json()
    rest = (await visitor.get(f"{conversation}/events?after={first['events'][-1]['seq']}")).json()
    assert (first["more"], rest["more"], len(rest["events"])) == (True, False, 2)
