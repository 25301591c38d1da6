"""Slack, as the shared bot needs it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from slack_sdk.web.async_slack_response import AsyncSlackResponse
from slack_sdk.webhook.async_client import AsyncWebhookClient

from threadcrew.settings import Settings
from threadcrew.teams.people import Person
from threadcrew_bots.failures import Refused, Unavailable, Unreachable
from threadcrew_bots.incoming import Attachment, Origin, Remark
from threadcrew_bots.outgoing import Place, Post
from threadcrew_bots.platform import Act, Platform, Rate
from threadcrew_bots.presenter.markdown import code_span
from threadcrew_bots.slack import blocks, contents, downloads, reading
from threadcrew_bots.slack.api import SDK_LOG, Api, BadBlocks, sorted_errors
from threadcrew_bots.slack.people import Directory
from threadcrew_bots.slack.rich_text import Json

MINUTE = 60.0
MAX_PAGES = 5
MAX_REMARKS = 100
POST_EVENT = "threadcrew_post"
_CLOCK_SKEW_SECONDS = 300
_SHARING_PAUSES = (0.5, 1, 2, 4, 8)
_Call = Callable[..., Awaitable[AsyncSlackResponse]]
_NO_PREVIEWS: Json = {"unfurl_links": False, "unfurl_media": False}


class Slack(Platform):
    name = "slack"
    max_upload_bytes = 100 * 2**20
    max_field_characters = blocks.MAX_INPUT_CHARACTERS
    max_fields = 20
    draws_tables = True

    def __init__(self, api: Api, settings: Settings) -> None:
        self.api = api
        self.command = settings.slack_command
        self.directory = Directory(api, settings)
        self._refused_until: dict[str, float] = {}

    def fits(self, text: str) -> bool:
        return blocks.fits(text)

    def rates(self, act: Act, place: Place) -> Sequence[Rate]:
        """A little under Slack's tiers, as its clock is not ours."""
        match act:
            case "send":
                return Rate(f"post:{place.channel}", 1, MINUTE / 57), Rate("post", 280, MINUTE)
            case "upload":
                return [Rate("upload", 45, MINUTE)]
            case "edit" | "remove":
                return [Rate(act, 48, MINUTE)]

    async def send(self, place: Place, post: Post, tag: str, files: Mapping[str, bytes]) -> str:
        if files:
            return await self._upload(place, files)
        metadata = {"event_type": POST_EVENT, "event_payload": {"tag": tag, "post": post.key}}
        speaker: Json = {"username": post.author, "icon_emoji": ":robot_face:"}
        posting = partial(
            self.api.client.chat_postMessage,
            channel=place.channel,
            thread_ts=place.thread,
            metadata=metadata,
            mrkdwn=False,
            **(speaker if post.author and not await self._must_name_authors() else {}),
            **_NO_PREVIEWS,
        )
        return str((await self._draw(posting, post, is_edit=False))["ts"])

    async def find(self, place: Place, post: Post, tag: str, since: datetime) -> str | None:
        us = await self.api.identity()
        # An upload takes no metadata, so only its time tells it from an earlier one like it.
        oldest = since.timestamp() - (2 if post.uploads else _CLOCK_SKEW_SECONDS)
        wanted = sorted(each.size for each in post.uploads)
        for message in await self._messages(place, oldest):
            payload = message.get("metadata", {}).get("event_payload", {})
            sizes = sorted(file.get("size", 0) for file in message.get("files", ()))
            is_ours = message.get("bot_id") == us.bot or message.get("user") == us.user
            if is_ours and (sizes == wanted if wanted else payload.get("tag") == tag):
                return str(message["ts"])
        return None

    async def edit(self, place: Place, message: str, post: Post) -> None:
        editing = partial(self.api.client.chat_update, channel=place.channel, ts=message)
        await self._draw(editing, post, is_edit=True)

    async def remove(self, place: Place, message: str) -> None:
        with sorted_errors():
            await self.api.client.chat_delete(channel=place.channel, ts=message)

    async def open_thread(self, channel: str, root: str, title: str) -> Place:
        return Place(channel=channel, thread=root)

    async def whisper(self, to: Origin, text: str) -> None:
        content = blocks.message(Post(key="", text=text), as_text=True)
        if url := to.details.get("response_url"):  # It works where the bot is not a member.
            with suppress(Unavailable), sorted_errors():
                hook = AsyncWebhookClient(
                    url, session=self.api.session, retry_handlers=[], logger=SDK_LOG
                )
                body = {**content, "response_type": "ephemeral", "replace_original": False}
                if (await hook.send_dict(body | _NO_PREVIEWS)).status_code == 200:
                    return
        client, place = self.api.client, to.place
        try:
            with sorted_errors():
                await client.chat_postEphemeral(
                    channel=place.channel, thread_ts=place.thread, user=to.user, **content
                )
        except (Refused, Unreachable):
            with sorted_errors():
                await client.chat_postMessage(channel=to.user, **content, **_NO_PREVIEWS)

    async def whisper_file(self, to: Origin, name: str, content: bytes) -> None:
        """What only one person sees can hold no file, so it goes in a direct message."""
        note = blocks.message(Post(key="", text=f"Here is {code_span(name)}, as you asked."))
        with sorted_errors():
            sent = await self.api.client.chat_postMessage(channel=to.user, **note, **_NO_PREVIEWS)
        await self._upload(Place(channel=sent["channel"]), {name: content})
        await self.whisper(to, f"I have sent you {code_span(name)} in a direct message.")

    def link(self, place: Place) -> str | None:
        thread = f"/p{place.thread.replace('.', '')}" if place.thread else ""
        return f"{self.api.url}archives/{place.channel}{thread}" if self.api.url else None

    async def direct(self, user: str) -> Place:
        """A user's id takes a post too, but only a channel's lets `find` look for it."""
        if "im:write" not in (await self.api.identity()).scopes:
            return Place(channel=user)
        with sorted_errors():
            opened = await self.api.client.conversations_open(users=user)
        return Place(channel=opened["channel"]["id"])

    async def can_read(self, user: str, place: Place) -> bool:
        return await self.directory.can_read(user, place)

    async def members(self, group: str) -> Sequence[str]:
        return await self.directory.members(group)

    async def person(self, origin: Origin) -> Person:
        return await self.directory.person(origin)

    async def is_public(self, origin: Origin) -> bool:
        return await self.directory.is_public(origin.place.channel)

    async def groups(self, user: str) -> Sequence[str]:
        return await self.directory.groups_of(user)

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        return await downloads.download(self.api, attachment.handle, limit)

    async def transcript(self, attachment: Attachment) -> str | None:
        return await downloads.transcript(self.api, attachment.handle)

    async def history(self, place: Place, since: datetime | None) -> Sequence[Remark]:
        us = await self.api.identity()
        messages = await self._messages(place, since.timestamp() - 0.001 if since else 0)
        messages = [m for m in messages if m.get("bot_id") != us.bot and m.get("user") != us.user]
        messages = messages[:1] + messages[1:][-MAX_REMARKS:]
        users = {message["user"] for message in messages if "user" in message}
        users = users.union(*(reading.users_named(each.get("text", "")) for each in messages))
        names = await self.directory.names(users)
        return [
            Remark(
                id=each["ts"],
                author=names.get(each.get("user", "")) or each.get("username") or "Someone",
                text=reading.as_typed(contents.whole_text(each), names),
                attachments=contents.attachments(each, names),
            )
            for each in messages
        ]

    async def _draw(self, call: _Call, post: Post, *, is_edit: bool) -> AsyncSlackResponse:
        """As text if its blocks are refused, and so for a while after, to spare the rate."""
        names_author = await self._must_name_authors()
        message = partial(blocks.message, post, is_edit=is_edit, names_author=names_author)
        rich, as_text, kind = message(), message(as_text=True), "plan" if post.plan else "table"
        if rich != as_text and time.monotonic() >= self._refused_until.get(kind, 0):
            with suppress(BadBlocks), sorted_errors():
                return await call(**rich)
            self._refused_until[kind] = time.monotonic() + 10 * MINUTE
        with sorted_errors():
            return await call(**as_text)

    async def _upload(self, place: Place, files: Mapping[str, bytes]) -> str:
        """Slack does not say which message it made, and no upload is ever edited."""
        uploads = [{"filename": name, "title": name, "file": data} for name, data in files.items()]
        with sorted_errors():
            done = await self.api.client.files_upload_v2(
                channel=place.channel, thread_ts=place.thread, file_uploads=uploads
            )
        await self._until_shared(id := str(done["files"][-1]["id"]))
        return id

    async def _until_shared(self, file: str) -> None:
        """A file reaches its thread some time after its upload, and a later post could pass it."""
        with suppress(Refused, Unavailable, Unreachable), sorted_errors():
            for seconds in _SHARING_PAUSES:
                await asyncio.sleep(seconds * MINUTE / 60)
                if (await self.api.client.files_info(file=file))["file"].get("shares"):
                    return

    async def _messages(self, place: Place, oldest: float) -> list[Json]:
        client, found = self.api.client, list[Json]()
        query: Json = {"channel": place.channel, "limit": 200, "include_all_metadata": True}
        query["oldest"] = f"{oldest:.6f}"
        for _ in range(MAX_PAGES):
            with sorted_errors():
                page = await (
                    client.conversations_replies(ts=place.thread, **query)
                    if place.thread
                    else client.conversations_history(**query)
                )
            found += page["messages"]
            query["cursor"] = (page.get("response_metadata") or {}).get("next_cursor")
            if not query["cursor"]:
                break
        # Every page of a thread starts with its first message, whatever `oldest` says.
        return list({each["ts"]: each for each in found if float(each["ts"]) >= oldest}.values())

    async def _must_name_authors(self) -> bool:
        return "chat:write.customize" not in (await self.api.identity()).scopes
