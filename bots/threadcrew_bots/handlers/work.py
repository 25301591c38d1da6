"""Answers a click on **Show work** or **Show notes**, in private."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from threadcrew.conversation.events import within_runs
from threadcrew.errors import NotFound, ThreadcrewError
from threadcrew.store.interface import Store
from threadcrew_bots.actions import Action
from threadcrew_bots.failures import RateLimited, Refused, Unreachable, keep_trying
from threadcrew_bots.incoming import Origin
from threadcrew_bots.platform import Platform
from threadcrew_bots.presenter.ledger import ledger_shown_in
from threadcrew_bots.presenter.markdown import code_block, literal, split
from threadcrew_bots.presenter.run import Run
from threadcrew_bots.presenter.work import long_outputs, notes, work

FEW_MESSAGES = 3
"""What needs more is sent as a file."""
MAX_MESSAGES = 100
"""For one text, where no file can be sent."""
_TRIES = 5


@dataclass(frozen=True)
class ShowWork:
    """Whoever can read the thread may ask, even if they may not use the bot."""

    store: Store
    platform: Platform
    action: Action
    to: Origin

    async def show(self) -> None:
        try:
            await self._show()
        except ThreadcrewError as error:
            with suppress(ThreadcrewError):
                await self._whisper(f"The work cannot be shown. {literal(str(error))}")

    async def _show(self) -> None:
        id = self.action.conversation
        ledger = await ledger_shown_in(self.to.place, self.store.records, self.platform.name, id)
        log = within_runs(await self.store.read(id, 0, None))
        events = [event for event in log if str(event.run) == self.action.target]
        if not events:
            raise NotFound("The conversation has no such run.")
        run = Run(events)
        if self.action.verb == "notes":
            await self._spell_out(notes(run))
            return
        text = await asyncio.to_thread(work, run, only_code=ledger.destination.shows == "approvals")
        is_short = len(await self._parts(text, FEW_MESSAGES + 1)) <= FEW_MESSAGES
        if is_short or not await self._send_file("work.md", text.encode()):
            await self._spell_out(text)
        for name, sha256 in long_outputs(run).items():
            output = await self.store.get_file(id, sha256)
            if not await self._send_file(name, output):
                await self._spell_out(await asyncio.to_thread(code_block, output.decode()))

    async def _send_file(self, name: str, content: bytes) -> bool:
        size = self.platform.max_upload_bytes
        try:
            for number, start in enumerate(range(0, len(content), size), start=1):
                part = name if len(content) <= size else f"part-{number}-of-{name}"
                await self.platform.whisper_file(self.to, part, content[start : start + size])
        except (Refused, Unreachable):
            return False
        return True

    async def _spell_out(self, text: str) -> None:
        parts = await self._parts(text, MAX_MESSAGES + 1)
        for part in parts[:MAX_MESSAGES]:
            await self._whisper(part)
        if len(parts) > MAX_MESSAGES:
            await self._whisper("The rest is too long to show here. The console has all of it.")

    async def _parts(self, text: str, most: int) -> tuple[str, ...]:
        return await asyncio.to_thread(split, text, self.platform.fits, most)

    async def _whisper(self, text: str) -> None:
        whisper = partial(self.platform.whisper, self.to, text)
        await keep_trying(whisper, "Showing the work is held up.", on=RateLimited, tries=_TRIES)
