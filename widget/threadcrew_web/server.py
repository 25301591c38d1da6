"""The web adapter: listens, serves, and returns when told to stop."""

import asyncio
import errno
import socket
from ipaddress import ip_address
from types import FrameType

import uvicorn

from threadcrew.adapters import ServeOptions
from threadcrew.crew.crew import Crew
from threadcrew.errors import SetupError
from threadcrew.sockets import listening_socket
from threadcrew_web.app import create_app
from threadcrew_web.sites.demo import DemoReach

GRACE_SECONDS = 3

_REMEDIES = {
    errno.EADDRINUSE: "Stop the program that is using it, or choose another with --port.",
    errno.EACCES: "Choose a port above 1023 with --port.",
}


async def serve(crew: Crew, options: ServeOptions) -> None:
    """Serve until SIGINT, SIGTERM or cancellation."""
    with _listen(options.host, options.port) as listener:
        # FastAPI is slow to build its routes, and the sandbox can be starting meanwhile.
        server = await asyncio.to_thread(_Server, crew, options, listener)
        running = asyncio.create_task(server.serve([listener]))
        try:
            await asyncio.shield(running)
        finally:
            server.should_exit = True
            await running


def demo_reach(address: str, *, asked_for: bool) -> DemoReach:
    if asked_for:
        return "shared"
    return "local" if ip_address(address).is_loopback else "off"


class _Server(uvicorn.Server):
    def __init__(self, crew: Crew, options: ServeOptions, listener: socket.socket) -> None:
        self._options = options
        self._host, self._port = listener.getsockname()[:2]
        self._closing = asyncio.Event()
        demo = demo_reach(self._host, asked_for=options.demo)
        config = uvicorn.Config(
            create_app(crew, demo=demo, closing=self._closing, options=options),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=bool(crew.settings.trusted_proxies),
            forwarded_allow_ips=list(crew.settings.trusted_proxies),
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._options.announce(_url(self._host, self._port))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._closing.set()  # uvicorn waits for open responses, and a stream has no end of its own.
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's own raises the signal again, which would kill the crew before it closes."""
        self.force_exit = self.should_exit
        self.should_exit = True


def _url(address: str, port: int) -> str:
    """One that a browser can open, which "every address" is not."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise SetupError(f"There is no port {port}. Choose one up to 65535 with --port.")
    try:
        return listening_socket(host, port)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        remedy = _REMEDIES.get(error.errno or 0, "Give --host an address of this machine.")
        raise SetupError(f"Cannot listen on port {port} of {host}: {cause}. {remedy}") from None
