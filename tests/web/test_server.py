"""Starting, stopping and the files that need no token."""

import asyncio
import signal
import socket
from importlib.metadata import entry_points

import httpx
import pytest

from threadcrew.errors import SetupError
from threadcrew_web import serve
from threadcrew_web.server import demo_reach

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_the_adapter_is_registered():
    assert entry_points(group="threadcrew.adapters")["web"].load() is serve


@pytest.mark.parametrize(
    ("address", "asked_for", "reach"),
    [
        ("127.0.0.1", False, "local"),
        ("::1", False, "local"),
        ("0.0.0.0", False, "off"),
        ("::", False, "off"),
        ("0.0.0.0", True, "shared"),
    ],
)
async def test_the_demo_is_off_beyond_loopback_unless_asked_for(address, asked_for, reach):
    assert demo_reach(address, asked_for=asked_for) == reach


async def test_a_port_in_use_names_the_remedy(launch):
    taken = httpx.URL((await launch()).url).port
    with pytest.raises(SetupError, match=rf"port {taken}.*in use.*--port"):
        await launch(port=taken)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_a_signal_ends_open_streams_cleanly_and_serve_returns(launch, number):
    site = await launch("Hello.")
    async with site.admin.stream(await site.admin.start()) as stream:
        await stream.next("run_finished")
        signal.raise_signal(number)
        assert not any([line async for line in stream.lines])
    assert await site.serving is None


async def test_a_proxy_that_adds_no_header_is_known_by_its_http_version(launch):
    url = httpx.URL((await launch()).url)
    reader, writer = await asyncio.open_connection(url.host, url.port)
    writer.write(b"POST /widget/demo/session HTTP/1.0\r\nHost: " + url.netloc + b"\r\n\r\n")
    answer = await reader.read()
    writer.close()
    assert b" 403 " in answer
    assert b"through a proxy" in answer


async def test_an_answer_is_sent_without_waiting_for_an_acknowledgement(launch, monkeypatch):
    accept, accepted = socket.socket.accept, []

    def recording(listener):
        connection, address = accept(listener)
        accepted.append(connection)
        return connection, address

    monkeypatch.setattr(socket.socket, "accept", recording)
    await (await launch()).http.get("/healthz")
    [connection] = accepted
    assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


async def test_the_widget_is_compressed_and_cached(launch):
    http = (await launch()).http
    script = await http.get("/widget.js")
    assert script.headers["Content-Encoding"] == "gzip"
    again = await http.get("/widget.js", headers={"If-None-Match": script.headers["ETag"]})
    assert again.status_code == 304


async def test_health_and_the_demo_page_need_no_token(launch):
    http = (await launch()).http
    assert (await http.get("/healthz")).json() == {"status": "ok"}
    policy = (await http.get("/")).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
