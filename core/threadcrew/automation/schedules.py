"""Starts runs by the clock. A tick's time is its conversation's key, so it can fire only once."""

import logging
import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from cronsim import CronSim
from pydantic import ValidationError

from threadcrew.access.keys import Keys
from threadcrew.access.quotas import RATE_PERIOD
from threadcrew.access.scopes import in_todays_role
from threadcrew.automation.extraction import SavedRecipe
from threadcrew.automation.recipes import Recipes, matched_files
from threadcrew.automation.schedule_files import delete_files, keep_files, kept_files
from threadcrew.engine.leader import has_a_leader
from threadcrew.errors import (
    InvalidInput,
    NotAllowed,
    NotFound,
    OverLimit,
    ThreadcrewError,
    TooLarge,
)
from threadcrew.inbound.followers import results_to
from threadcrew.inbound.intake import checked_text
from threadcrew.inbound.reception import InboundMessage, Reception
from threadcrew.inbound.user_proxy import admit
from threadcrew.settings import Settings
from threadcrew.settings.schedules import Schedule
from threadcrew.store.audit import Audit
from threadcrew.store.codec import Json, decode, encode, upgrade
from threadcrew.store.interface import Store, StoreError
from threadcrew.store.records import Conflict, Record, Records
from threadcrew.teams.people import Person
from threadcrew.values import INTERNAL, Value

log = logging.getLogger(__name__)

KIND = "schedule"
MAX_PER_PERSON = 25
MAX_SCHEDULES = 2000
MAX_TITLE_CHARACTERS = 60
_BATCH = 100
_TICKS_SHOWN = 3

GroupsOf = Callable[[str], Awaitable[Sequence[str]]]


class ScheduleState(Value):
    """A schedule with its history. This is the stored format."""

    schedule: Schedule
    owner: Person | None = None
    """None for one from the settings."""
    is_paused: bool = False
    last_tick: datetime | None = None
    last_conversation: str | None = None
    problem: str | None = None
    """Why the last tick started nothing."""
    clock: Annotated[str | None, INTERNAL] = None
    """The time zone of its runs, if not that of its ticks."""
    title: Annotated[str, INTERNAL] = ""
    files: Annotated[tuple[str, ...], INTERNAL] = ()
    """The names of those that it keeps."""


@upgrade(ScheduleState, to=2)
def _runs_in_utc(state: Json) -> Json:
    return state | {"clock": "UTC"}


@dataclass(frozen=True)
class ScheduleEntry:
    name: str
    state: ScheduleState
    next_tick: datetime | None
    warning: str | None = None
    """Why its runs would not be posted just now."""

    @property
    def title(self) -> str:
        """What heads its reports. Only in the settings is `name` more than an id."""
        state, schedule = self.state, self.state.schedule
        if state.owner is None:
            return self.name
        task = " ".join((schedule.task or "").split())
        if len(task) > MAX_TITLE_CHARACTERS:
            task = task[: MAX_TITLE_CHARACTERS - 1] + "…"
        return state.title or schedule.recipe or task

    @property
    def next_in_words(self) -> str:
        local = self.next_tick and self.next_tick.astimezone(ZoneInfo(self.state.schedule.timezone))
        return f"Next: {local:%a %Y-%m-%d %H:%M}." if local else "Paused."

    @property
    def in_words(self) -> str:
        schedule, problem = self.state.schedule, self.state.problem
        title = self.state.title and f"{self.state.title}: "
        what = f"the recipe {schedule.recipe}" if schedule.recipe else repr(schedule.task)[:200]
        last = f" Its last tick started nothing. {problem}" if problem else ""
        last += f" {self.warning}" if self.warning else ""
        return f"{title}{what}. {_when(schedule)} ({schedule.timezone}). {self.next_in_words}{last}"


def checked_schedule(**keys: str | None) -> Schedule:
    try:
        return Schedule.model_validate(keys)
    except ValidationError as invalid:
        remedy = invalid.errors()[0]["msg"].removeprefix("Value error, ")
        raise InvalidInput(f"That is not a schedule: {remedy}") from None


def timing(schedule: Schedule) -> dict[str, str]:
    """When it would tick, for whoever is asked to confirm it."""
    zone, tick = ZoneInfo(schedule.timezone), _now()
    ticks = [tick := schedule.tick_after(tick) for _ in range(_TICKS_SHOWN)]
    return {
        "When": _when(schedule),
        "Time zone": schedule.timezone,
        "Next": ", ".join(f"{each.astimezone(zone):%a %Y-%m-%d %H:%M}" for each in ticks),
    }


def _when(schedule: Schedule) -> str:
    return CronSim(schedule.cron, _now()).explain()


@dataclass(frozen=True)
class Schedules:
    _settings: Settings
    _store: Store
    _reception: Reception
    _recipes: Recipes
    _keys: Keys

    @property
    def _records(self) -> Records:
        return self._store.records

    async def all(self, of: Person | None = None) -> list[ScheduleEntry]:
        """Everyone's, or only that person's."""
        entries = map(_entry, await self._records.of_kind(KIND))
        theirs = [
            it for it in entries if not of or (it.state.owner and it.state.owner.id in of.ids)
        ]
        platforms = {_platform(it.state.schedule) for it in theirs}
        warnings = {platform: await self._absence_of(platform) for platform in platforms}
        return [replace(it, warning=warnings[_platform(it.state.schedule)]) for it in theirs]

    async def warning_for(self, schedule: Schedule) -> str | None:
        return await self._absence_of(_platform(schedule))

    async def _absence_of(self, platform: str) -> str | None:
        """The store knows, where the settings do not: another process may hold the bot's token."""
        if not platform or await has_a_leader(self._store, platform):
            return None
        return f"No {platform.capitalize()} bot is running, so nothing can be posted there."

    async def add(
        self,
        schedule: Schedule,
        *,
        by: Person,
        key: str | None = None,
        title: str = "",
        files: Mapping[str, bytes] | None = None,
    ) -> ScheduleEntry:
        """Its runs are that person's own. The same `key` gives the same schedule."""
        await self.check(schedule, by=by, key=key, files=files)
        name = key or secrets.token_hex(3)
        if files:
            await keep_files(self._records, name, files, by)
        state = ScheduleState(schedule=schedule, owner=by, title=title, files=tuple(files or ()))
        with suppress(Conflict):
            await self._put(Record(kind=KIND, name=name), state, _now())
            what = f"recipe {schedule.recipe}" if schedule.recipe else "a task"
            where = f", to {schedule.post_to}" if schedule.post_to else ""
            detail = f"{_when(schedule)}: {what}{where}"
            await Audit(self._records).changed(by, f"Added the schedule {name}", detail)
        return replace(_entry(await self._record(name)), warning=await self.warning_for(schedule))

    async def check(
        self,
        schedule: Schedule,
        *,
        by: Person,
        key: str | None = None,
        recipe: SavedRecipe | None = None,
        files: Mapping[str, bytes] | None = None,
    ) -> None:
        """Raises what `add` would. `recipe` stands for one that is yet to be saved."""
        if schedule.recipe is None:
            checked_text(schedule.task or "", "The task")
            admit(await self._reception.find_team(schedule.team), by)
        else:
            saved = recipe or await self._recipes.get(schedule.recipe)
            await self._recipes.admit(saved, by)
            if saved.given and not files:
                raise InvalidInput(
                    f"That recipe needs {saved.given[0]} each time. A schedule that is added in "
                    "the console or by the HTTP API can keep one copy of it. For fresh input, the "
                    "work has to query a database or fetch from an allowed host."
                )
            matched_files(saved, files or {})
        others = [each.state.owner for each in await self.all() if each.name != key]
        own = sum(owner is not None and owner.id == by.id for owner in others)
        if len(others) >= MAX_SCHEDULES or (own >= MAX_PER_PERSON and not by.admin):
            raise TooLarge(
                f"A person can have {MAX_PER_PERSON} schedules, and a server {MAX_SCHEDULES:,}. "
                "Remove one first."
            )

    async def remove(self, name: str, *, by: Person) -> None:
        state = _entry(await self._record(name)).state
        if state.owner is None:
            raise InvalidInput(f"The schedule {name} is in the settings. Remove it there.")
        # Whoever has to read it may end it, or it would outlast its owner's account.
        is_a_reader = by.channel is not None and by.channel == state.schedule.post_to
        audit, owner = Audit(self._records), state.owner
        async with audit.attempt(by, f"Remove the schedule {name}"):
            if not (by.admin or owner.id in by.ids or is_a_reader):
                raise NotAllowed(f"Only {owner.name}, or someone in its channel, can remove it.")
        await delete_files(self._records, name)  # First, so that none outlives its schedule.
        await self._records.delete(KIND, name)
        await audit.changed(by, f"Removed the schedule {name}")

    async def pause(self, name: str, *, by: Person, paused: bool = True) -> None:
        """Ticks that fall in a pause are never made up."""
        while True:
            record = await self._record(name)
            state = _entry(record).state
            with suppress(Conflict):
                if state.is_paused != paused:
                    await self._put(record, state.model_copy(update={"is_paused": paused}), _now())
                    did = "Paused" if paused else "Resumed"
                    await Audit(self._records).changed(by, f"{did} the schedule {name}")
                return

    async def adopt_settings(self) -> None:
        """One that is unchanged keeps its next tick, even if that was missed."""
        wanted = self._settings.schedules
        stored = {record.name: record for record in await self._records.of_kind(KIND)}
        for name, record in stored.items():
            if name not in wanted and _entry(record).state.owner is None:
                await self._records.delete(KIND, name)
        for name, schedule in wanted.items():
            record = stored.get(name) or Record(kind=KIND, name=name)
            state = _entry(record).state if record.version else None
            if state is None or state.schedule != schedule:
                fresh = ScheduleState(schedule=schedule, is_paused=bool(state and state.is_paused))
                with suppress(Conflict):  # Another worker is doing the same.
                    await self._put(record, fresh, _now())

    async def refresh_groups(self, platform: str, groups_of: GroupsOf, *, before: datetime) -> None:
        """Asks anew about that platform's owners of the ticks to come.

        A worker cannot ask at the tick itself, as only a bot reaches the platform.
        """
        for record in await self._records.due(KIND, before, MAX_SCHEDULES):
            state = _entry(record).state
            if not (state.owner and state.owner.id.startswith(f"{platform}:")):
                continue
            try:
                groups = tuple(await groups_of(state.owner.id.removeprefix(f"{platform}:")))
            except ThreadcrewError as error:
                log.warning("The groups of %s could not be looked up. %s", state.owner.id, error)
                continue
            if groups != state.owner.groups:
                owner = state.owner.model_copy(update={"groups": groups})
                value = encode(state.model_copy(update={"owner": owner}))
                with suppress(Conflict):
                    await self._records.put(record.model_copy(update={"value": value}))

    async def fire_due(self, now: datetime | None = None) -> None:
        """Any number of workers may do this at once."""
        now = now or _now()
        for record in await self._records.due(KIND, now, _BATCH):
            assert record.due_at
            state = _entry(record).state
            tick = _latest_tick(state.schedule, record.due_at, now)
            if fired := await self._fire(record.name, state, tick, now):
                with suppress(Conflict):
                    await self._put(record, fired, now)

    async def _fire(
        self, name: str, state: ScheduleState, tick: datetime | None, now: datetime
    ) -> ScheduleState | None:
        """None if the tick stays due, since a limit that stops it lifts within the minute."""
        try:
            if tick is None:
                raise ThreadcrewError("It was missed, as no worker could start it in time.")
            conversation = await self._start(
                name, state, key=f"schedule:{name}:{tick.timestamp():.0f}"
            )
        except StoreError:
            raise
        except ThreadcrewError as error:
            if isinstance(error, OverLimit) and error.retry_at <= now + RATE_PERIOD:
                return None
            log.warning("A tick of the schedule %s started nothing. %s", name, error)
            return state.model_copy(update={"problem": str(error)})
        fired = {"last_tick": tick, "last_conversation": conversation, "problem": None}
        return state.model_copy(update=fired)

    async def _start(self, name: str, state: ScheduleState, key: str) -> str:
        schedule = state.schedule
        by = state.owner or Person(
            id=f"schedule:{name}",
            name=f"Schedule {name}",
            channel=schedule.post_to,
            unattended=True,
        )
        by = in_todays_role(self._settings, by, "schedule").in_zone(
            state.clock or schedule.timezone
        )
        if schedule.post_to:  # Nobody can ask, at the tick, who reads that channel now.
            by = by.model_copy(update={"in_public": False})
        to, title = results_to(schedule.post_to), ScheduleEntry(name, state, None).title
        team = schedule.team or self._settings.default_team
        takes_files = bool(state.files)
        if schedule.recipe:
            saved = await self._recipes.get(schedule.recipe)  # It may have been replaced since.
            team, takes_files = saved.team.name, takes_files and bool(saved.given)
        await self._keys.must_still_allow(by, "schedule", team)
        files = await kept_files(self._records, name) if takes_files else {}
        if schedule.recipe:
            return await self._recipes.start(
                schedule.recipe, by=by, files=files, key=key, post_to=to, schedule=title
            )
        message = InboundMessage(
            by, schedule.task or "", files, key, team, post_to=to, schedule=title
        )
        return await self._reception.begin(message)

    async def _record(self, name: str) -> Record:
        if record := await self._records.get(KIND, name):
            return record
        raise NotFound(f"There is no schedule {name!r}.")

    async def _put(self, record: Record, state: ScheduleState, after: datetime) -> None:
        due_at = None if state.is_paused else state.schedule.tick_after(after)
        changes = {"value": encode(state), "due_at": due_at}
        owner = {"person": state.owner and state.owner.id}
        await self._records.put(record.model_copy(update=changes | owner))


def _latest_tick(schedule: Schedule, due_at: datetime, now: datetime) -> datetime | None:
    """Of ticks that were missed only the latest fires, and only if it is not too late."""
    oldest = now - timedelta(seconds=schedule.catch_up)
    tick, latest = due_at if due_at >= oldest else schedule.tick_after(oldest), None
    while tick <= now:
        latest, tick = tick, schedule.tick_after(tick)
    return latest


def _platform(schedule: Schedule) -> str:
    return (schedule.post_to or "").partition(":")[0]


def _entry(record: Record) -> ScheduleEntry:
    return ScheduleEntry(record.name, decode(ScheduleState, record.value), record.due_at)


def _now() -> datetime:
    return datetime.now(UTC)
