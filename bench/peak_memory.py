"""The peak resident memory of one `threadcrew serve`, on SQLite, under each kind of heavy request.

Each case has a server of its own. Name cases as arguments to run only those.
"""

import asyncio
import base64
import hashlib
import hmac
import json
import re
import socket
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import aiohttp

from bench.installation import NO_RATE_LIMIT
from tests.scale.faults.cluster import ADMIN_TOKEN, bubblewrap, cluster
from tests.support.providers import Reply
from tests.support.services import SHARED_CACHE_DIR

TARGET_MB = 400
FILE = b"\0\1\2\3" * (25 * 2**18)
SECRET = "the-secret-of-the-benchmark's-webhook"
WEBHOOK = {"hook": {"secret": SECRET, "signature": "github", "task": "Read it", "team": "clerk"}}
START = "/v1/conversations"


def message(**fields):
    files = {"readings.bin": base64.b64encode(FILE).decode()}
    body = {"text": "Describe it 🙂", "files": files, **fields}
    return json.dumps(body, ensure_ascii=False).encode()


def empty_lists(megabytes):
    return b"[" + b"[]," * (megabytes * 2**20 // 3) + b"[]]"


async def post(http, path, body, **headers):
    async def pieces():
        for start in range(0, len(body), 2**18):
            yield body[start : start + 2**18]

    headers |= {"Content-Length": str(len(body))}
    async with http.post(path, data=pieces(), headers=headers) as answer:
        return answer.status, await answer.json()


async def at_once(count, http, path, body, **headers):
    answers = await asyncio.gather(*(post(http, path, body, **headers) for _ in range(count)))
    return dict(Counter(status for status, _ in answers))


async def unknown_fields(http, url):
    body = b'{"text":"Hi",' + b",".join(b'"%x":0' % n for n in range(10**6)) + b"}"
    return await at_once(1, http, START, body)


async def lists(http, url):
    return await at_once(1, http, START, empty_lists(34))


async def lists_by_mcp(http, url):
    return await at_once(1, http, "/mcp", empty_lists(34))


async def lists_by_webhook(http, url):
    return await delivered(http, empty_lists(9))


async def largest_webhook(http, url):
    """As many objects as are let in, and an emoji, which makes Python's text four times as wide."""
    nest = b'{"key":' * 99 + b"0" + b"}" * 99
    return await delivered(http, '["🙂",'.encode() + b",".join([nest] * 9990) + b"]")


async def long_text(http, url):
    body = json.dumps({"text": "🙂" + "x" * 37 * 2**20}, ensure_ascii=False).encode()
    return await at_once(5, http, START, body, **{"Idempotency-Key": "a"})


async def delivered(http, body):
    signature = f"sha256={hmac.new(SECRET.encode(), body, 'sha256').hexdigest()}"
    return await at_once(5, http, "/webhooks/hook", body, **{"X-Hub-Signature-256": signature})


async def uploads(http, url):
    """Each waits for its answer, which comes after the sandbox has described the file."""
    body = message()
    answers = await asyncio.gather(*(post(http, f"{START}?wait=600", body) for _ in range(20)))
    described = 0
    for _, run in answers:
        async with http.get(f"{START}/{run['id']}/files") as listed:
            described += bool((await listed.json())["files"][0]["preview"])
    return dict(Counter(status for status, _ in answers)) | {"described": described}


async def refused_uploads(http, url):
    return await at_once(20, http, START, message(team="nobody"))


async def uploads_by_mcp(http, url):
    files = [{"name": "notes.txt", "text": "🙂" + "Some words.\n" * (25 * 2**20 // 12 - 1)}]
    call = {"name": "ask_clerk", "arguments": {"task": "Describe it 🙂", "files": files}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    return await at_once(20, http, "/mcp", json.dumps(body, ensure_ascii=False).encode())


async def unread_downloads(http, url):
    _, run = await post(http, f"{START}?wait=600", message())
    path = f"{START}/{run['id']}/files/{hashlib.sha256(FILE).hexdigest()}"
    request = f"GET {path} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {ADMIN_TOKEN}\r\n\r\n"
    with ExitStack() as readers:
        for _ in range(60):
            reader = socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])))
            readers.enter_context(reader).sendall(request.encode())
        await asyncio.sleep(15)
    async with http.get(path) as answer:
        return {"whole afterwards": await answer.read() == FILE}


CASES = [
    *(unknown_fields, lists, lists_by_mcp, lists_by_webhook, largest_webhook, long_text),
    *(uploads, refused_uploads, uploads_by_mcp, unread_downloads),
]


async def model(request):
    return Reply("It is a file.")


def peak_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024


async def measure(case, folder):
    environment = bubblewrap(SHARED_CACHE_DIR) | {
        "THREADCREW_LIMITS": json.dumps(NO_RATE_LIMIT),
        "THREADCREW_INCOMING_WEBHOOKS": json.dumps(WEBHOOK),
    }
    headers = {
        "Authorization": f"Bearer {ADMIN_TOKEN}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    async with cluster(folder, model, webs=1, workers=0, environment=environment) as up:
        [server], patience = up.webs, aiohttp.ClientTimeout(total=900)
        async with aiohttp.ClientSession(server.address, headers=headers, timeout=patience) as http:
            idle, began = peak_mb(server.process), time.monotonic()
            outcome = await case(http, server.address)
            seconds, peak = time.monotonic() - began, peak_mb(server.process)
    print(f"{case.__name__}: {idle} MB idle, {peak} MB at its peak, {seconds:.1f} s, {outcome}")
    return peak


if __name__ == "__main__":
    peaks = []
    for case in CASES:
        if case.__name__ in sys.argv or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as name:
                peaks.append(asyncio.run(measure(case, Path(name))))
    sys.exit(max(peaks) > TARGET_MB)
