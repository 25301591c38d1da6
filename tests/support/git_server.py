"""`git http-backend` on loopback, behind basic authentication."""

import base64
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "a-token-that-only-reads"
LOGIN = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.on_request(self.path)
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers["Authorization"] != f"Basic {LOGIN}":
            self._answer(401, ["WWW-Authenticate: Basic"])
        elif path.startswith("/moved/"):
            self._answer(302, [f"Location: {self.path.replace('/moved/', '/shop/')}"])
        elif path.startswith("/tactless/"):
            self._answer(500, ["Content-Type: text/plain"], f"{TOKEN} {LOGIN}".encode())
        else:
            self._pass_on(path, query, body)

    do_POST = do_GET

    def _pass_on(self, path, query, body):
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        done = subprocess.run(
            ["git", "http-backend"], env=variables, input=body, capture_output=True
        )
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        self._answer(404 if b"Status: 404" in head else 200, head.decode().splitlines(), content)

    def _answer(self, status, headers, content=b""):
        self.send_response(status)
        for header in [*headers, f"Content-Length: {len(content)}"]:
            self.send_header(*header.split(": ", 1))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.url = folder, f"http://127.0.0.1:{server.server_port}"
        server.on_request = lambda path: None
        server.handle_error = lambda *_: None  # A client that gives up is part of some tests.
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
