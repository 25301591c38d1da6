"""The one way in and out. Every name on a Crew that has no underscore is public for good."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from typing import Any, Literal, Self

from threadcrew.access.quotas import LOCAL_ID
from threadcrew.conversation.events import Delta, Event, File
from threadcrew.crew.internals import Internals
from threadcrew.crew.responder import Approve, Respond, Responder, Result
from threadcrew.effects.context import Predicate
from threadcrew.engine.dispatch import Role
from threadcrew.inbound.reception import InboundMessage
from threadcrew.inbound.user_proxy import Verdict
from threadcrew.models.interface import Model
from threadcrew.progress import Progress
from threadcrew.sandbox.interface import Sandbox
from threadcrew.settings import Settings
from threadcrew.store.interface import NoConversation
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team

YOU = Person(id=LOCAL_ID, name="User")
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
        tools: Iterable[Callable[..., Any]] = (),
        predicates: Iterable[Predicate] = (),
        role: Role = "own",
        _sandbox: Sandbox | None = None,
        _progress: Progress | None = None,
        _attended: bool = True,
    ) -> None:
        self._attended = _attended
        self._internals = Internals(
            settings or Settings(),
            model=model,
            sandbox=_sandbox,
            tools=tools,
            predicates=predicates,
            progress=_progress or Progress(),
            role=role,
        )

    async def __aenter__(self) -> Self:
        await self._internals.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._internals.close()

    @property
    def settings(self) -> Settings:
        return self._internals.settings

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
        id = await self._begin(team, task, files, approve)
        async with self._stopping_if_abandoned(id):
            return await self._responder(id, approve, respond).result()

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
        id = await self._begin(team, task, files, approve)
        events = self._responder(id, approve, respond).events()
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
    ) -> str:
        """Begins a conversation and returns its id. The same `key` gives the same conversation.

        Agents read `quoted` as data.
        """
        message = InboundMessage(by, text, files or {}, key, team, quoted, attended=self._attended)
        return await self._internals.reception.begin(message)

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
        message = InboundMessage(by, text, files or {}, key, team, quoted, attended=self._attended)
        await self._internals.reception.receive(conversation, message)

    async def decide(
        self,
        conversation: str,
        approval_id: str,
        decision: Literal["approve", "deny"],
        *,
        by: Person = YOU,
        code: str | Mapping[str, str] | None = None,
        reason: str | None = None,
        rest_of_run: bool = False,
    ) -> None:
        """Settles an approval. `code` replaces the card's first file before it runs.

        To edit other files, give `code` by path. A denial with a reason goes back to the agent;
        one without ends the run.
        """
        verdict = Verdict(decision, code, reason, rest_of_run)
        await self._internals.reception.decide(conversation, approval_id, verdict, by)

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
        await self._internals.reception.answer(conversation, request_id, choice, text, by)

    async def stop(self, conversation: str, *, by: Person = YOU, reason: str = "") -> bool:
        """Ends the run and cancels whatever it is doing. False if there was no run."""
        return await self._internals.reception.stop(conversation, reason, by)

    async def save_recipe(self, conversation: str, name: str, *, by: Person = YOU) -> None:
        """Keeps its last run under a name, which approves that run's code for good."""
        await self._internals.recipes.save(conversation, name, by=by)

    async def start_recipe(
        self,
        name: str,
        *,
        by: Person = YOU,
        files: Mapping[str, bytes] | None = None,
        key: str | None = None,
    ) -> str:
        """Runs it in a new conversation, whose id it returns. Only a repair calls a model."""
        return await self._internals.recipes.start(name, by=by, files=files, key=key)

    async def resume(self, conversation: str) -> None:
        """Takes up a run that the program which began it left unfinished."""
        self._internals.dispatch.wake(await self._internals.store.conversation(conversation))

    async def events(
        self, conversation: str, after: int = 0, limit: int | None = None
    ) -> list[Event]:
        await self._internals.store.conversation(conversation)
        return await self._internals.store.read(conversation, after, limit)

    def follow(self, conversation: str, after: int = 0) -> AsyncGenerator[Event | Delta]:
        """Every event after that `seq`, and replies as they are written, until it is deleted."""
        return self._internals.log.follow(conversation, after)

    async def files(self, conversation: str) -> list[File]:
        """Its workspace as it is now."""
        workspace = (await self._internals.log.state(conversation)).workspace
        return [workspace[path] for path in sorted(workspace)]

    async def file(self, conversation: str, sha256: str) -> bytes:
        return await self._internals.store.get_file(conversation, sha256)

    async def delete(self, conversation: str) -> None:
        """Removes a conversation with its files. Work on it stops, in whichever process.

        Clearing the bytes out of the store's files would stall a server, so that is left to
        `threadcrew scrub`.
        """
        if not await self._internals.store.delete(conversation):
            raise NoConversation(conversation)
        self._internals.log.forget(conversation)

    async def _begin(
        self,
        team: str | Team | None,
        task: str,
        files: Mapping[str, bytes] | None,
        approve: Approve,
    ) -> str:
        attended = self._attended and callable(approve)  # True or False reads no card.
        message = InboundMessage(YOU, task, files or {}, None, team, attended=attended)
        return await self._internals.reception.begin(message)

    def _responder(self, id: str, approve: Approve, respond: Respond | None) -> Responder:
        parts = self._internals
        return Responder(parts.reception, parts.log, parts.store, id, YOU, approve, respond)

    @asynccontextmanager
    async def _stopping_if_abandoned(self, id: str) -> AsyncIterator[None]:
        try:
            yield
        except BaseException:
            if self._internals.is_open:
                await self.stop(id)
            raise


async def run_message(
    crew: Crew, message: InboundMessage, decider: Person, approve: Approve, respond: Respond
) -> Result:
    """Like `Crew.run`, for Threadcrew's own packages, where one asks and another decides."""
    id = await crew._internals.reception.begin(message)
    async with crew._stopping_if_abandoned(id):
        return await replace(crew._responder(id, approve, respond), person=decider).result()


def internals(crew: Crew) -> Internals:
    """For Threadcrew's own packages. What it gives may change in any release."""
    return crew._internals
