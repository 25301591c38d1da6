"""Teams saved in the console. Each save is a version, and the latest is the one in use."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from yaml import ScalarNode

from threadcrew.access import grants
from threadcrew.effects.context import Services
from threadcrew.errors import AlreadySettled, InvalidInput, NotAllowed, NotFound, TooLarge
from threadcrew.inbound.intake import checked_text
from threadcrew.inbound.user_proxy import is_admitted
from threadcrew.settings import Settings
from threadcrew.store.audit import Audit
from threadcrew.store.choose import opened_store
from threadcrew.store.codec import decode, encode
from threadcrew.store.records import Conflict, Record, Records, keep
from threadcrew.teams.files.autogen import declared_name
from threadcrew.teams.files.document import BadDocument, line_of, parse_document, walk
from threadcrew.teams.files.saved import Mistakes
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team
from threadcrew.typed_text import tidy
from threadcrew.values import Value

KIND = "team"
EARLIER_KIND = "team-version"
MAX_TEAMS = 200
MAX_CHARACTERS = 100_000
KEPT_VERSIONS = 100


class Point(Value):
    x: float
    y: float


class Version(Value):
    """This is the stored format."""

    name: str
    number: int
    yaml: str | None
    """With none, the saved team is withdrawn, and any file of its name is used again."""
    layout: dict[str, Point] = {}
    """Where its pieces were put on the canvas."""
    note: str = ""
    saved_by: str
    saved_at: datetime


async def latest_versions(records: Records) -> list[Version]:
    return [decode(Version, record.value) for record in await records.of_kind(KIND)]


async def saved_yaml(records: Records) -> dict[str, str]:
    return {each.name: each.yaml for each in await latest_versions(records) if each.yaml}


async def library_of(settings: Settings) -> TeamLibrary:
    """All teams as they are just now."""
    async with opened_store(settings) as store:
        library = TeamLibrary(settings.teams_dir, lambda: saved_yaml(store.records))
        await library.refresh()
    return library


@dataclass(frozen=True)
class SavedTeams:
    _library: TeamLibrary
    _services: Services

    async def check(self, text: str) -> Team:
        """The team, if it may be run and saved. Raises Mistakes."""
        if len(text) > MAX_CHARACTERS:
            raise TooLarge(f"A saved team has at most {MAX_CHARACTERS:,} characters. Shorten it.")
        if not (name := _name_in(checked_text(text, "The team"))):
            raise Mistakes("without a name", [(1, "name: a saved team needs one.")])
        await self._library.refresh()
        team = await asyncio.to_thread(self._library.read, text, name)
        excesses = grants.excesses(team, self._services, await self.models())
        if found := {(_line_with(each.value, text), each.problem) async for each in excesses}:
            raise Mistakes(name, sorted(found))
        return team

    async def must_be_open_to_change(self, team: Team, text: str | None, by: Person) -> None:
        """Raises NotAllowed if putting it in the place of its namesake would take an admin.

        `text` is its YAML, or None if it comes of withdrawing the namesake.
        """
        if by.admin:
            return
        name, library = team.name, self._library
        before, files, after = [
            {it.name.casefold(): it for it in (await asyncio.to_thread(listing)).teams}
            for listing in (
                library.listing,
                library.from_files,
                library.with_saved(name, text).listing,
            )
        ]
        includers = [it for key, it in after.items() if it != before.get(key) and it != team]
        known = list(before.values()), list(files.values())
        async with Audit(self._services.store.records).attempt(by, f"Change the team {name}"):
            if name.casefold() not in before and await self._is_taken(name):
                raise NotAllowed(f"The team {name} has a mistake. Ask an admin to mend it.")
            for new in (team, *includers):
                old = before.get(new.name.casefold())
                if change := grants.admins_part(old, new, *known, self._services.settings):
                    raise NotAllowed(f"Only an admin can {change}. Undo that, or ask one.")

    async def may_read_whole(self, team: Team, by: Person) -> bool:
        """False if it draws on a file that only teams closed to them have."""
        if by.admin:
            return True
        teams = (await asyncio.to_thread(self._library.listing)).teams
        files = (await asyncio.to_thread(self._library.from_files)).teams
        theirs = (it for it in teams if is_admitted(it, by))
        return grants.lender_to(team, theirs, (*teams, *files)) is None

    async def models(self) -> list[str]:
        files = await asyncio.to_thread(self._library.from_files)
        return grants.named_models(self._services.settings, files.teams)

    async def versions(self, name: str) -> list[Version]:
        """The latest first."""
        records, key = self._services.store.records, name.casefold()
        if (latest := await records.get(KIND, key)) is None:
            return []
        versions = [decode(Version, latest.value)]
        while record := await records.get(EARLIER_KIND, f"{key}:{versions[-1].number - 1}"):
            versions.append(decode(Version, record.value))
        return versions

    async def save(
        self,
        text: str,
        *,
        by: Person,
        after: tuple[str, int] | None = None,
        note: str = "",
        layout: dict[str, Point] | None = None,
    ) -> Version:
        """`after` is the name and version that the edit began from, 0 for a team not yet saved.

        It raises AlreadySettled rather than replace a team or a version that its author has not
        seen.
        """
        name = (team := await self.check(text)).name
        if after is None or after[0].casefold() != name.casefold():
            after = name, await self._number_if_free(name)
        await self.must_be_open_to_change(team, text, by)
        return await self._add(name, after[1], text, by, note, layout or {})

    async def restore(self, name: str, number: int, *, by: Person, after: int) -> Version:
        for old in await self.versions(name):
            if old.number == number and old.yaml:
                note = f"Restored version {number}"
                return await self.save(
                    old.yaml, by=by, after=(name, after), note=note, layout=old.layout
                )
        raise NotFound(f"The team {name[:64]!r} has no version {number}.")

    async def withdraw(self, name: str, *, by: Person, after: int) -> Version:
        for latest in await self.versions(name):
            await self._library.refresh()
            files = (await asyncio.to_thread(self._library.from_files)).teams
            # With no file to follow it, its name is free for anyone's team.
            anyones = grants.UNGUARDED.model_copy(update={"name": latest.name})
            successor = next((it for it in files if it.name.casefold() == name.casefold()), anyones)
            await self.must_be_open_to_change(successor, None, by)
            return await self._add(latest.name, after, None, by, "Withdrawn", {})
        raise NotFound(f"No team {name[:64]!r} has been saved.")

    async def _is_taken(self, name: str) -> bool:
        with suppress(NotFound):
            return bool(self._library.file(name))
        return any(latest.yaml for latest in (await self.versions(name))[:1])

    async def _number_if_free(self, name: str) -> int:
        if await self._is_taken(name):
            raise AlreadySettled(
                f"There is already a team called {name}. Choose another name, or open that team "
                "to change it.",
                "taken",
            )
        return next((latest.number for latest in await self.versions(name)), 0)

    def _must_suit_the_sites(self, name: str, text: str | None) -> None:
        """The server would not start again, and so nobody could undo it in the console."""
        if not (sites := self._services.settings.sites):
            return
        before, after = (
            {team.name.casefold(): team for team in library.listing().teams}
            for library in (self._library, self._library.with_saved(name, text))
        )
        for site_name, site in sites.items():
            for key in map(str.casefold, site.teams):
                if (team := after.get(key)) == before.get(key):
                    continue
                if team is None or (team.runs_code and site.run_code == "nobody"):
                    raise InvalidInput(
                        f"The site {site_name} uses the team {key}"
                        f"{', and lets nobody run code' if team else ''}. "
                        f"Change sites.{site_name} in the settings first."
                    )

    async def _add(
        self,
        name: str,
        after: int,
        text: str | None,
        by: Person,
        note: str,
        layout: dict[str, Point],
    ) -> Version:
        records, key = self._services.store.records, name.casefold()
        record = await records.get(KIND, key) or Record(kind=KIND, name=key)
        current = decode(Version, record.value) if record.version else None
        if text and not (current and current.yaml) and len(await saved_yaml(records)) >= MAX_TEAMS:
            raise TooLarge(f"A server has at most {MAX_TEAMS} saved teams. Withdraw one first.")
        await self._library.refresh()
        if problems := await asyncio.to_thread(self._library.broken_by, name, text):
            raise InvalidInput(
                f"That would break a team that includes {name}. Change that team first.\n"
                + "\n".join(problems)
            )
        await asyncio.to_thread(self._must_suit_the_sites, name, text)
        version = Version(
            name=name,
            number=after + 1,
            yaml=text,
            layout=layout,
            note=checked_text(note, "The note"),
            saved_by=by.name,
            saved_at=datetime.now(UTC),
        )
        try:
            if after != (current.number if current else 0):
                raise Conflict
            if current:  # Copied first, so that a crash between the two writes loses nothing.
                await keep(
                    records, Record(kind=EARLIER_KIND, name=f"{key}:{after}", value=record.value)
                )
            await records.put(record.model_copy(update={"value": encode(version)}))
        except Conflict:
            raise AlreadySettled(
                f"Someone has saved {name} since you opened it. Save yours under another name, "
                "or choose Discard to load theirs.",
                "saved",
            ) from None
        await records.delete(EARLIER_KIND, f"{key}:{version.number - KEPT_VERSIONS}")
        did = f"Saved version {version.number} of" if text else "Withdrew"
        await Audit(records).changed(by, f"{did} the team {name}", note if text else "")
        await self._library.refresh()
        return version


def _name_in(text: str) -> str:
    try:
        return declared_name(parse_document(text))
    except BadDocument as bad:
        raise Mistakes("that you typed", [(bad.line, bad.cause)]) from None


def _line_with(value: str, text: str) -> int:
    scalars = (node for node, _ in walk(parse_document(text)) if isinstance(node, ScalarNode))
    return next((line_of(node) for node in scalars if tidy(node.value) == value), 1)
