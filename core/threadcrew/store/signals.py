"""Tells a process's watchers that a conversation has news.

A watcher holds flags and sees only the newest draft, so one that stalls costs no memory.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from threadcrew.values import Value, WholeText


class Draft(Value):
    turn: int
    author: str
    text: WholeText


class Watch:
    def __init__(self, draft: Draft | None, poll_seconds: float | None) -> None:
        self.draft = draft
        self.last_draft = draft
        """It stays when the draft is withdrawn."""
        self._poll_seconds = poll_seconds
        self._appended = asyncio.Event()
        self._news = asyncio.Event()

    async def wait(self) -> bool:
        """Waits for news. True means that the log is worth reading; False, only the draft."""
        await self._wait_for(self._news, self._poll_seconds)
        worth_reading = self._appended.is_set()
        self._appended.clear()
        self._news.clear()
        return worth_reading

    async def wait_for_log(self, poll_seconds: float) -> None:
        """Sleeps through drafts until the log is worth reading. If it must poll, then so often."""
        await self._wait_for(self._appended, self._poll_seconds and poll_seconds)
        self._appended.clear()

    def notify(self, draft: Draft | None, *, appended: bool) -> None:
        self.draft, self.last_draft = draft, draft or self.last_draft
        if appended:
            self._appended.set()
        self._news.set()

    async def _wait_for(self, flag: asyncio.Event, seconds: float | None) -> None:
        if seconds is None:
            await flag.wait()
            return
        poll = asyncio.get_running_loop().call_later(seconds, self._poll)
        try:
            await flag.wait()
        finally:
            poll.cancel()

    def _poll(self) -> None:
        self.notify(self.draft, appended=True)


class Signals:
    def __init__(self, poll_seconds: float | None) -> None:
        """A store whose news can be lost has its watchers poll. With None, they never do."""
        self._poll_seconds = poll_seconds
        self._watches: defaultdict[str, set[Watch]] = defaultdict(set)
        self._drafts: dict[str, Draft] = {}

    @contextmanager
    def watch(self, id: str) -> Iterator[Watch]:
        watch = Watch(self.draft(id), self._poll_seconds)
        self._watches[id].add(watch)
        try:
            yield watch
        finally:
            self._watches[id].discard(watch)
            if not self._watches[id]:
                del self._watches[id]

    def watched(self) -> set[str]:
        return set(self._watches)

    def draft(self, id: str) -> Draft | None:
        return self._drafts.get(id)

    def appended(self, id: str) -> None:
        for watch in self._watches.get(id, ()):
            watch.notify(self.draft(id), appended=True)

    def drafted(self, id: str, draft: Draft | None) -> None:
        if draft:
            self._drafts[id] = draft
        else:
            self._drafts.pop(id, None)
        for watch in self._watches.get(id, ()):
            watch.notify(draft, appended=False)
