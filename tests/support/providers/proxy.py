"""A forward proxy on loopback that leads to one server and records what it is asked."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


@contextmanager
def proxy_to(server):
    """Yields the proxy's `host:port`, and a list that gains the head of each request."""
    heads = []
    target = ("127.0.0.1", urlsplit(server.base_url).port)

    class Handler(BaseRequestHandler):
        def handle(self):
            head = b""
            while not head.endswith(b"\r\n\r\n") and (byte := self.request.recv(1)):
                head += byte
            heads.append(head.decode())
            with suppress(ConnectionError), socket.create_connection(target) as onward:
                if head.startswith(b"CONNECT"):
                    self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    onward.sendall(head.replace(b"http://127.0.0.1:%d" % target[1], b"", 1))
                _relay(self.request, onward)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{proxy.server_address[1]}", heads
        finally:
            proxy.shutdown()


def _relay(one, other):
    while True:
        for source in select.select([one, other], [], [])[0]:
            if not (data := source.recv(65_536)):
                return
            (other if source is one else one).sendall(data)
