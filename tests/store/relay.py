"""A loopback relay in front of a test's Redis, which goes wrong the way a network does."""

import asyncio
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self._port = port
        self._cuts = []
        self._writers = set()
        self._silenced = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"redis://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/0"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for writer in self._writers:
            writer.close()

    def lose_the_next_reply(self, meanwhile=None):
        """Redis carries the command out. Then `meanwhile` runs, and the connection drops."""
        self._cuts.append(meanwhile)

    @property
    def has_lost_it(self):
        return not self._cuts

    def silence_open_connections(self):
        self._silenced |= self._writers

    async def _serve(self, client_reader, client):
        redis_reader, redis = await asyncio.open_connection("127.0.0.1", self._port)
        self._writers |= {client, redis}
        await asyncio.gather(
            self._carry(client_reader, redis, are_replies=False),
            self._carry(redis_reader, client, are_replies=True),
        )

    async def _carry(self, reader, writer, *, are_replies):
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                if are_replies and self._cuts:
                    if meanwhile := self._cuts.pop():
                        await meanwhile()
                    break
                if writer not in self._silenced:
                    writer.write(data)
        writer.close()
