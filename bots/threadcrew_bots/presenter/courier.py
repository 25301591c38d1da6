"""Makes one change in a thread, and records it so that a crash neither loses nor repeats it."""

import hashlib
import logging
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from threadcrew.byte_limit import ByteLimit
from threadcrew.store.codec import decode, encode
from threadcrew.store.interface import NoFile, Store
from threadcrew.store.records import Record
from threadcrew_bots.failures import RateLimited, Refused
from threadcrew_bots.outgoing import Place, Post
from threadcrew_bots.platform import Platform
from threadcrew_bots.presenter.ledger import Change, Intent, Ledger, Posted

log = logging.getLogger(__name__)

MAX_UPLOAD_TRIES = 4
"""Files go to another host, which a proxy may block, and the rest of the thread waits on them."""


class Courier:
    """Every write names the record's version, so a process that was replaced stops at its next."""

    def __init__(
        self, store: Store, platform: Platform, sending: ByteLimit, follower: Record
    ) -> None:
        self._sending = sending
        self._store, self._platform, self._record = store, platform, follower
        self.conversation = follower.name
        self.ledger = decode(Ledger, follower.value)

    async def note(self, **changes: Any) -> None:
        await self._save(changes)

    async def rest(self, cursor: int, until: datetime | None = None, **changes: Any) -> None:
        """Leaves the thread alone until that time, or else until there is a later event."""
        await self._save(changes, cursor=cursor, due_at=until)

    async def finish_run(self, seq: int) -> None:
        asker = self.ledger.asker and self.ledger.asker.model_copy(update={"details": {}})
        await self.note(finished=seq, posted={}, intent=None, asker=asker)

    async def settle_doubt(self) -> None:
        if intent := self.ledger.intent:
            post, message = intent.post, None
            with suppress(Refused):  # With no history to read, twice is better than never.
                message = await self._platform.find(intent.place, post, self._tag(post), intent.at)
            if message:
                await self._note_post(post.key, Posted.of(post, message))
            else:
                await self.note(intent=None, lost_tries=self.ledger.lost_tries + 1)

    async def make(self, change: Change, place: Place) -> None:
        match change.act:
            case "send" | "upload":
                await self._send(change.post, place)
            case "edit":
                await self._edit(change.post, place, change.message)
            case "remove":
                await self._remove(change.post, place, change.message)
                await self._note_post(change.post.key, None)

    async def _send(self, post: Post, place: Place) -> None:
        await self.note(intent=Intent(post=post, place=place, at=datetime.now(UTC)))
        try:
            posted = Posted.of(post, await self._deliver(post, place))
        except RateLimited:
            await self.note(intent=None)
            raise
        except (Refused, NoFile) as refusal:
            log.warning("A message of conversation %s was refused. %s", self.conversation, refusal)
            posted = Posted.of(post, None, str(refusal))
        await self._note_post(post.key, posted)

    async def _deliver(self, post: Post, place: Place) -> str:
        if post.uploads and self.ledger.lost_tries >= MAX_UPLOAD_TRIES:
            raise Refused("Its upload failed each time.")
        stored = [each.sha256 for each in post.uploads if each.sha256]
        sizes = await self._store.file_sizes(self.conversation) if stored else {}
        async with self._sending.holding(sum(sizes.get(name, 0) for name in stored)):
            files = {
                each.name: await self._store.get_file(self.conversation, each.sha256)
                if each.sha256
                else each.text.encode()
                for each in post.uploads
            }
            return await self._platform.send(place, post, self._tag(post), files)

    async def _edit(self, post: Post, place: Place, message: str) -> None:
        posted: Posted | None = Posted.of(post, message)
        try:
            await self._platform.edit(place, message, post)
        except Refused:
            if self.ledger.posted[post.key].transient and not post.transient:
                with suppress(Refused):
                    await self._platform.remove(place, message)
                posted = None  # The result has not been seen, so it is sent as a new message.
        await self._note_post(post.key, posted)

    async def _remove(self, post: Post, place: Place, message: str) -> None:
        try:
            await self._platform.remove(place, message)
        except Refused:  # Then it must at least lose its buttons.
            with suppress(Refused):
                await self._platform.edit(place, message, post.model_copy(update={"text": "…"}))

    async def _note_post(self, key: str, posted: Posted | None) -> None:
        others = {each: was for each, was in self.ledger.posted.items() if each != key}
        posts = others | ({key: posted} if posted else {})
        await self.note(posted=posts, intent=None, failures=0, lost_tries=0)

    async def _save(self, changes: dict[str, Any], **marks: Any) -> None:
        ledger = self.ledger.model_copy(update=changes)
        record = self._record.model_copy(update={"value": encode(ledger), **marks})
        self._record = await self._store.records.put(record)
        self.ledger = ledger

    def _tag(self, post: Post) -> str:
        return hashlib.sha256(f"{self.conversation}/{post.key}".encode()).hexdigest()[:24]
