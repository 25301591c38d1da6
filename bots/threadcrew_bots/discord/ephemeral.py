"""Private answers, which Discord allows only to an interaction and for 15 minutes."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Sequence

import discord

from threadcrew_bots.discord.errors import translated

_KEPT_SECONDS = 14 * 60


class EphemeralReply:
    """Its token stays in memory and is never stored, as nothing that matters depends on it."""

    def __init__(self, interaction: discord.Interaction) -> None:
        self.interaction, self.begun = interaction, time.monotonic()
        self._turn = asyncio.Lock()
        self._has_spoken = False

    async def defer(self, *, thinking: bool) -> None:
        """With `thinking`, a private message shows that until something is said."""
        async with translated():
            await self.interaction.response.defer(ephemeral=True, thinking=thinking)
        self._has_spoken = not thinking

    async def open(self, modal: discord.ui.Modal) -> None:
        async with translated():
            await self.interaction.response.send_modal(modal)

    async def say(
        self, content: str, files: Sequence[discord.File] = (), *, is_a_stopgap: bool = False
    ) -> None:
        """A stopgap is shown only if nothing has been said, and gives way to what is."""
        interaction = self.interaction
        async with self._turn, translated():
            if not interaction.response.is_done():
                await interaction.response.send_message(content, files=files, ephemeral=True)
            elif not self._has_spoken:
                await interaction.edit_original_response(content=content, attachments=files)
            elif not is_a_stopgap:
                await interaction.followup.send(content, files=files, ephemeral=True)
            self._has_spoken |= not is_a_stopgap


class EphemeralReplies:
    def __init__(self) -> None:
        self._open: OrderedDict[str, EphemeralReply] = OrderedDict()

    def begin(self, interaction: discord.Interaction) -> EphemeralReply | None:
        """None for a second delivery."""
        if self.find(id := str(interaction.id)):
            return None
        self._open[id] = EphemeralReply(interaction)
        return self._open[id]

    def find(self, id: str) -> EphemeralReply | None:
        oldest_kept = time.monotonic() - _KEPT_SECONDS
        while self._open and next(iter(self._open.values())).begun < oldest_kept:
            self._open.popitem(last=False)
        return self._open.get(id)
