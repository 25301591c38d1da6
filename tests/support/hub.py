"""A model hub on loopback, for HF_ENDPOINT."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

REVISION = "a" * 40


class Hub:
    def __init__(self):
        self.repositories = {}
        """Each repository's files, by name."""
        self.downloads = []
        """The name and starting offset of every GET of a file."""
        self.stop_at = None
        """No byte from this offset on is sent: the connection drops, or hangs if `hangs`."""
        self.hangs = False
        self.ignores_ranges = False
        self.corrupts = False
        self.claimed_size = None
        self.resume = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.hub = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.stop()

    def stop(self):
        self.resume.set()
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server.hub, unquote(urlsplit(self.path).path)
        listing = re.fullmatch("/api/models/(.+)", path)
        file = re.fullmatch(f"/(.+)/resolve/{REVISION}/(.+)", path)
        if listing and listing[1] in hub.repositories:
            siblings = [{"rfilename": name} for name in hub.repositories[listing[1]]]
            body = json.dumps({"id": listing[1], "sha": REVISION, "siblings": siblings}).encode()
            self._begin(200, {"Content-Length": len(body)})
            self.wfile.write(body)
        elif file and file[2] in hub.repositories.get(file[1], {}):
            self._send_file(hub, file[2], hub.repositories[file[1]][file[2]])
        else:
            self._begin(404, {"Content-Length": 0})

    do_HEAD = do_GET

    def _send_file(self, hub, name, content):
        if self.command == "HEAD":
            size, etag = hub.claimed_size or len(content), hashlib.sha256(content).hexdigest()
            self._begin(200, {"Content-Length": size, "ETag": etag, "X-Repo-Commit": REVISION})
            return
        asked = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        start = int(asked[1]) if asked and not hub.ignores_ranges else 0
        hub.downloads.append((name, start))
        content = content[::-1] if hub.corrupts else content
        self._begin(206 if start else 200, {"Content-Length": len(content) - start})
        stop_at = hub.stop_at
        self.wfile.write(content[start:stop_at])
        if stop_at is not None and hub.hangs:
            hub.resume.wait()

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *args):
        """Keeps the tests' output clean."""
