"""The host's end of the connections that a runner carries over its stream."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from threadcrew.sandbox.changes import BrokenProtocol
from threadcrew.sandbox.guest.protocol import MAX_TUNNELS, TUNNEL, Kind, frame
from threadcrew.sandbox.proxy import Proxy
from threadcrew.waiting import cancel_all

Send = Callable[[bytes], Awaitable[None]]


class Tunnel:
    """Each side sends one piece and waits to be asked for more, so nothing piles up."""

    def __init__(self, number: int, send: Send) -> None:
        self._number, self._send = number, send
        self._unread: asyncio.Queue[bytes] = asyncio.Queue(maxsize=1)
        self._has_read = False
        self.more_wanted = asyncio.Event()

    def deliver(self, data: bytes) -> None:
        if self._unread.full():
            raise BrokenProtocol("more for a connection than it was asked for")
        self._unread.put_nowait(data)

    async def read(self) -> bytes:
        if self._has_read:
            await self.tell(Kind.MORE)
        self._has_read = True
        return await self._unread.get()

    async def write(self, data: bytes) -> None:
        self.more_wanted.clear()
        await self.tell(Kind.BYTES, data)
        await self.more_wanted.wait()

    async def tell(self, kind: Kind, data: bytes = b"") -> None:
        with suppress(OSError):  # If the runner is gone, the exchange will find out why.
            await self._send(frame(kind, TUNNEL.pack(self._number) + data))


class Tunnels:
    def __init__(self, send: Send, proxy: Proxy) -> None:
        self._send, self._proxy = send, proxy
        self._open: dict[int, tuple[Tunnel, asyncio.Task[None]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def hear(self, kind: int, payload: bytes) -> None:
        if len(payload) < TUNNEL.size:
            raise BrokenProtocol("a frame for no connection")
        (number,) = TUNNEL.unpack_from(payload)
        if kind == Kind.OPEN:
            self._start(number)
        elif number not in self._open:
            pass  # It crossed with our own CLOSE.
        elif kind == Kind.BYTES:
            self._open[number][0].deliver(payload[TUNNEL.size :])
        elif kind == Kind.MORE:
            self._open[number][0].more_wanted.set()
        else:
            self._open.pop(number)[1].cancel()

    async def close(self) -> None:
        self._proxy.close()
        await cancel_all(self._tasks)

    def _start(self, number: int) -> None:
        if number in self._open or len(self._open) >= MAX_TUNNELS:
            raise BrokenProtocol("too many connections")
        tunnel = Tunnel(number, self._send)
        task = asyncio.create_task(self._serve(number, tunnel))
        self._open[number] = tunnel, task
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, number: int, tunnel: Tunnel) -> None:
        await self._proxy.serve(tunnel)
        self._open.pop(number, None)
        await tunnel.tell(Kind.CLOSE)
