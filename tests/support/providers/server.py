"""What the provider servers share: the script, the record of requests and the HTTP."""

import base64
import hashlib
import json
import re
import select
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Literal


@dataclass(frozen=True)
class Reply:
    text: str = ""
    reasoning: str = ""
    calls: Sequence[tuple[str, dict | str]] = ()
    """Each tool's name and arguments. A string is sent as it is, where the protocol can."""
    usage: tuple[int, int] | Literal["counted"] | None = (11, 7)
    """A server that stands for Claude can count the prompt itself, by the rules of its cache."""
    end: Literal["stop", "length", "filtered", "cut", "closed", "stall"] = "stop"
    """`cut` drops the connection, `closed` ends the body with no finish reason, `stall` hangs."""

    @classmethod
    def of(cls, scripted):
        """The same reply as a `ScriptedModel` would give."""
        if isinstance(scripted, str):
            return cls(scripted)
        return cls(calls=[(call.name, json.loads(call.arguments)) for call in scripted.tool_calls])

    @property
    def finishes(self):
        return self.end in ("stop", "length", "filtered")


@dataclass(frozen=True)
class Failure:
    status: int
    message: str = "Something went wrong."
    code: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    """A body as it is, with each part in an HTTP chunk of its own."""

    parts: Sequence[bytes]
    status: int = 200
    content_type: str = "text/event-stream"
    end: str = "stop"
    """As for a Reply: `cut` and `stall` leave the body unfinished."""


@dataclass(frozen=True)
class Request:
    path: str
    headers: Mapping[str, str]
    body: dict

    @property
    def text(self):
        """The whole body, for asking whether the model was shown something."""
        return json.dumps(self.body, ensure_ascii=False)


class Refused(Exception):
    """The request breaks one of the provider's rules."""


def require(condition, message):
    if not condition:
        raise Refused(message)


def pieces(text):
    return re.findall(r"\s*\S+|\s+", text)


def halves(arguments):
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return written[: len(written) // 2], written[len(written) // 2 :]


def signature_of(*signed):
    digest = hashlib.sha256(json.dumps(signed, sort_keys=True).encode()).digest()
    return base64.b64encode(digest).decode()


def as_json(value):
    return Raw([json.dumps(value).encode()], content_type="application/json")


def sse(data, event=None):
    return (f"event: {event}\n" if event else "") + f"data: {json.dumps(data)}\n\n"


class ProviderServer(ABC):
    model: str
    path: str
    key = "test-key-5f1c9a7e3b2d4860"

    def __init__(self, *steps, tls=None):
        self.requests = []
        self.looked_up = []
        self.pages = {}
        """What the server says of itself, by path: JSON, a Failure or Raw."""
        self.refusals = []
        self.issued = []
        """What it has sent of its reasoning, and wants back."""
        self.unused = deque(steps)
        self.stalled = threading.Event()
        self.hung_up = threading.Event()
        self.closing = threading.Event()
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.provider = self
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.base_url = f"{'https' if tls else 'http'}://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def script(self, *steps):
        """Queue answers: text, a Reply, a Failure, Raw, or a function from the Request to one."""
        self.unused.extend(steps)

    @property
    def settings(self):
        return {"model": self.model, "model_api_base": self.base_url, "model_api_key": self.key}

    @property
    def environment(self):
        return {f"THREADCREW_{name.upper()}": value for name, value in self.settings.items()}

    def answer(self, request):
        self.requests.append(request)
        if not re.fullmatch(self.path, request.path):
            return Failure(404, f"There is nothing at {request.path}.")
        if failure := self.check_key(request.headers):
            return failure
        try:
            self.check(request.body)
            require(self.unused, "The test scripted no reply for this request.")
        except Refused as refusal:
            self.refusals.append(str(refusal))
            return Failure(400, str(refusal))
        step = self.unused.popleft()
        step = step(request) if callable(step) else step
        return Reply(step) if isinstance(step, str) else step

    @abstractmethod
    def check_key(self, headers):
        """The provider's answer to a wrong key, or None."""

    @abstractmethod
    def check(self, body):
        """Raise Refused for what the provider refuses."""

    @abstractmethod
    def events(self, reply, request):
        """The reply as server-sent events."""

    @abstractmethod
    def error_body(self, failure):
        """The failure as the provider's JSON."""


class _Http(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        provider = self.server.provider
        provider.looked_up.append(self.path)
        page = provider.pages.get(self.path, Failure(404, "Not found."))
        self._send(page if isinstance(page, Failure | Raw) else as_json(page))

    def do_POST(self):
        provider = self.server.provider
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, body)
        self._send(provider.answer(request), request)

    def _send(self, answer, request=None):
        provider = self.server.provider
        try:
            if isinstance(answer, Failure):
                self._fail(answer, json.dumps(provider.error_body(answer)).encode())
            elif isinstance(answer, Raw):
                self._stream(answer)
            else:
                events = [event.encode() for event in provider.events(answer, request)]
                self._stream(Raw(events, end=answer.end))
        except ConnectionError:
            provider.hung_up.set()

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in {**headers, "Connection": "close"}.items():
            self.send_header(name, value)
        self.end_headers()

    def _fail(self, failure, body):
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        self._begin(failure.status, {**headers, **failure.headers})
        self.wfile.write(body)

    def _stream(self, reply):
        headers = {"Content-Type": reply.content_type, "Transfer-Encoding": "chunked"}
        self._begin(reply.status, headers)
        for event in reply.parts:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(event), event))
        if reply.end == "stall":
            self._wait_for_hang_up()
        elif reply.end != "cut":
            self.wfile.write(b"0\r\n\r\n")

    def _wait_for_hang_up(self):
        provider = self.server.provider
        provider.stalled.set()
        while not provider.closing.is_set():
            readable, _, _ = select.select([self.connection], [], [], 0.05)
            if readable and not self.connection.recv(1):
                raise ConnectionResetError

    def log_message(self, *args):
        """Keeps the tests' output clean."""
