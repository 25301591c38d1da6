"""The routes for schedules."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import Field

from threadcrew.automation import schedules as automation
from threadcrew.automation.recipes import Recipes
from threadcrew.automation.schedules import ScheduleEntry
from threadcrew.errors import NotAllowed, NotFound
from threadcrew.settings.schedules import Schedule
from threadcrew.store.records import Records
from threadcrew.values import Value
from threadcrew_web.access import guarded_by
from threadcrew_web.api.access import ApiAccess, Calling, Client
from threadcrew_web.api.retries import Retry
from threadcrew_web.bodies import Accepted, WithFiles

_NAME_CHARACTERS = 16


class NewSchedule(WithFiles, Schedule):
    """Its `files` are kept with it, and given to each of its runs."""

    @property
    def schedule(self) -> Schedule:
        return Schedule(**self.model_dump(exclude={"files"}))


class ScheduleFacts(Value):
    name: str
    schedule: Schedule
    owner: str | None = Field(description="Null for one from the settings.")
    paused: bool
    next_tick: datetime | None
    last_tick: datetime | None
    last_conversation: str | None
    problem: str | None = Field(description="Why the last tick started nothing.")
    warning: str | None = Field(description="Why its runs would not be posted just now.")
    files: tuple[str, ...] = Field(description="Those that it keeps.")


class Schedules(Value):
    schedules: list[ScheduleFacts]


class ScheduleChange(Value):
    paused: bool


def schedule_routes(
    access: ApiAccess, records: Records, schedules: automation.Schedules, recipes: Recipes
) -> APIRouter:
    routes = APIRouter(prefix="/v1/schedules", tags=["Schedules"], route_class=guarded_by(access))

    async def own(client: Client) -> dict[str, ScheduleFacts]:
        theirs = await schedules.all(of=client.person if client.key else None)
        return {entry.name: _facts(entry) for entry in theirs}

    async def found(name: str, client: Client) -> ScheduleFacts:
        if facts := (await own(client)).get(name):
            return facts
        raise NotFound("You have no schedule of that name. List them to see their names.")

    @routes.get("")
    async def list_schedules(client: Calling) -> Schedules:
        """A key's own, or all of them for the operator."""
        return Schedules(schedules=list((await own(client)).values()))

    @routes.post("")
    async def add_schedule(body: NewSchedule, client: Calling, retry: Retry) -> ScheduleFacts:
        """Start a task or a recipe by the clock. A key's runs go to the key's own channel."""
        if client.key and body.post_to not in (None, client.key.post_to):
            raise NotAllowed("A key posts only to the channel that it was made with.")
        if body.recipe:
            client.must_cover((await recipes.get(body.recipe)).team.name)
        else:
            client.must_cover(body.team or access.crew.settings.default_team)
        channel = body.post_to or client.person.channel
        by = client.person.model_copy(update={"unattended": True, "channel": channel})
        async with retry.once(records, body) as key:
            schedule = body.schedule.model_copy(update={"post_to": channel})
            name = key and key[:_NAME_CHARACTERS]
            return _facts(
                await schedules.add(schedule, by=by, key=name, files=await body.contents())
            )

    @routes.get("/{name}")
    async def get_schedule(name: str, client: Calling) -> ScheduleFacts:
        """One schedule, with its last tick and its next."""
        return await found(name, client)

    @routes.patch("/{name}")
    async def change_schedule(name: str, body: ScheduleChange, client: Calling) -> ScheduleFacts:
        """Pause it, or let it go on. Ticks that fall in a pause are never made up."""
        await found(name, client)
        await schedules.pause(name, by=client.person, paused=body.paused)
        return await found(name, client)

    @routes.delete("/{name}")
    async def remove_schedule(name: str, client: Calling) -> Accepted:
        """One from the settings is removed there."""
        await found(name, client)
        await schedules.remove(name, by=client.person)
        return Accepted()

    return routes


def _facts(entry: ScheduleEntry) -> ScheduleFacts:
    state = entry.state
    return ScheduleFacts(
        name=entry.name,
        schedule=state.schedule,
        owner=state.owner.id if state.owner else None,
        paused=state.is_paused,
        next_tick=entry.next_tick,
        last_tick=state.last_tick,
        last_conversation=state.last_conversation,
        problem=state.problem,
        warning=entry.warning,
        files=state.files,
    )
