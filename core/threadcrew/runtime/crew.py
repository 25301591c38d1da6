"""The one way in and out: adapters, the command line and programs all talk to a Crew."""

import asyncio
import secrets
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Callable,
    Coroutine,
    Iterable,
    Mapping,
)
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal, Self

from threadcrew.conversation.events import ApprovalRequested, Delta, Event, File, InputRequested
from threadcrew.effects.context import Context, Predicate, Services
from threadcrew.errors import InvalidInput, SetupError, ThreadcrewError
from threadcrew.importing import import_function
from threadcrew.models.choose import open_model
from threadcrew.models.interface import Model
from threadcrew.progress import Progress
from threadcrew.runtime import intake, outgoing_webhooks
from threadcrew.runtime.admin_token import AdminToken
from threadcrew.runtime.allowances import LOCAL_ID
from threadcrew.runtime.attending import Approve, Attendant, Respond, Result
from threadcrew.runtime.catalogue import Catalogue
from threadcrew.runtime.destinations import Destination
from threadcrew.runtime.dispatch import Dispatch, Role
from threadcrew.runtime.duties import do_alone
from threadcrew.runtime.keys import Keys
from threadcrew.runtime.log import Log
from threadcrew.runtime.racing import cancel_all
from threadcrew.runtime.reception import Incoming, Reception
from threadcrew.runtime.recipes import Recipes
from threadcrew.runtime.saved_teams import SavedTeams, saved_yaml
from threadcrew.runtime.schedules import Schedules
from threadcrew.runtime.standing import Standing, standing
from threadcrew.runtime.user_proxy import UserProxy, Verdict, admit
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.sandbox.interface import Sandbox
from threadcrew.settings import Settings
from threadcrew.store.choose import open_store
from threadcrew.store.interface import Conversation, NoConversation
from threadcrew.store.records import Record, keep
from threadcrew.teams import endings
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team
from threadcrew.text import suggestion
from threadcrew.tools.toolbox import Toolbox
from threadcrew.workspace import check_room

YOU = Person(id=LOCAL_ID, name="User")
"""Whoever runs the program or the terminal, where no other person is named."""


@dataclass(frozen=True)
class CurrentRun:
    number: int
    team: str
    task: str
    awaiting: ApprovalRequested | InputRequested | None
    answer: str
    """What the team has to show so far, which is never a critic's verdict."""


class Crew:
    """Runs teams, inside `async with`.

    By default it drives only the conversations that it is given. With `role="serve"` it also
    works through whatever is due in the store, and with "no_worker" it leaves all work to others.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        model: Model | None = None,
        sandbox: Sandbox | None = None,
        tools: Iterable[Callable[..., Any]] = (),
        predicates: Iterable[Predicate] = (),
        progress: Progress | None = None,
        role: Role = "own",
    ) -> None:
        self.settings = settings = settings or Settings()
        progress = progress or Progress()
        self._role = role
        self._store = open_store(settings)
        self.records = self._store.records
        self.teams = TeamLibrary(settings.teams_dir, partial(saved_yaml, self.records))
        self.admin_token = AdminToken(settings, self.records)
        self.catalogue = Catalogue(self._store)
        self.conversations = self.catalogue.conversations
        self._log = Log(self._store)
        named = [import_function(reference, "predicate") for reference in settings.predicates]
        self._services = Services(
            settings,
            self._store,
            model or open_model(settings, progress),
            sandbox or open_sandbox(settings, progress),
            Toolbox(settings, tools),
            {each.__name__: each for each in (*named, *predicates)},
        )
        self._dispatch = Dispatch(self._log, self._services, role)
        self._reception = Reception(
            self._log, self._services, self._team, self._dispatch.wake, is_server=role != "own"
        )
        self.recipes = Recipes(self._services, self.teams, self._begin)
        self.schedules = Schedules(self)
        self.saved_teams = SavedTeams(self.teams, self._services)
        self.keys = Keys(self.records, self.teams)
        self._opened = AsyncExitStack()
        self._is_open = False

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            await self._store.open()
            stack.push_async_callback(self._store.close)
            await self.teams.refresh()
            for service in (self._services.model, self._services.sandbox, self._services.toolbox):
                stack.push_async_callback(service.close)
            if self._role == "serve":
                await self.schedules.adopt_settings()
            await self._dispatch.open(keep_time=self.schedules.fire_due)
            stack.push_async_callback(self._dispatch.close)
            if self._role == "serve":
                reporting = outgoing_webhooks.deliver(self._store, self.settings)
                stack.push_async_callback(cancel_all, [asyncio.create_task(reporting)])
            self._opened, self._is_open = stack.pop_all(), True
        return self

    async def __aexit__(self, *_: object) -> None:
        self._is_open = False
        await self._opened.aclose()

    async def prepare(self, team: str | Team | None = None) -> None:
        """Does now the slow set-up that the team's first run would do: sandbox, then models."""
        team = await self._team(team)
        if team.runs_code:
            await self._services.sandbox.prepare()
        for agent in (agent for each in team.with_subteams() for agent in each.agents):
            if not agent.fallback_models:
                await self._services.model.prepare(agent.model)
            await self._services.toolbox.resolve(agent.tools)

    async def run(
        self,
        team: str | Team | None,
        task: str,
        *,
        files: Mapping[str, bytes] | None = None,
        approve: Approve = False,
        respond: Respond | None = None,
    ) -> Result:
        """Runs a task to its end. Code and tools run only as `approve` or the team allows."""
        id = await self.start(team, task, files=files)
        async with self._stopping_if_abandoned(id):
            return await Attendant(self, id, YOU, approve, respond).result()

    async def stream(
        self,
        team: str | Team | None,
        task: str,
        *,
        files: Mapping[str, bytes] | None = None,
        approve: Approve = False,
        respond: Respond | None = None,
    ) -> AsyncGenerator[Event | Delta]:
        """Like `run`, but yields the events and the replies as they are written."""
        id = await self.start(team, task, files=files)
        events = Attendant(self, id, YOU, approve, respond).events()
        async with self._stopping_if_abandoned(id), aclosing(events):
            async for event in events:
                yield event

    async def start(
        self,
        team: str | Team | None,
        text: str,
        *,
        by: Person = YOU,
        files: Mapping[str, bytes] | None = None,
        key: str | None = None,
        quoted: str = "",
        post_to: Destination | None = None,
    ) -> str:
        """Begins a conversation and returns its id. The same `key` gives the same conversation.

        Agents read `quoted` as data. With `post_to`, that platform's bot shows the conversation.
        """
        return await self._begin(Incoming(by, text, files or {}, key, team, quoted), post_to)

    async def say(
        self,
        conversation: str,
        text: str,
        *,
        by: Person = YOU,
        files: Mapping[str, bytes] | None = None,
        key: str | None = None,
        team: str | Team | None = None,
        quoted: str = "",
    ) -> None:
        """Joins the current run, or starts one with `team`, by default the conversation's last."""
        message = Incoming(by, text, files or {}, key, team, quoted)
        await self._reception.receive(conversation, message)

    async def decide(
        self,
        conversation: str,
        approval_id: str,
        decision: Literal["approve", "deny"],
        *,
        by: Person = YOU,
        code: str | Mapping[str, str] | None = None,
        path: str | None = None,
        reason: str | None = None,
        rest_of_run: bool = False,
    ) -> None:
        """Settles an approval. `code` replaces the card's first file, or `path`, before it runs.

        To edit several files, give `code` by path. A denial with a reason goes back to the agent;
        one without ends the run.
        """
        if decision not in ("approve", "deny"):
            raise InvalidInput(f"A decision is 'approve' or 'deny', not {decision!r}.")
        edits = dict[str | None, str](
            [(path, code)] if isinstance(code, str) else (code or {}).items()
        )
        for text in edits.values():
            intake.checked_text(text, "The code")
        reason = intake.checked_text(reason or "", "The reason").strip() or None
        verdict = Verdict(decision, edits or None, reason, rest_of_run)
        await self._reception.act(
            conversation, by, lambda proxy: proxy.decide(approval_id, verdict)
        )

    async def answer(
        self,
        conversation: str,
        request_id: str,
        choice: str | None = None,
        *,
        by: Person = YOU,
        text: str | None = None,
    ) -> None:
        """Settles an `input_requested` with one of its choices, some text, or both."""
        text = intake.checked_text(text or "", "The message").strip()
        await self._reception.act(
            conversation, by, lambda proxy: proxy.answer(request_id, choice, text)
        )

    async def stop(self, conversation: str, *, by: Person = YOU, because: str = "") -> bool:
        """Ends the run and cancels whatever it is doing. False if there was no run."""
        return await self._reception.act(conversation, by, lambda proxy: proxy.stop(because))

    async def current_run(self, conversation: str) -> CurrentRun | None:
        """The run that is not over, be it at work or waiting for a person."""
        state = await self._log.state(conversation)
        if (run := state.run) is None:
            return None
        task = run.task.text if run.task else ""
        return CurrentRun(state.runs, run.team.name, task, run.awaiting, run.answer)

    async def standing(self, conversation: str, *, wait: float = 0, after: int = 0) -> Standing:
        """How its latest run stands, once that is over or needs a person, or `wait` is up.

        A card whose `seq` is not beyond `after` is known to the caller, and ends no wait.
        """
        return await standing(self._log, self._store, conversation, wait, after)

    async def waiting(
        self, conversation: str, id: str, *, by: Person = YOU, deny: bool = False
    ) -> ApprovalRequested | InputRequested:
        """That approval or request, unless `decide` or `answer` would refuse this person."""
        context = Context(conversation, await self._log.state(conversation), self._services)
        return UserProxy(context, by).waiting(id, deny=deny)

    async def resume(self, conversation: str) -> None:
        """Takes up a run that the program which began it left unfinished."""
        self._dispatch.wake(await self._store.conversation(conversation))

    async def conversation(self, conversation: str) -> Conversation:
        return await self._store.conversation(conversation)

    async def events(
        self, conversation: str, after: int = 0, limit: int | None = None
    ) -> list[Event]:
        await self._store.conversation(conversation)
        return await self._store.read(conversation, after, limit)

    def follow(self, conversation: str, after: int = 0) -> AsyncGenerator[Event | Delta]:
        """Every event after that `seq`, and replies as they are written, until it is deleted."""
        return self._log.follow(conversation, after)

    async def files(self, conversation: str) -> list[File]:
        """Its workspace as it is now."""
        workspace = (await self._log.state(conversation)).workspace
        return [workspace[path] for path in sorted(workspace)]

    async def file(self, conversation: str, sha256: str) -> bytes:
        return await self._store.get_file(conversation, sha256)

    async def delete(self, conversation: str) -> None:
        """Removes a conversation with its files. Work on it stops, in whichever process.

        Clearing the bytes out of the store's files would stall a server, so that is left to
        `threadcrew scrub`.
        """
        if not await self._store.delete(conversation):
            raise NoConversation(conversation)
        self._log.forget(conversation)

    async def ready(self) -> None:
        """Raises ThreadcrewError while this process should be given no work."""
        if self._dispatch.is_draining:
            raise ThreadcrewError("This process is shutting down. Use another, or try again soon.")
        await self._store.ping()

    async def drain(self) -> None:
        """Finishes the steps in flight, within `drain_seconds`, and leaves the rest to others."""
        await self._dispatch.drain(self.settings.drain_seconds)

    async def secret(self, name: str) -> str:
        """A random value that is the same for every process of this installation."""
        fresh = Record(kind="secret", name=name, value=secrets.token_urlsafe(32))
        return (await keep(self.records, fresh)).value

    async def alone(self, duty: str, work: Callable[[], Coroutine[Any, Any, object]]) -> None:
        """Does the work while no other process does that duty. Returns once the work does."""
        await do_alone(self._store, duty, work)

    async def _begin(self, message: Incoming, post_to: Destination | None) -> str:
        team, by = await self._team(message.team), message.by
        admit(team, by)
        check_room({}, intake.message_files(message.text, message.files), self.settings.workspace)
        id = intake.conversation_id(by, message.key)
        now, swept = datetime.now(UTC), self._role != "own"
        record = Conversation(id=id, team=team.name, owner=by.id, created_at=now, swept=swept)
        message = replace(message, team=message.team or team.name)
        await self._reception.receive(id, message, new=record, post_to=post_to)
        return id

    @asynccontextmanager
    async def _stopping_if_abandoned(self, id: str) -> AsyncIterator[None]:
        try:
            yield
        except BaseException:
            if self._is_open:
                await self.stop(id)
            raise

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
