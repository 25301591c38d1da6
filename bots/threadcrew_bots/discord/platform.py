"""Discord as a Platform: everything that the shared half asks of it."""

import asyncio
import io
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import discord

from threadcrew.errors import TooLarge
from threadcrew.settings import Settings
from threadcrew.teams.people import Person
from threadcrew_bots.discord import components, markup, people, reading
from threadcrew_bots.discord.ephemeral import EphemeralReplies
from threadcrew_bots.discord.errors import HAS_A_THREAD, THREAD_IS_ARCHIVED, translated
from threadcrew_bots.discord.permissions import lacking
from threadcrew_bots.discord.session import Session, id_of
from threadcrew_bots.failures import Refused, Unreachable
from threadcrew_bots.incoming import Attachment, Origin, Remark
from threadcrew_bots.outgoing import Place, Post
from threadcrew_bots.platform import Act, Platform, Rate
from threadcrew_bots.presenter.markdown import literal

MAX_HISTORY = 100
_NONCE_LASTS = timedelta(minutes=1)
"""At the least. Discord says "a few minutes"."""
_CLOCKS_DIFFER = timedelta(seconds=10)
SECOND = 1.0
_CALLS_A_SECOND = 35
"""Of Discord's 50. The rest is for reading, and for opening threads."""


class DiscordPlatform(Platform):
    name = "discord"
    max_upload_bytes = 10 * 2**20
    max_field_characters = components.MAX_FIELD_CHARACTERS
    max_fields = components.MAX_FIELDS
    fits = staticmethod(markup.fits)

    def __init__(self, settings: Settings) -> None:
        self.command = settings.discord_command
        self.replies = EphemeralReplies()
        self._current: Session | None = None
        self._is_ready = asyncio.Event()
        self._askers: dict[str, str] = {}

    def use(self, session: Session | None) -> None:
        """While there is none, every call waits."""
        self._current = session
        if session:
            self._is_ready.set()
        else:
            self._is_ready.clear()

    async def session(self) -> Session:
        while self._current is None:
            await self._is_ready.wait()
        return self._current

    def rates(self, act: Act, place: Place) -> Sequence[Rate]:
        """The library obeys each route's bucket as the headers tell it. This paces progress."""
        count, seconds = (5, 4) if act == "edit" else (_CALLS_A_SECOND, 1)
        here = Rate(f"{act}:{place.thread or place.channel}", count, seconds * SECOND)
        return here, Rate("all", _CALLS_A_SECOND, SECOND)

    async def send(self, place: Place, post: Post, tag: str, files: Mapping[str, bytes]) -> str:
        try:
            message = await self._send(place, post, tag, files)
        except Unreachable as error:
            if files:  # If text cannot be posted either, the note about this finds that out.
                why = await self._lacking(place, "attach_files")
                raise Refused(why or str(error)) from None
            raise
        if message.content != markup.content(post):
            # The nonce brought back an earlier message, which may since have been deleted.
            try:
                await self.edit(place, str(message.id), post)
            except Refused:
                message = await self._send(place, post, f"{tag}2", files)
        if post.invites:
            self._askers[str(message.id)] = post.invites
        return str(message.id)

    async def find(self, place: Place, post: Post, tag: str, since: datetime) -> str | None:
        """History shows no nonce, so this goes by content. Soon after, the nonce settles doubts."""
        client = (await self.session()).client
        after = since if datetime.now(UTC) - since < _NONCE_LASTS else since - _CLOCKS_DIFFER
        sought = (markup.content(post), [upload.size for upload in post.uploads])
        async with translated(await self._lacking(place, "view_channel")):
            async for each in (await self._in(place)).history(limit=MAX_HISTORY, after=after):
                found = (each.content, [file.size for file in each.attachments])
                if each.author == client.user and found == sought:
                    return str(each.id)
        return None

    async def edit(self, place: Place, message: str, post: Post) -> None:
        # Unlike a whole message, a partial one sends no flags, and so keeps previews off.
        target = (await self._in(place)).get_partial_message(int(message))
        content, view = markup.content(post), components.view(post.buttons)
        await self._change(place, lambda: target.edit(content=content, view=view))

    async def remove(self, place: Place, message: str) -> None:
        await self._change(place, (await self._in(place)).get_partial_message(int(message)).delete)

    async def open_thread(self, channel: str, root: str, title: str) -> Place:
        here, thread = Place(channel=channel), Place(channel=channel, thread=root)
        session, asker = await self.session(), self._askers.pop(root, None)
        if reading.has_no_threads(await session.channel(int(channel))):
            return here
        why = await self._lacking(here, "create_public_threads", "send_messages_in_threads")
        try:
            if why:
                raise Refused(why)
            await self._start_thread(channel, root, title)
        except (Refused, Unreachable) as error:
            with suppress(Refused):
                text = f"I cannot open a thread, so I answer here. {literal(str(error))}"
                await self._reply(here, root, text, nonce=root)
            return here
        if asker:  # Only its members see a thread in their sidebar.
            with suppress(Refused, Unreachable):
                async with translated():
                    await session.client.http.add_user_to_thread(root, asker)
        return thread

    async def whisper(self, to: Origin, text: str) -> None:
        """In private after a command. Else as a reply, or directly where the bot may not post."""
        if reply := self.replies.find(to.details.get("interaction", "")):
            with suppress(Refused):
                await reply.say(markup.convert(text))
                return
        if "message" in to.details:
            with suppress(Unreachable):
                await self._reply(to.place, to.details["message"], text)
                return
        async with translated():
            direct = await (await self.session()).client.create_dm(discord.Object(int(to.user)))
            await direct.send(markup.convert(text), suppress_embeds=True)

    async def whisper_file(self, to: Origin, name: str, content: bytes) -> None:
        if not (reply := self.replies.find(to.details.get("interaction", ""))):
            raise Refused("The click is too long ago to be answered.")
        await reply.say("", [discord.File(io.BytesIO(content), name)])

    def link(self, place: Place) -> str | None:
        channel = self._current and self._current.client.get_channel(int(place.channel))
        server = channel.guild.id if isinstance(channel, discord.abc.GuildChannel) else "@me"
        return f"https://discord.com/channels/{server}/{id_of(place)}"

    async def direct(self, user: str) -> Place:
        async with translated():
            channel = await (await self.session()).client.create_dm(discord.Object(int(user)))
        return Place(channel=str(channel.id))

    async def can_read(self, user: str, place: Place) -> bool:
        return user.isdecimal() and await people.can_read(await self.session(), int(user), place)

    async def members(self, group: str) -> Sequence[str]:
        return await people.members(await self.session(), int(group)) if group.isdecimal() else ()

    async def person(self, origin: Origin) -> Person:
        return await (await self.session()).person(origin)

    async def is_public(self, origin: Origin) -> bool:
        return await (await self.session()).is_public(origin)

    async def groups(self, user: str) -> Sequence[str]:
        return await (await self.session()).groups(user)

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        if attachment.size > limit:
            raise TooLarge(f"{attachment.name} is over {limit:,} bytes.")
        http = (await self.session()).client.http
        url, *source = attachment.handle.split()
        async with translated():
            with suppress(discord.NotFound, discord.Forbidden):
                return await http.get_from_cdn(url)
            if source:
                channel = await self._in(Place(channel=source[0]))
                message = await channel.fetch_message(int(source[1]))
                for fresh in reading.remark(message).attachments:
                    if fresh.handle.split()[1:] == source:
                        return await http.get_from_cdn(fresh.handle.split()[0])
        raise Refused("Discord no longer has it. Attach it again.")

    async def history(self, place: Place, since: datetime | None) -> Sequence[Remark]:
        client = (await self.session()).client
        if not client.intents.message_content or await self._lacking(place, "read_message_history"):
            raise Refused("Discord withholds it.")
        thread, parent = await self._in(place), await self._in(Place(channel=place.channel))
        after = since and since - timedelta(milliseconds=2)  # The message of that moment counts.
        async with translated():
            latest = thread.history(limit=MAX_HISTORY, after=after, oldest_first=False)
            messages = [each async for each in latest]
            if since is None and all(each.id != thread.id for each in messages):
                is_forum = isinstance(client.get_channel(parent.id), discord.ForumChannel)
                with suppress(discord.NotFound):
                    messages.append(await (thread if is_forum else parent).fetch_message(thread.id))
        theirs = (each for each in reversed(messages) if each.author != client.user)
        return [reading.remark(each) for each in theirs if not each.is_system()]

    async def _in(self, place: Place) -> discord.PartialMessageable:
        for id in (place.channel, place.thread or "0"):
            if not id.isdecimal():
                raise Unreachable(f"{id!r} is not a Discord channel's ID.")
        return (await self.session()).client.get_partial_messageable(id_of(place))

    async def _lacking(self, place: Place, *needed: str) -> str:
        return lacking((await self.session()).client.get_channel(int(place.channel)), *needed)

    async def _send(
        self, place: Place, post: Post, nonce: str, files: Mapping[str, bytes]
    ) -> discord.Message:
        channel = await self._in(place)
        async with translated(await self._lacking(place, _to_send_in(place))):
            return await channel.send(
                markup.content(post) or None,
                files=[discord.File(io.BytesIO(data), name) for name, data in files.items()],
                view=components.view(post.buttons),
                nonce=nonce,
                suppress_embeds=True,
            )

    async def _reply(self, place: Place, to: str, text: str, nonce: str | None = None) -> None:
        channel = await self._in(place)
        if why := await self._lacking(place, _to_send_in(place)):
            raise Unreachable(why)
        reference = channel.get_partial_message(int(to)).to_reference(fail_if_not_exists=False)
        may_reply = not await self._lacking(place, "read_message_history")
        extras: dict[str, Any] = {"reference": reference if may_reply else None, "nonce": nonce}
        async with translated():
            await channel.send(markup.convert(text), suppress_embeds=True, **extras)

    async def _change(self, place: Place, change: Callable[[], Awaitable[object]]) -> None:
        """Sending opens an archived thread again by itself, but an edit does not."""
        async with translated(await self._lacking(place, "view_channel")):
            try:
                await change()
            except discord.HTTPException as error:
                if error.code != THREAD_IS_ARCHIVED:
                    raise
                await (await self.session()).client.http.edit_channel(id_of(place), archived=False)
                await change()

    async def _start_thread(self, channel: str, root: str, title: str) -> None:
        # Discord drops some characters, and refuses a name of which nothing is left.
        name = markup.cut(title, 100) if re.search(r"[^\W_]", title) else "A task for the crew"
        async with translated():
            try:
                await (await self.session()).client.http.start_thread_with_message(
                    channel, root, name=name, auto_archive_duration=1440
                )
            except discord.HTTPException as error:
                if error.code != HAS_A_THREAD:
                    raise


def _to_send_in(place: Place) -> str:
    return "send_messages_in_threads" if place.thread else "send_messages"
