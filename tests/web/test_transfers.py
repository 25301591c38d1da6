"""Large bodies and downloads: what they hold, and for how long."""

import asyncio
import base64
import errno
import hashlib
import json
import random
import tracemalloc
from contextlib import AsyncExitStack

import httpx
import pytest

from tests.web.harness import ADMIN_TOKEN, PATIENCE_SECONDS, PAUSE, python
from threadcrew.crew.crew import internals
from threadcrew.errors import TooLarge
from threadcrew_web import app, structure, transfers
from threadcrew_web.access import MAX_BODY_VALUES

in_the_modules_loop = pytest.mark.asyncio(loop_scope="module")

JSON = {"Content-Type": "application/json"}
FILE = b"print([1, 2, {3: '\"'}])\n" * 2**19
"""12 MB, which is more than the system buffers for a socket."""
NAME = hashlib.sha256(FILE).hexdigest()
UPLOAD = json.dumps({"text": "See this", "files": {"a.py": base64.b64encode(FILE).decode()}})


@pytest.fixture
def made(monkeypatch):
    """The server's Transfers, once it is launched."""
    made = []

    def make(*arguments):
        made.append(transfers.Transfers(*arguments))
        return made[0]

    monkeypatch.setattr(app, "Transfers", make)
    return made


async def until(condition):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(0.01)


async def stalled(site, stack, request, body=b""):
    """The admin sends this much of a request, and then neither sends nor reads."""
    url = httpx.URL(site.url)
    reader, writer = await asyncio.open_connection(url.host, url.port)
    stack.callback(lambda: writer.transport.abort())  # A writer that is collected hangs up.
    headers = f"Host: a\r\nAuthorization: Bearer {ADMIN_TOKEN}\r\n"
    length = f"Content-Length: {len(UPLOAD)}\r\n" if body else ""
    writer.write(f"{request} HTTP/1.1\r\n{headers}{length}\r\n".encode() + body)
    return reader


async def uploaded(caller):
    answer = await caller.post("/conversations", content=UPLOAD, headers=JSON)
    return f"/conversations/{answer.json()['id']}/files/{NAME}"


def test_values_are_counted_wherever_a_piece_ends(monkeypatch):
    chance = random.Random(1)
    for _ in range(300):
        monkeypatch.setattr(structure, "_PIECE_BYTES", chance.randint(1, 9))
        texts = ["".join(chance.choices('\\\\""[{,a∀', k=chance.randrange(9))) for _ in range(4)]
        text = json.dumps({texts[0]: texts[1:]}, ensure_ascii=False)
        body = text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
        assert structure.checked_json(body, 4) == text.encode()
        with pytest.raises(TooLarge):
            structure.checked_json(body, 3)


@in_the_modules_loop
async def test_a_body_of_too_many_values_is_refused_but_text_that_looks_so_is_not(launch):
    site = await launch("Hello.")
    fields = {f"f{number}": 0 for number in range(MAX_BODY_VALUES + 1)}
    for path in ("/conversations", f"{site.url}/mcp"):
        for body in (fields, [[]] * 100_000):
            error = (await site.admin.post(path, json=body)).json()["error"]
            assert error["code"] == "too_large" and "10,000 fields" in error["message"]
    for body in ("[" * 5000, json.dumps({"x" * 10**6: 0}), UPLOAD[: 2**19]):
        answer = await site.admin.post("/conversations", content=body, headers=JSON)
        assert answer.json()["error"]["code"] == "invalid_input" and len(answer.content) < 1000
    await site.admin.start('"],[{\\' * 30_000)


@in_the_modules_loop
async def test_a_request_that_waits_for_its_run_holds_none_of_its_body(launch, made):
    site = await launch(f"Let me see{PAUSE}")
    body = UPLOAD.encode()

    async def pieces():
        for start in range(0, len(body), 2**18):
            yield body[start : start + 2**18]

    await site.admin.get("/teams")
    tracemalloc.start()
    try:
        headers = JSON | {"Idempotency-Key": "k"}
        post = site.admin.post("/conversations?wait=30", content=pieces(), headers=headers)
        waiting = asyncio.create_task(post)
        await until(lambda: site.model.requests)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert not waiting.done() and held < len(FILE) / 2 and made[0].memory.total.held == 0
    site.model.go_on()
    assert (await waiting).status_code == 200


@in_the_modules_loop
async def test_those_who_stall_hold_only_their_own_share_of_the_disk(launch, made, monkeypatch):
    share = len(UPLOAD) + len(FILE)
    monkeypatch.setattr(transfers, "DISK_BYTES_FOR_A_CALLER", share)
    monkeypatch.setattr(transfers, "MEMORY_BYTES", 1)
    site = await launch("Hello.", "Hello.")
    path, disk, memory = await uploaded(site.admin), made[0].disk.total, made[0].memory.total
    async with AsyncExitStack() as stack:
        await stalled(site, stack, "POST /v1/conversations", UPLOAD[: 2**19].encode())
        await until(lambda: disk.held)
        for _ in range(3):
            await stalled(site, stack, f"GET /v1{path}")
        await until(lambda: disk.held == share)

        visitor = await site.visitor()
        assert (await visitor.get(await uploaded(visitor))).content == FILE
        await until(lambda: (disk.held, memory.held) == (share, 0))
        monkeypatch.setattr(transfers, "TURN_SECONDS", 0.01)
        assert (await site.admin.get(path)).json()["error"]["code"] == "over_limit"
    await until(lambda: (disk.held, memory.held) == (0, 0))


@in_the_modules_loop
async def test_those_who_stall_are_cut_off(launch, made, monkeypatch):
    site = await launch("Hello.")
    path = await uploaded(site.admin)
    monkeypatch.setattr(transfers, "PIECE_SECONDS", 0.2)
    async with AsyncExitStack() as stack:
        sender = await stalled(site, stack, "POST /v1/conversations", UPLOAD[: 2**19].encode())
        assert b" 422 " in await sender.readline()
        reader = await stalled(site, stack, f"GET /v1{path}")
        assert b" 200 " in await reader.readline()
        await until(lambda: not made[0].disk.total.held)
        assert len(await reader.read()) < len(FILE)


@in_the_modules_loop
async def test_on_a_full_disk_downloads_go_on(launch, made, monkeypatch):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    site = await launch("Hello.")
    path = await uploaded(site.admin)
    monkeypatch.setattr(made[0], "_spool", full)
    assert (await site.admin.get(path)).content == FILE
    answer = await site.admin.post("/conversations", content=UPLOAD, headers=JSON)
    assert answer.status_code == 503 and "Free some space" in answer.text
    assert (made[0].disk.total.held, made[0].memory.total.held) == (0, 0)


@in_the_modules_loop
async def test_a_sandbox_is_sent_large_files_one_at_a_time(launch, monkeypatch):
    code = "print(len(open('a.txt').read()))\nopen('b.txt', 'a').write('!')\nopen('c.txt', 'w')"
    site = await launch(python(code), "Done.")
    parts, held = internals(site.crew), []
    get_file = parts.store.get_file

    async def noting(*arguments):
        held.append(parts.loading.held)
        return await get_file(*arguments)

    files = {f"{name}.txt": base64.b64encode(name.encode() * 2**19).decode() for name in "abc"}
    conversation = await site.admin.start(files=files)
    await site.admin.until(conversation, "approval_requested")
    monkeypatch.setattr(parts.store, "get_file", noting)
    await site.admin.approve(conversation)
    ran = await site.admin.until(conversation, "execution_finished")
    assert ran["stdout"] == f"{2**19}\n" and held[:3] == [2**19] * 3
    assert "b.txt" in ran["used"] and "c.txt" not in ran["used"]
