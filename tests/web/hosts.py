"""Other people's websites, on an origin of their own, and nginx in front of ours."""

import asyncio
import shutil
import socket
import threading
from contextlib import asynccontextmanager, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from tests.support.services import require, unavailable
from tests.web.harness import PATIENCE_SECONDS

STRICT_POLICY = (
    "default-src 'none'; script-src {server}; connect-src {server}; img-src blob:; "
    "style-src 'nonce-page'; require-trusted-types-for 'script'; trusted-types 'none'"
)
PAGE = """<!doctype html><html lang="{lang}"><meta charset="utf-8"><title>A shop</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style nonce="page">html {{ color-scheme: light dark }} body {{ font: 16px sans-serif }}</style>
<main><h1>A shop</h1><button>Basket</button>{body}</main>"""
NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
  uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server {{ listen 127.0.0.1:{port}; {location} }}
}}"""


class Host:
    def __init__(self, origin, pages):
        self.origin, self._pages, self._numbers = origin, pages, count()

    def page(self, server, body="", *, lang="en", strict=True, **data):
        """The address of a page with the widget's tag, by default under the strictest policy."""
        data = {"site": "shop", **data}
        attributes = " ".join(f'data-{name}="{value}"' for name, value in data.items() if value)
        tag = f'<script src="{server}/widget.js" {attributes} async></script>'
        policy = STRICT_POLICY.format(server=f"{server}/") if strict else None
        path = f"/{next(self._numbers)}"
        self._pages[path] = PAGE.format(lang=lang, body=body + tag), policy
        return self.origin + path


@contextmanager
def website():
    pages = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            html, policy = pages.get(self.path, ("", None))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            if policy:
                self.send_header("Content-Security-Policy", policy)
            self.end_headers()
            self.wfile.write(html.encode())

        def log_message(self, *_):
            """Keeps the tests' output clean."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield Host(f"http://localhost:{server.server_port}", pages)
        server.shutdown()


@asynccontextmanager
async def nginx(folder, location):
    """Real nginx with one `location` block, and everything else at its default."""
    require("nginx")
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program:
        unavailable("nginx is not installed. Install it to test the widget behind a proxy.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "nginx.conf").write_text(NGINX.format(port=port, location=location))
    arguments = ("-p", folder, "-c", "nginx.conf", "-e", "stderr")
    process = await asyncio.create_subprocess_exec(program, *arguments)
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not _accepts(port):
                assert process.returncode is None, "nginx did not start."
                await asyncio.sleep(0.02)
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
