"""Decides what a message or a command comes to, and hands it to the crew."""

from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from threadcrew.access.scopes import tied
from threadcrew.automation.recipes import Recipes
from threadcrew.automation.schedules import Schedules
from threadcrew.byte_limit import ByteLimit
from threadcrew.crew.crew import Crew
from threadcrew.engine.log import Log
from threadcrew.errors import NotAllowed, OverLimit, ThreadcrewError
from threadcrew.inbound.followers import Destination
from threadcrew.inbound.reception import InboundMessage, Reception
from threadcrew.memory.notes import Notes
from threadcrew.store.interface import StoreError
from threadcrew.store.records import Records
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person
from threadcrew_bots.failures import Refused, Unavailable, Unreachable
from threadcrew_bots.handlers.asides import Asides, is_a_pleasantry
from threadcrew_bots.handlers.attachments import Gathered
from threadcrew_bots.handlers.automation import AutomationCommands, recipe_to_run
from threadcrew_bots.handlers.channels import (
    channel_id,
    channel_of,
    chats_in_place,
    default_team,
    home_of,
    is_quiet,
)
from threadcrew_bots.handlers.commands import Commands, named_team, word_in
from threadcrew_bots.handlers.notes import list_notes
from threadcrew_bots.handlers.staff import StaffHandler
from threadcrew_bots.incoming import Arrival, Attachment
from threadcrew_bots.outgoing import Place
from threadcrew_bots.platform import Platform
from threadcrew_bots.presenter.ledger import Ledger
from threadcrew_bots.presenter.markdown import literal, split
from threadcrew_bots.threads import Threads, typed_in

MAX_WHISPERS = 4
_FILES_UNUSED = "This command takes no files, so what you attached was not kept."


@dataclass(frozen=True)
class MessageHandler:
    crew: Crew
    platform: Platform
    records: Records
    teams: TeamLibrary
    reception: Reception
    log: Log
    recipes: Recipes
    schedules: Schedules
    notes: Notes
    staff: StaffHandler
    fetching: ByteLimit

    async def handle(self, arrival: Arrival) -> None:
        """Safe to repeat. It raises only what is worth another try."""
        try:
            async with AsyncExitStack() as held:
                answer = await _Handling(self, arrival, held).answer()
        except (Unavailable, StoreError):
            raise
        except OverLimit as limit:
            answer = literal(str(limit)) if limit.first or not arrival.is_message else None
        except ThreadcrewError as error:
            answer = literal(str(error))
        with suppress(Refused, Unreachable):
            for part in split(answer or "", self.platform.fits, MAX_WHISPERS):
                await self.platform.whisper(arrival.origin, part)


class _Handling:
    def __init__(self, handler: MessageHandler, arrival: Arrival, held: AsyncExitStack) -> None:
        self._held = held
        crew, platform = handler.crew, handler.platform
        self._handler, self._crew, self._platform, self._arrival = handler, crew, platform, arrival
        self._threads = Threads(handler.records, platform.name)
        self._asides = Asides(handler.records, platform.name)
        self._channel = channel_of(crew.settings, platform, arrival.origin)
        self._in_place = chats_in_place(crew.settings, platform, arrival)
        self._home = home_of(crew.settings, platform, arrival)
        self._default_team = default_team(crew.settings, platform, arrival.origin)

    async def answer(self) -> str | None:
        """What to tell the sender in private, if anything."""
        handler, arrival, conversation = self._handler, self._arrival, await self._conversation()
        if not (arrival.addressed or conversation or self._in_place):
            return None
        try:
            person = tied(self._crew.settings, await self._platform.person(arrival.origin))
        except NotAllowed:
            if arrival.addressed:
                raise
            return None
        if self._home and (thread := await handler.staff.thread_at(self._home)):
            await self._make_room(arrival.attachments)
            return await handler.staff.message(thread, arrival, person, self._key())
        if await self._is_not_for_the_team(conversation):
            return None
        with suppress(Refused, Unreachable):
            is_public = await self._platform.is_public(arrival.origin)
            person = person.model_copy(update={"in_public": is_public})
        commands = Commands(
            handler.records, handler.teams, handler.log, self._platform, person, self._default_team
        )
        if word := self._word():
            return await self._obey(word, commands, conversation)
        if arrival.addressed and not arrival.team:
            zone = self._crew.settings.timezone
            automation = AutomationCommands(commands, handler.recipes, handler.schedules, zone)
            # There a few words may well answer the team. A slash command is never an answer.
            in_conversation = conversation is not None and arrival.is_message
            text = arrival.text
            if listed := await list_notes(handler.notes, text, person, self._platform.command):
                return listed
            if answer := await automation.answer(
                text, self._key(), in_conversation=in_conversation
            ):
                return f"{answer}\n\n{_FILES_UNUSED}" if arrival.attachments else answer
            if recipe := await recipe_to_run(handler.recipes, text):
                await commands.note_recent(await self._run_recipe(recipe, person, conversation))
                return None
            is_bare = not (in_conversation or arrival.quoted or arrival.attachments)
            if is_bare and (hint := await automation.hint(text)):
                return hint
        await commands.note_recent(await self._pass_on(person, conversation))
        return None

    async def _conversation(self) -> str | None:
        if not (tie := self._home and await self._threads.find(self._home)):
            return None
        silence = datetime.now(UTC) - tie.heard_at
        is_stale = self._in_place and silence > timedelta(seconds=self._channel.afresh_after)
        if is_stale and not await self._handler.log.current_run(tie.conversation):
            return None
        return tie.conversation

    async def _is_not_for_the_team(self, conversation: str | None) -> bool:
        arrival = self._arrival
        aside = await self._asides.find(conversation) if conversation else None
        if arrival.mentions and not arrival.addressed:
            if conversation:
                await self._asides.add(conversation, arrival, aside)
            return True
        if self._word() or (conversation and await self._handler.log.current_run(conversation)):
            return False
        if arrival.addressed:
            return conversation is not None and is_a_pleasantry(arrival)
        return is_a_pleasantry(arrival) or (aside is not None and aside.goes_on_in(arrival))

    def _word(self) -> str | None:
        arrival = self._arrival
        if arrival.attachments:
            return None
        if not arrival.text.strip():
            return "help" if arrival.addressed and not arrival.quoted else None
        word = word_in(arrival.text)
        # In a thread, any of the others may well be the answer to a question.
        return word if arrival.addressed or self._in_place or word == "stop" else None

    async def _obey(self, word: str, commands: Commands, conversation: str | None) -> str | None:
        match word:
            case "teams":
                return await commands.teams()
            case "status" if self._arrival.origin.is_overheard and not conversation:
                return f"Use `{self._platform.command} status`, which only you will see."
            case "status":
                return await commands.status(conversation)
            case "stop" if conversation and await self._crew.stop(conversation, by=commands.person):
                return None
            case "stop":
                return "Nothing is under way here. To end a run, use Stop or Deny in its thread."
            case "new" if self._in_place and self._home:
                if conversation:
                    await self._crew.stop(conversation, by=commands.person)
                await self._threads.untie(self._home)
                return "The next message starts afresh."
            case "new":
                return (
                    "Every thread is a conversation of its own. Ask in the channel for a new one."
                )
            case _:
                return commands.help()

    async def _pass_on(self, person: Person, conversation: str | None) -> str:
        reception, arrival = self._handler.reception, self._arrival
        team, text = arrival.team, arrival.text
        if not (team or (conversation and await self._handler.log.current_run(conversation))):
            team, text = await named_team(self._handler.teams, text)
        brought = await self._gather(text, conversation)
        text, files, quoted, key = brought.text, brought.files, brought.quoted, self._key()
        if not (text.strip() or files) and arrival.quoted:
            text = "See the forwarded message."
        message = InboundMessage(person, text, files, key, team, quoted, in_chat=True)
        if conversation:
            await reception.receive(conversation, message)
            await self._asides.end(conversation)
        else:
            first = replace(message, team=team or self._default_team, post_to=self._ledger())
            conversation = await reception.begin(first)
        if self._home:
            await self._threads.tie(self._home, conversation)
        await brought.tell_caveats(self._platform, arrival.origin)
        return conversation

    async def _run_recipe(self, name: str, person: Person, conversation: str | None) -> str:
        """It needs a working folder of its own, so any conversation here stays as it is."""
        brought = Gathered("", "", self._crew.settings.workspace)
        await self._make_room(self._arrival.attachments)
        for attachment in self._arrival.attachments:
            await brought.fetch_as_file(self._platform, attachment)
        id = await self._handler.recipes.start(
            name,
            by=person,
            files=brought.files,
            key=self._key(),
            post_to=self._ledger(is_folded=True),
        )
        if self._home and not conversation:
            await self._threads.tie(self._home, id)
        return id

    async def _gather(self, text: str, conversation: str | None) -> Gathered:
        arrival = self._arrival
        brought = Gathered(text, arrival.quoted, self._crew.settings.workspace)
        await self._make_room(arrival.attachments)
        for attachment in arrival.attachments:
            await brought.fetch(self._platform, attachment)
        aside = await self._asides.find(conversation) if conversation else None
        if arrival.addressed and arrival.origin.place.thread and (aside or not conversation):
            since = aside.since if aside else None
            await brought.read_thread(self._platform, arrival, since, self._make_room)
        return brought

    async def _make_room(self, attachments: Sequence[Attachment]) -> None:
        """For all of a message's files at once, or two messages could each wait for the other."""
        size = sum(each.size for each in attachments)
        await self._held.enter_async_context(self._handler.fetching.holding(size))

    def _ledger(self, *, is_folded: bool = False) -> Ledger:
        """Has a new conversation shown where it was asked for."""
        arrival, origin = self._arrival, self._arrival.origin
        quiet = is_folded or is_quiet(self._crew.settings, self._platform, origin)
        destination = Destination(
            channel=channel_id(self._platform, origin), shows="results" if quiet else "everything"
        )
        place: Place | None = origin.place if self._in_place or origin.place.thread else None
        return Ledger(destination=destination, place=place, root=arrival.root, asker=origin)

    def _key(self) -> str:
        arrival, name = self._arrival, self._platform.name
        if arrival.is_message:
            return typed_in(name, arrival.origin.place.channel) + arrival.id
        return f"{name}:request:{arrival.id}"
