"""Where the bot works, and for whom. Anyone can add a public bot to a server of their own."""

from collections.abc import Collection, Sequence

from threadcrew.settings import Settings
from threadcrew.settings.discord import EVERY_SERVER
from threadcrew.store.records import Record, Records, keep

_HOME = "discord.home"


class Access:
    def __init__(self, settings: Settings, records: Records, application_id: int) -> None:
        self._settings, self._records, self._application = settings, records, str(application_id)
        self._home: str | None = None

    async def settle(self, servers: Sequence[int], *, for_good: bool = True) -> None:
        """With no server listed, the bot keeps for good to the first that it was alone in."""
        if self._home or self._settings.discord_servers:
            return
        if kept := await self._records.get(_HOME, self._application):
            self._home = kept.value
        elif len(servers) == 1:
            first = Record(kind=_HOME, name=self._application, value=str(servers[0]))
            self._home = (await keep(self._records, first) if for_good else first).value

    def works_in(self, server: int) -> bool:
        allowed = self._settings.discord_servers or (self._home,)
        is_allowed = EVERY_SERVER in allowed or str(server) in allowed
        return is_allowed and str(server) not in self._settings.discord_refused_servers

    def refusal_of_server(self, server: int) -> str | None:
        if self.works_in(server):
            return None
        return (
            f"I am not set up to work in this server. My operator can add its ID, {server}, to "
            "THREADCREW_DISCORD_SERVERS."
        )

    def refusal_of_channel(self, lineage: Collection[int]) -> str | None:
        """`lineage` is a channel or thread with all that it lies in."""
        if _passes(
            lineage, self._settings.discord_channels, self._settings.discord_refused_channels
        ):
            return None
        return "I do not work in this channel. Ask my operator where I do."

    def refusal_of_roles(self, roles: Collection[int]) -> str | None:
        if _passes(roles, self._settings.discord_roles, self._settings.discord_refused_roles):
            return None
        return "Your roles here do not let you use me. Ask my operator."


def _passes(ids: Collection[int], allowed: Sequence[str], refused: Sequence[str]) -> bool:
    mine = {str(id) for id in ids}
    return mine.isdisjoint(refused) and (not allowed or not mine.isdisjoint(allowed))
