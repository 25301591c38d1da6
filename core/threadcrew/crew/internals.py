"""The parts behind a Crew, for Threadcrew's own adapters and commands. None of it is public."""

import asyncio
import secrets
from collections.abc import (
    Callable,
    Coroutine,
    Iterable,
)
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from threadcrew.access.admin_token import AdminToken
from threadcrew.access.keys import Keys
from threadcrew.automation import outgoing_webhooks
from threadcrew.automation.recipes import Recipes
from threadcrew.automation.schedules import Schedules
from threadcrew.conversation.events import ApprovalRequested, InputRequested
from threadcrew.crew.catalogue import Catalogue
from threadcrew.crew.saved_teams import SavedTeams, saved_yaml
from threadcrew.crew.status import RunStatus, standing
from threadcrew.effects.context import Context, Predicate, Services
from threadcrew.engine.dispatch import Dispatch, Role
from threadcrew.engine.leader import as_leader
from threadcrew.engine.log import Log
from threadcrew.engine.racing import cancel_all
from threadcrew.errors import SetupError, ThreadcrewError
from threadcrew.files.workspace import check_room
from threadcrew.importing import import_function
from threadcrew.inbound import intake
from threadcrew.inbound.destinations import Destination
from threadcrew.inbound.reception import Incoming, Reception
from threadcrew.inbound.user_proxy import UserProxy, admit
from threadcrew.models.choose import open_model
from threadcrew.models.interface import Model
from threadcrew.progress import Progress
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.sandbox.interface import Sandbox
from threadcrew.settings import Settings
from threadcrew.store.choose import open_store
from threadcrew.store.interface import Conversation
from threadcrew.store.records import Record, keep
from threadcrew.teams import endings
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team
from threadcrew.text import suggestion
from threadcrew.tools.toolbox import Toolbox


@dataclass(frozen=True)
class CurrentRun:
    number: int
    team: str
    task: str
    awaiting: ApprovalRequested | InputRequested | None
    answer: str
    """What the team has to show so far, which is never a critic's verdict."""


class Internals:
    """Puts one process's parts together, and opens and closes them."""

    def __init__(
        self,
        settings: Settings,
        *,
        model: Model | None,
        sandbox: Sandbox | None,
        tools: Iterable[Callable[..., Any]],
        predicates: Iterable[Predicate],
        progress: Progress,
        role: Role,
    ) -> None:
        self.settings = settings
        self._role = role
        self.store = open_store(settings)
        self.records = self.store.records
        self.teams = TeamLibrary(settings.teams_dir, partial(saved_yaml, self.records))
        self.admin_token = AdminToken(settings, self.records)
        self.catalogue = Catalogue(self.store)
        self.log = Log(self.store)
        named = [import_function(reference, "predicate") for reference in settings.predicates]
        self._services = Services(
            settings,
            self.store,
            model or open_model(settings, progress),
            sandbox or open_sandbox(settings, progress),
            Toolbox(settings, tools),
            {each.__name__: each for each in (*named, *predicates)},
        )
        self.dispatch = Dispatch(self.log, self._services, role)
        self.reception = Reception(
            self.log, self._services, self._team, self.dispatch.wake, is_server=role != "own"
        )
        self.recipes = Recipes(self._services, self.teams, self.begin)
        self.schedules = Schedules(self)
        self.saved_teams = SavedTeams(self.teams, self._services)
        self.keys = Keys(self.records, self.teams)
        self._opened = AsyncExitStack()
        self.is_open = False

    async def open(self) -> None:
        async with AsyncExitStack() as stack:
            await self.store.open()
            stack.push_async_callback(self.store.close)
            await self.teams.refresh()
            for service in (self._services.model, self._services.sandbox, self._services.toolbox):
                stack.push_async_callback(service.close)
            if self._role == "serve":
                await self.schedules.adopt_settings()
            await self.dispatch.open(keep_time=self.schedules.fire_due)
            stack.push_async_callback(self.dispatch.close)
            if self._role == "serve":
                reporting = outgoing_webhooks.deliver(self.store, self.settings)
                stack.push_async_callback(cancel_all, [asyncio.create_task(reporting)])
            self._opened, self.is_open = stack.pop_all(), True

    async def close(self) -> None:
        self.is_open = False
        await self._opened.aclose()

    async def prepare(self, team: str | Team | None = None) -> None:
        """Does now the slow set-up that the team's first run would do: sandbox, then models."""
        team = await self._team(team)
        agents = [agent for each in team.with_subteams() for agent in each.agents]
        if not (self.settings.model or all(it.model or it.fallback_models for it in agents)):
            await self._services.model.prepare(None)  # It says so, before a long install.
        if team.runs_code:
            await self._services.sandbox.prepare()
        for agent in agents:
            if not agent.fallback_models:
                await self._services.model.prepare(agent.model)
            await self._services.toolbox.resolve(agent.tools)

    async def ready(self) -> None:
        """Raises ThreadcrewError while this process should be given no work."""
        if self.dispatch.is_draining:
            raise ThreadcrewError("This process is shutting down. Use another, or try again soon.")
        await self.store.ping()

    async def drain(self) -> None:
        """Finishes the steps in flight, within `drain_seconds`, and leaves the rest to others."""
        await self.dispatch.drain(self.settings.drain_seconds)

    async def secret(self, name: str) -> str:
        """A random value that is the same for every process of this installation."""
        fresh = Record(kind="secret", name=name, value=secrets.token_urlsafe(32))
        return (await keep(self.records, fresh)).value

    async def alone(self, duty: str, work: Callable[[], Coroutine[Any, Any, object]]) -> None:
        """Does the work while no other process does that duty. Returns once the work does."""
        await as_leader(self.store, duty, work)

    async def begin(self, message: Incoming, post_to: Destination | None = None) -> str:
        """Begins a conversation. With `post_to`, that platform's bot shows it."""
        team, by = await self._team(message.team), message.by
        admit(team, by)
        check_room({}, intake.message_files(message.text, message.files), self.settings.workspace)
        id = intake.conversation_id(by, message.key)
        now, swept = datetime.now(UTC), self._role != "own"
        record = Conversation(id=id, team=team.name, owner=by.id, created_at=now, swept=swept)
        message = replace(message, team=message.team or team.name)
        await self.reception.receive(id, message, new=record, post_to=post_to)
        return id

    async def current_run(self, conversation: str) -> CurrentRun | None:
        """The run that is not over, be it at work or waiting for a person."""
        state = await self.log.state(conversation)
        if (run := state.run) is None:
            return None
        task = run.task.text if run.task else ""
        return CurrentRun(state.runs, run.team.name, task, run.awaiting, run.answer)

    async def standing(self, conversation: str, *, wait: float = 0, after: int = 0) -> RunStatus:
        """How its latest run stands, once that is over or needs a person, or `wait` is up.

        A card whose `seq` is not beyond `after` is known to the caller, and ends no wait.
        """
        return await standing(self.log, self.store, conversation, wait, after)

    async def waiting(
        self, conversation: str, id: str, *, by: Person, deny: bool = False
    ) -> ApprovalRequested | InputRequested:
        """That approval or request, unless `decide` or `answer` would refuse this person."""
        context = Context(conversation, await self.log.state(conversation), self._services)
        return UserProxy(context, by).waiting(id, deny=deny)

    async def conversation(self, conversation: str) -> Conversation:
        return await self.store.conversation(conversation)

    async def _team(self, team: str | Team | None) -> Team:
        if not isinstance(team, Team):
            await self.teams.refresh()
            team = self.teams.get(team or self.settings.default_team)
        known = self._services.predicates
        for each in team.with_subteams():
            for ending in endings.conditions(each.until):
                if isinstance(ending, endings.Predicate) and ending.predicate not in known:
                    raise SetupError(
                        f"The predicate {ending.predicate!r} is not registered. Pass it to "
                        f"Crew(predicates=...). {suggestion(ending.predicate, known)}"
                    )
        return team
