"""A third platform in one file: a chat of lines over TCP, in which each connection is a channel.

Run it, connect with `nc 127.0.0.1 7000`, and type a task. To press a button, type its label.
"""

import asyncio
import os
import secrets
from collections.abc import Mapping, Sequence
from datetime import datetime

from threadcrew import Crew, Person
from threadcrew_bots import (
    Arrival,
    Attachment,
    Bot,
    Click,
    Origin,
    Place,
    Platform,
    Post,
    Rate,
    Refused,
    ServeOptions,
    Unreachable,
)


class LineChat(Platform):
    name = "lines"
    command = ""
    max_upload_bytes = 2**20
    max_field_characters = max_fields = 0

    def __init__(self) -> None:
        self.channels: dict[str, asyncio.StreamWriter] = {}
        self.buttons: dict[tuple[str, str], str] = {}

    def fits(self, text: str) -> bool:
        return len(text) <= 4000

    def rates(self, act: str, place: Place) -> Sequence[Rate]:
        return [Rate(place.channel, count=20, seconds=1)]

    async def send(self, place: Place, post: Post, tag: str, files: Mapping[str, bytes]) -> str:
        if not post.transient:  # A line cannot be edited, so only its final form is shown.
            self.buttons |= {(place.channel, each.label): each.value for each in post.buttons}
            labels = " ".join(f"[{each.label}]" for each in post.buttons)
            self._write(place, post.author, post.text, post.footer, labels, *files)
        return "draft" if post.transient else "final"

    async def edit(self, place: Place, message: str, post: Post) -> None:
        if message == "draft":
            await self.send(place, post, "", {})
        else:
            self._write(place, post.footer)

    async def find(self, place: Place, post: Post, tag: str, since: datetime) -> str | None:
        raise Refused("This chat keeps no history.")

    async def remove(self, place: Place, message: str) -> None:
        """Only progress is ever removed, and none was shown."""

    async def open_thread(self, channel: str, root: str, title: str) -> Place:
        return Place(channel=channel)

    async def whisper(self, to: Origin, text: str) -> None:
        self._write(to.place, text)

    async def person(self, origin: Origin) -> Person:
        return Person(
            id=f"lines:{origin.user}", name="You", channel=f"lines:{origin.place.channel}"
        )

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        raise Refused("This chat has no files.")

    def _write(self, place: Place, *lines: str | None) -> None:
        if place.channel not in self.channels:
            raise Unreachable("The connection has closed.")
        text = "\n".join(filter(None, lines))
        harmless = "".join(char for char in text if char.isprintable() or char in "\n\t")
        self.channels[place.channel].write(f"{harmless}\n\n".encode())


async def serve(crew: Crew, options: ServeOptions | None = None) -> None:
    chat = LineChat()
    bot = Bot(crew, chat)

    async def listen(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        id = secrets.token_hex(8)
        origin, chat.channels[id] = Origin(user=id, place=Place(channel=id)), writer
        async for line in reader:
            text = line.decode(errors="replace").strip()
            if not (value := chat.buttons.get((id, text))):
                await bot.receive(
                    Arrival(id=secrets.token_hex(8), origin=origin, text=text, in_place=True)
                )
            elif bot.opens_a_form(value):
                await chat.whisper(origin, "This chat has no forms. Write a message instead.")
            elif isinstance(refusal := await bot.click(Click(origin=origin, value=value)), str):
                await chat.whisper(origin, refusal)
        chat.channels.pop(id).close()

    port = int(os.environ.get("LINE_CHAT_PORT", "7000"))
    async with await asyncio.start_server(listen, "127.0.0.1", port) as server:
        print(f"Listening on port {server.sockets[0].getsockname()[1]}", flush=True)
        await bot.run()


async def main() -> None:
    async with Crew(role="serve") as crew:
        await serve(crew)


if __name__ == "__main__":
    asyncio.run(main())
