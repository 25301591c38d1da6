"""A chat with threads that lives in memory, so that a bot keeps every kind of its records."""

import asyncio
from contextlib import asynccontextmanager

from threadcrew import Person
from threadcrew.waiting import cancel_all
from threadcrew_bots import Bot, Origin, Place, Platform, Refused

CHANNEL = Origin(user="member", place=Place(channel="general"))
THREAD = Origin(user="member", place=Place(channel="general", thread="request"))
MEMBER = Person(id="chat:member", name="Member", channel="chat:general")


class Chat(Platform):
    """It has only what the first release required, and must never need more."""

    name, command = "chat", "/crew"
    max_upload_bytes, max_field_characters, max_fields = 2**20, 3000, 5

    def __init__(self):
        self.sent, self.edited = {}, {}

    def fits(self, text):
        return len(text) <= 4000

    def rates(self, act, place):
        return []

    async def send(self, place, post, tag, files):
        self.sent[tag] = post
        return tag

    async def edit(self, place, message, post):
        (self.sent if message in self.sent else self.edited)[message] = post

    async def remove(self, place, message):
        self.sent.pop(message, None)

    async def open_thread(self, channel, root, title):
        return Place(channel=channel, thread=root)

    async def find(self, place, post, tag, since):
        return tag if tag in self.sent else None

    async def whisper(self, to, text):
        raise Refused("This chat has no whispers.")

    async def person(self, origin):
        return MEMBER

    async def download(self, attachment, limit):
        raise Refused("This chat has no files.")

    def button(self, label):
        """Its message's id and its value, if it has been posted."""
        buttons = ((id, it) for id, post in self.sent.items() for it in post.buttons)
        return next(((id, it.value) for id, it in buttons if it.label == label), None)

    @asynccontextmanager
    async def bot(self, crew):
        bot = Bot(crew, self)
        running = asyncio.create_task(bot.run())
        try:
            yield bot
        finally:
            await cancel_all([running])


async def until(is_so):
    async with asyncio.timeout(60):
        while not is_so():
            await asyncio.sleep(0.02)
