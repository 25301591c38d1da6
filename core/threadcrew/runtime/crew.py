"""The one way in and out: adapters, the command line and programs all talk to a Crew."""

import secrets
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Mapping,
    Sequence,
)
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from datetime import UTC, datetime
from typing import Any, Literal, Self

from filelock import FileLock, Timeout

from threadcrew.conversation.events import Delta, Event, File
from threadcrew.effects.context import Context, Predicate, Services
from threadcrew.errors import InvalidInput, SetupError
from threadcrew.models.choose import open_model
from threadcrew.models.interface import Model
from threadcrew.progress import Progress
from threadcrew.runtime import intake
from threadcrew.runtime.attending import Approve, Attendant, Respond, Result
from threadcrew.runtime.log import Log
from threadcrew.runtime.runner import Runner
from threadcrew.runtime.user_proxy import UserProxy, Verdict, admit
from threadcrew.runtime.worker import Worker
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.sandbox.interface import Sandbox
from threadcrew.settings import Settings
from threadcrew.store.interface import Conversation, Duplicate
from threadcrew.store.sqlite import SqliteStore
from threadcrew.teams import endings
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team
from threadcrew.text import suggestion
from threadcrew.tools.toolbox import Toolbox
from threadcrew.workspace import check_room, preview

YOU = Person(id="local", name="User")
"""Whoever runs the program or the terminal, where no other person is named."""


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
        role: Literal["own", "serve", "no_worker"] = "own",
    ) -> None:
        self.settings = settings = settings or Settings()
        self.teams = TeamLibrary(settings.teams_dir)
        progress = progress or Progress()
        self._role = role
        self._store = SqliteStore(settings.data_dir)
        self._log = Log(self._store)
        self._services = Services(
            settings,
            self._store,
            model or open_model(settings, progress),
            sandbox or open_sandbox(settings, progress),
            Toolbox(settings, tools),
            {each.__name__: each for each in (*settings.predicates, *predicates)},
        )
        self._worker: Worker | None = None
        self._opened = AsyncExitStack()
        self._is_open = False

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            await self._store.open()
            stack.push_async_callback(self._store.close)
            if self._role == "serve":
                stack.callback(_lock_data_folder(self.settings).release)
            for service in (self._services.model, self._services.sandbox, self._services.toolbox):
                stack.push_async_callback(service.close)
            if self._role != "no_worker":
                runner = Runner(self._log, self._services)
                self._worker = Worker(runner, self._log, self._store, sweeps=self._role == "serve")
                stack.push_async_callback(self._worker.close)
            self._opened, self._is_open = stack.pop_all(), True
        return self

    async def __aexit__(self, *_: object) -> None:
        self._is_open = False
        await self._opened.aclose()

    async def prepare(self, team: str | Team | None = None) -> None:
        """Does now the slow set-up that the team's first run would do: sandbox, then models."""
        team = self._team(team)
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
    ) -> str:
        """Begins a conversation and returns its id. The same `key` gives the same conversation."""
        definition = self._team(team)
        admit(definition, by)
        check_room({}, intake.message_files(text, files or {}))
        id = intake.conversation_id(by, key)
        now, swept = datetime.now(UTC), self._role != "own"
        record = Conversation(id=id, team=definition.name, owner=by.id, created_at=now, swept=swept)
        await self._store.create(record)
        await self.say(id, text, by=by, files=files, key=key, team=team or definition.name)
        return id

    async def say(
        self,
        conversation: str,
        text: str,
        *,
        by: Person = YOU,
        files: Mapping[str, bytes] | None = None,
        key: str | None = None,
        team: str | Team | None = None,
    ) -> None:
        """Joins the current run, or starts one with `team`, by default the conversation's last."""
        contents = intake.message_files(text, files or {})

        async def speak(proxy: UserProxy) -> Sequence[Event]:
            context, state = proxy.context, proxy.context.state
            wanted = team or state.next_team or self.settings.default_team
            next_team = None if state.run else self._team(wanted)
            admit(next_team or state.active.team, by)
            waiting = {file.path: file for message in state.inbox for file in message.files}
            check_room({**state.workspace, **waiting}, contents)
            uploads = tuple(
                # Pasted code is in the message already.
                _with_preview(file, contents[file.path]) if files else file
                for file in await context.save(contents)
            )
            if next_team is None:
                return proxy.say(text, uploads)
            return proxy.begin(next_team, text, uploads, by_name=isinstance(wanted, str))

        await self._act(conversation, by, speak, key)

    async def decide(
        self,
        conversation: str,
        approval_id: str,
        decision: Literal["approve", "deny"],
        *,
        by: Person = YOU,
        code: str | None = None,
        path: str | None = None,
        reason: str | None = None,
        rest_of_run: bool = False,
    ) -> None:
        """Settles an approval. `code` replaces the card's first file, or `path`, before it runs.

        A denial with a reason goes back to the agent; one without ends the run.
        """
        if decision not in ("approve", "deny"):
            raise InvalidInput(f"A decision is 'approve' or 'deny', not {decision!r}.")
        code = code and intake.checked_text(code, "The code")
        reason = intake.checked_text(reason or "", "The reason").strip() or None
        verdict = Verdict(decision, code, path, reason, rest_of_run)
        await self._act(conversation, by, lambda proxy: proxy.decide(approval_id, verdict))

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
        await self._act(conversation, by, lambda proxy: proxy.answer(request_id, choice, text))

    async def stop(self, conversation: str, *, by: Person = YOU, because: str = "") -> bool:
        """Ends the run and cancels whatever it is doing. False if there was no run."""
        return await self._act(conversation, by, lambda proxy: proxy.stop(because))

    async def resume(self, conversation: str) -> None:
        """Takes up a run that the program which began it left unfinished."""
        self._wake(await self._store.conversation(conversation))

    async def conversation(self, conversation: str) -> Conversation:
        return await self._store.conversation(conversation)

    async def events(
        self, conversation: str, after: int = 0, limit: int | None = None
    ) -> list[Event]:
        await self._store.conversation(conversation)
        return await self._store.read(conversation, after, limit)

    def follow(self, conversation: str, after: int = 0) -> AsyncGenerator[Event | Delta]:
        """Every event after that `seq`, and replies as they are written. It never ends."""
        return self._log.follow(conversation, after)

    async def file(self, conversation: str, sha256: str) -> bytes:
        return await self._store.get_file(conversation, sha256)

    async def secret(self, name: str) -> str:
        """A random value that is the same for every process of this installation."""
        return await self._store.keep_record(f"secret:{name}", secrets.token_urlsafe(32))

    @asynccontextmanager
    async def _stopping_if_abandoned(self, id: str) -> AsyncIterator[None]:
        try:
            yield
        except BaseException:
            if self._is_open:
                await self.stop(id)
            raise

    async def _act(
        self,
        id: str,
        by: Person,
        act: Callable[[UserProxy], Awaitable[Sequence[Event]]],
        key: str | None = None,
    ) -> bool:
        record = await self._store.conversation(id)
        try:
            acted = await self._log.update(
                id, lambda state: act(UserProxy(Context(id, state, self._services), by)), key
            )
        except Duplicate:
            acted = False
        self._wake(record)
        return acted

    def _wake(self, record: Conversation) -> None:
        if self._worker and record.swept == (self._role == "serve"):
            (self._worker.wake if record.swept else self._worker.adopt)(record.id)

    def _team(self, team: str | Team | None) -> Team:
        if not isinstance(team, Team):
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


def _with_preview(file: File, content: bytes) -> File:
    return file.model_copy(update={"preview": preview(file.path, content)})


def _lock_data_folder(settings: Settings) -> FileLock:
    lock = FileLock(settings.data_dir / "serve.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise SetupError(
            f"Another `threadcrew serve` is using {settings.data_dir}. "
            "Stop it, or set THREADCREW_DATA_DIR to another folder."
        ) from None
    return lock
