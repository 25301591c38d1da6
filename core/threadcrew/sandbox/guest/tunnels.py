"""What code takes for its proxy: a port whose connections are carried to the host, unread."""

import itertools
import socket
from dataclasses import dataclass

from . import host
from .protocol import CHUNK_BYTES, MAX_TUNNELS, TUNNEL, Kind


@dataclass
class _Tunnel:
    client: socket.socket
    unwritten: bytes = b""
    may_send: bool = True


class Tunnels:
    # Never repeated, so that a late frame for an earlier job's tunnel finds none.
    _numbers = itertools.count()

    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setblocking(False)
        self._open: dict[int, _Tunnel] = {}
        self.port: int = self._listener.getsockname()[1]

    def to_read(self) -> list[int]:
        listening = [self._listener.fileno()] if len(self._open) < MAX_TUNNELS else []
        return listening + [each.client.fileno() for each in self._open.values() if each.may_send]

    def to_write(self) -> list[int]:
        return [each.client.fileno() for each in self._open.values() if each.unwritten]

    def serve(self, readable: list[int], writable: list[int]) -> None:
        for number, tunnel in [*self._open.items()]:
            try:
                if tunnel.client.fileno() in writable:
                    _write(number, tunnel)
                if tunnel.client.fileno() in readable:
                    _read(number, tunnel)
            except (OSError, EOFError):
                self._open.pop(number).client.close()
                host.send(Kind.CLOSE, TUNNEL.pack(number))
        if self._listener.fileno() in readable:
            self._accept()

    def hear(self, kind: Kind, payload: bytes) -> None:
        (number,) = TUNNEL.unpack_from(payload)
        if not (tunnel := self._open.get(number)):
            return
        if kind is Kind.BYTES:
            tunnel.unwritten = payload[TUNNEL.size :]
        elif kind is Kind.MORE:
            tunnel.may_send = True
        elif kind is Kind.CLOSE:
            self._open.pop(number).client.close()

    def close(self) -> None:
        self._listener.close()
        for tunnel in self._open.values():
            tunnel.client.close()

    def _accept(self) -> None:
        try:
            client, _ = self._listener.accept()
        except OSError:
            return  # It has hung up already.
        client.setblocking(False)
        number = next(self._numbers)
        self._open[number] = _Tunnel(client)
        host.send(Kind.OPEN, TUNNEL.pack(number))


def _write(number: int, tunnel: _Tunnel) -> None:
    tunnel.unwritten = tunnel.unwritten[tunnel.client.send(tunnel.unwritten) :]
    if not tunnel.unwritten:
        host.send(Kind.MORE, TUNNEL.pack(number))


def _read(number: int, tunnel: _Tunnel) -> None:
    if not (data := tunnel.client.recv(CHUNK_BYTES)):
        raise EOFError
    tunnel.may_send = False
    host.send(Kind.BYTES, TUNNEL.pack(number) + data)
