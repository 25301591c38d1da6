"""Where what people do comes in: it is counted against their limits, stored, and worked on."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from threadcrew.access.quotas import Quotas
from threadcrew.automation import outgoing_webhooks
from threadcrew.conversation.events import Event, Recipe
from threadcrew.effects.context import Context, Services
from threadcrew.engine.log import Log
from threadcrew.errors import NotAllowed
from threadcrew.files.previews import needs_parsing
from threadcrew.inbound import intake
from threadcrew.inbound.destinations import Destination, follower
from threadcrew.inbound.user_proxy import UserProxy, Words, admit
from threadcrew.store.interface import Conversation, Duplicate
from threadcrew.store.records import keep
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team
from threadcrew.text import clip


@dataclass(frozen=True)
class Incoming:
    """A person's message."""

    by: Person
    text: str
    files: Mapping[str, bytes]
    key: str | None
    team: str | Team | None
    """Who takes it if it starts a run. None stands for the conversation's last team."""
    quoted: str = ""
    recipe: Recipe | None = None


@dataclass(frozen=True)
class Reception:
    log: Log
    services: Services
    find_team: Callable[[str | Team | None], Awaitable[Team]]
    wake: Callable[[Conversation], None]
    is_server: bool

    async def receive(
        self,
        id: str,
        message: Incoming,
        *,
        new: Conversation | None = None,
        post_to: Destination | None = None,
    ) -> None:
        """Raises OverLimit. A second delivery is neither charged nor refused."""
        store = self.services.store
        contents = intake.message_files(message.text, message.files)
        if message.key is None or not await self.log.has_key(id, message.key):
            allowances = Quotas(store, self.services.settings.limits)
            with suppress(Duplicate):
                async with allowances.message_from(message.by, needs_model=not message.recipe):
                    if new:
                        await store.create(new)
                    if post_to:
                        await keep(store.records, follower(id, post_to))
                    if (settings := self.services.settings).outgoing_webhooks:
                        state = await self.log.state(id)
                        await outgoing_webhooks.subscribe(store.records, settings, id, state)
                    speak = partial(self._speak, message, contents)
                    await self.act(id, message.by, speak, message.key)
                return
        self.wake(await store.conversation(id))

    async def act(
        self,
        id: str,
        by: Person,
        act: Callable[[UserProxy], Awaitable[Sequence[Event]]],
        key: str | None = None,
    ) -> bool:
        """Stores what the person does, with no limit. False if it came to nothing."""
        record = await self.services.store.conversation(id)
        acted = await self.log.update(
            id, lambda state: act(UserProxy(Context(id, state, self.services), by)), key
        )
        self.wake(record)
        return acted

    async def _speak(
        self, message: Incoming, contents: Mapping[str, bytes], proxy: UserProxy
    ) -> Sequence[Event]:
        state = proxy.context.state
        wanted = message.team or state.next_team or self.services.settings.default_team
        next_team = None if state.run else await self.find_team(wanted)
        if next_team and self.is_server:
            await self._must_be_swept(proxy.context.conversation)
        admit(next_team or state.active.team, message.by)
        # Pasted code is in the message already, so it needs no preview.
        uploads = await intake.keep_uploads(proxy.context, contents, previews=bool(message.files))
        quoted = clip(message.quoted, intake.MAX_QUOTED_CHARACTERS)
        quoted = intake.checked_text(quoted, "The quote")
        unparsed = tuple(f.path for f in uploads if needs_parsing(f.path, contents[f.path]))
        words = Words(message.text, uploads, quoted, message.key, unparsed)
        if next_team is None:
            return proxy.say(words)
        return proxy.begin(next_team, words, by_name=isinstance(wanted, str), recipe=message.recipe)

    async def _must_be_swept(self, id: str) -> None:
        """No worker would take up a run that a server began in a program's own conversation."""
        if not (await self.services.store.conversation(id)).swept:
            raise NotAllowed(
                "This conversation belongs to the terminal or program that began it. "
                f"Go on with `threadcrew chat --resume {id}`, or start a new one."
            )
