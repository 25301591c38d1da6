"""A job's only way out: an HTTP proxy, on the host, that connects to listed hosts alone."""

import asyncio
import re
import socket
from collections.abc import Sequence
from contextlib import closing, suppress
from ipaddress import ip_address
from typing import NamedTuple, Protocol

from threadcrew.hosts import Host
from threadcrew.sandbox.addresses import Address, Network, may_be_reached
from threadcrew.sandbox.guest.protocol import CHUNK_BYTES
from threadcrew.sandbox.interface import Refusal
from threadcrew.threads import in_daemon_thread

MAX_HEAD_BYTES = 64 * 2**10
MAX_NAMES = 200
MAX_NOTED_HOSTS = 10
CONNECT_SECONDS = 10.0

_CONNECT = re.compile(r"CONNECT (?P<host>[!-~]+) HTTP/1\.[01]")
_PLAIN = re.compile(
    r"(?P<method>[A-Z]+) http://(?P<host>[\w.:\[\]-]+)(?P<path>[/?]\S*)? (?P<version>HTTP/1\.[01])"
)
_OURS_TO_SET = re.compile(r"(host|connection|keep-alive|proxy-[\w-]+)\s*:", re.IGNORECASE)


class Client(Protocol):
    async def read(self) -> bytes: ...

    async def write(self, data: bytes) -> None: ...


class _Request(NamedTuple):
    host: Host
    head: bytes | None
    """What to send on, for plain HTTP. A CONNECT has nothing."""


class _Declined(Exception):
    """With a status and its reason, which is all that most clients show."""


async def resolve(name: str) -> list[Address]:
    # A look-up cannot be cancelled, so it must not hold one of the event loop's few threads.
    found = await in_daemon_thread(lambda: socket.getaddrinfo(name, None, type=socket.SOCK_STREAM))
    return [ip_address(entry[4][0]) for entry in found]


class Proxy:
    """Serves one job, and remembers where it went and where it was not let."""

    def __init__(self, hosts: Sequence[str], private_addresses: Sequence[Network]) -> None:
        self._hosts = hosts
        self._private_addresses = private_addresses
        self._lookups: dict[str, asyncio.Task[list[Address]]] = {}
        self.blocked: dict[str, Refusal] = {}
        self.reached: list[str] = []

    async def serve(self, client: Client) -> None:
        try:
            head, early = await _read_head(client)
            request = _parse(head)
            reader, writer = await self._connect(request.host)
        except _Declined as why:
            reply = f"HTTP/1.1 {why}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
            await client.write(reply.encode())
            return
        with closing(writer):
            if request.head is None:
                await client.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            writer.write((request.head or b"") + early)
            async with asyncio.TaskGroup() as both_ways:
                upload = both_ways.create_task(_upload(client, writer))
                with suppress(OSError):
                    if request.head:
                        await _warn_of_the_close(reader, client)
                    while data := await reader.read(CHUNK_BYTES):
                        await client.write(data)
                upload.cancel()

    def close(self) -> None:
        for lookup in self._lookups.values():
            lookup.cancel()

    async def _connect(self, host: Host) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        if not host.is_among(self._hosts):  # Before the look-up, which could itself carry data out.
            raise self._block(host, "not_listed")
        if not (found := await self._addresses_of(host.name)):
            raise _Declined(f"502 {host.name} could not be looked up")
        allowed = [each for each in found if may_be_reached(each, self._private_addresses)]
        if not allowed:
            raise self._block(host, "private_address")
        for address in allowed:
            # By the address that was checked, as a second look-up could give another.
            with suppress(OSError):
                async with asyncio.timeout(CONNECT_SECONDS):
                    streams = await asyncio.open_connection(str(address), host.port)
                if host.entry not in self.reached and len(self.reached) < MAX_NOTED_HOSTS:
                    self.reached.append(host.entry)
                return streams
        raise _Declined(f"502 {host} does not answer")

    async def _addresses_of(self, name: str) -> list[Address]:
        async def look_up() -> list[Address]:
            try:
                return await resolve(name)
            except OSError:
                return []

        if name not in self._lookups:
            if len(self._lookups) >= MAX_NAMES:
                raise _Declined(f"429 One execution may reach at most {MAX_NAMES} hosts")
            self._lookups[name] = asyncio.create_task(look_up())
        return await asyncio.shield(self._lookups[name])

    def _block(self, host: Host, refusal: Refusal) -> _Declined:
        if len(self.blocked) < MAX_NOTED_HOSTS:
            self.blocked[host.entry] = refusal
        return _Declined(f"403 The sandbox may not reach {host.entry}")


async def _read_head(client: Client) -> tuple[str, bytes]:
    """The request's head, and whatever came with it."""
    received = bytearray()
    while (end := received.find(b"\r\n\r\n", 0, MAX_HEAD_BYTES)) < 0:
        if len(received) >= MAX_HEAD_BYTES:
            raise _Declined("431 The request's headers are too long")
        received += await client.read()
    return received[:end].decode("latin-1"), bytes(received[end + 4 :])


def _parse(head: str) -> _Request:
    first, *headers = head.split("\r\n")
    line = _CONNECT.fullmatch(first) or _PLAIN.fullmatch(first)
    try:
        named = Host.parse(line["host"]) if line else None
    except ValueError:
        named = None
    if not (line and named) or "*" in named.name or re.search("[\r\n]", "".join(headers)):
        raise _Declined("400 The sandbox's proxy takes only CONNECT and http:// addresses")
    if line.re is _CONNECT:
        return _Request(Host(named.name, named.port or 443), None)
    lines = [
        f"{line['method']} /{(line['path'] or '').removeprefix('/')} {line['version']}",
        f"Host: {named}",
        "Connection: close",  # The next request may be for another host, so it needs its own check.
        *(header for header in headers if not _OURS_TO_SET.match(header)),
    ]
    rewritten = "\r\n".join([*lines, "", ""]).encode("latin-1")
    return _Request(Host(named.name, named.port or 80), rewritten)


async def _warn_of_the_close(reader: asyncio.StreamReader, client: Client) -> None:
    """A server need not repeat our `Connection: close`, and the client would then send again."""
    with suppress(ValueError):  # A line without end is no HTTP.
        if status := await reader.readline():
            await client.write(status + b"Connection: close\r\n" * status.startswith(b"HTTP/"))


async def _upload(client: Client, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while True:
            writer.write(await client.read())
            await writer.drain()
