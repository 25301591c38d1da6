"""A site on loopback, which is also an index with one package."""

import hashlib
import io
import ssl
import subprocess
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BIG = bytes(range(256)) * 20_000
WHEEL = "greeting-1.0-py3-none-any.whl"


def _wheel():
    files = {
        "greeting.py": "WORD = 'installed'",
        "greeting-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
        "greeting-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "greeting-1.0.dist-info/RECORD": "",
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


PAGES = {
    "/": b"hello",
    "/big": BIG,
    "/simple/greeting/": f'<a href="/{WHEEL}">{WHEEL}</a>'.encode(),
    f"/{WHEEL}": _wheel(),
}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.visits.append((self.path, dict(self.headers)))
        if self.path.startswith("/to/"):
            self._answer(302, b"", Location=f"http://{self.path.removeprefix('/to/')}/")
        else:
            self._answer(200 if self.path in PAGES else 404, PAGES.get(self.path, b""))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self._answer(200, hashlib.sha256(body).hexdigest().encode())

    def _answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {
            "Content-Type": "text/html",
            "Content-Length": len(body),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serving(certificate=None):
    with _Server(("127.0.0.1", 0), _Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.visits, server.host = [], f"localhost:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def make_certificate(path):
    """With its key, in one file."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    names = "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
    arguments = [*command.split(), *names.split(), "-keyout", "-", "-out", "-"]
    path.write_bytes(subprocess.run(arguments, check=True, capture_output=True).stdout)
    return path
