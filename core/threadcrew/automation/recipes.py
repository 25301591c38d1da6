"""Finished runs that are kept under a name, to be run again with no model."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, count
from operator import attrgetter

from threadcrew.automation.extraction import Draft, SavedRecipe, extract_recipe
from threadcrew.automation.replay import Replays
from threadcrew.conversation.events import Event, RunFinished
from threadcrew.conversation.fold import fold
from threadcrew.effects import database_rules
from threadcrew.effects.context import Context, Services
from threadcrew.errors import InvalidInput, NotAllowed, NotFound, TooLarge
from threadcrew.inbound.followers import ChannelFollower
from threadcrew.inbound.reception import InboundMessage, Reception
from threadcrew.inbound.user_proxy import UserProxy, admit, is_admitted
from threadcrew.store.audit import Audit
from threadcrew.store.codec import decode, encode
from threadcrew.store.records import Record, keep, overwrite
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team
from threadcrew.tools.databases import query_tool_name

KIND = "recipe"
MAX_RECIPES = 2000
_NAME = re.compile(r"\w[\w.-]{0,63}")


@dataclass(frozen=True)
class Recipes:
    _services: Services
    _teams: TeamLibrary
    _reception: Reception
    _replays: Replays

    @property
    def _audit(self) -> Audit:
        return Audit(self._services.store.records)

    async def all(self) -> list[SavedRecipe]:
        records = await self._services.store.records.of_kind(KIND)
        return [decode(SavedRecipe, record.value) for record in records]

    async def open_to(self, person: Person) -> list[SavedRecipe]:
        """Those that `admit` would let them run."""
        await self._teams.refresh()
        teams = (await asyncio.to_thread(self._teams.listing)).teams
        closed = {team.name.casefold() for team in teams if not is_admitted(team, person)}
        return [
            saved
            for saved in await self.all()
            if is_admitted(saved.team, person) and saved.team.name.casefold() not in closed
        ]

    async def find(self, name: str) -> SavedRecipe | None:
        records = self._services.store.records
        record = await records.get(KIND, name.casefold()) if _NAME.fullmatch(name) else None
        return decode(SavedRecipe, record.value) if record else None

    async def get(self, name: str) -> SavedRecipe:
        if saved := await self.find(name):
            return saved
        raise NotFound(f"There is no recipe {name[:64]!r}. List the recipes to see their names.")

    async def draft(self, conversation: str, *, by: Person, run: int | None = None) -> SavedRecipe:
        """What `save` would keep of that run, by default the last. Nothing is replayed yet."""
        return (await extract_recipe(*await self._finished(conversation, by, run), by)).saved

    async def _finished(
        self, conversation: str, by: Person, run: int | None
    ) -> tuple[Context, Sequence[Event]]:
        await self._services.store.conversation(conversation)
        events: Sequence[Event] = await self._services.store.read(conversation)
        context, events = self.as_it_ended(conversation, events, run)
        async with self._audit.attempt(by, "Save a recipe", conversation):
            await self.must_be_able_to_save(context, by)
        return context, events

    def as_it_ended(
        self, conversation: str, events: Sequence[Event], run: int | None
    ) -> tuple[Context, Sequence[Event]]:
        """That run just before its end, and the events up to its end."""
        ends = [e for e in events if isinstance(e, RunFinished) and run in (None, e.run)]
        if not ends or ends[-1].outcome not in ("verified", "completed"):
            raise InvalidInput("Only a run that ended verified or completed can be saved.")
        events = events[: ends[-1].seq]
        return Context(conversation, fold(events[:-1]), self._services), events

    async def must_be_able_to_save(self, context: Context, by: Person) -> None:
        """They could approve that run's code, and still can."""
        UserProxy(context, by).must_be_entitled()
        team = await self._with_todays_people(context.run.team)
        if refusal := team.approvers.refusal(by, context.run.requester):
            raise NotAllowed(refusal)

    async def save(
        self, conversation: str, name: str, *, by: Person, run: int | None = None
    ) -> SavedRecipe:
        """Approves the run's code for good, for its named inputs. It may replace one's own."""
        if not _NAME.fullmatch(name := name.strip()):
            raise InvalidInput(
                "A recipe's name is one word of up to 64 letters, digits, dots and dashes, such "
                "as weekly-sales."
            )
        context, events = await self._finished(conversation, by, run)
        await self._replaced_by(name, by)
        saved = await self.proved(context, events, by)
        earlier = await self._replaced_by(name, by)  # Someone may have taken the name meanwhile.
        is_a_repair = earlier and earlier.recipe.name == context.run.recipe
        clock = earlier.clock if earlier and is_a_repair else None
        saved = saved.named(name).model_copy(update={"saved_at": datetime.now(UTC), "clock": clock})
        await overwrite(self._services.store.records, _record(saved))
        did = "Replaced" if earlier else "Saved"
        await self._audit.changed(by, f"{did} the recipe {name}", f"From {conversation}")
        return saved

    async def add(self, saved: SavedRecipe, *, by: Person) -> None:
        """Keeps one that this person has approved. It replaces none, and is safe to repeat."""
        recipe = saved.recipe.model_copy(update={"saved_by": by.name})
        saved = saved.model_copy(
            update={"recipe": recipe, "saver": by.id, "saved_at": datetime.now(UTC)}
        )
        if is_new := not await self.find(recipe.name):
            await self._must_have_room()
        kept = await keep(self._services.store.records, _record(saved))
        if not _is_the_same(decode(SavedRecipe, kept.value), saved):
            raise InvalidInput(f"Another recipe has taken the name {recipe.name}. Ask again.")
        if is_new:
            await self._audit.changed(by, f"Saved the recipe {recipe.name}")

    async def own_copy_of(self, saved: SavedRecipe) -> SavedRecipe | None:
        return next((each for each in await self.all() if _is_the_same(each, saved)), None)

    async def unused_name(self, title: str) -> str:
        stem = "-".join(re.findall(r"\w+", title.casefold()))[:58] or "recipe"
        taken = {record.name for record in await self._services.store.records.of_kind(KIND)}
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        return next(name for name in names if name not in taken)

    async def _replaced_by(self, name: str, by: Person) -> SavedRecipe | None:
        """Raises unless this person may save under that name."""
        if earlier := await self.find(name):
            await self._must_own(earlier, by, "replace")
        else:
            await self._must_have_room()
        return earlier

    async def _must_have_room(self) -> None:
        if len(await self._services.store.records.of_kind(KIND)) >= MAX_RECIPES:
            raise TooLarge(f"A server keeps at most {MAX_RECIPES:,} recipes. Delete one first.")

    async def proved(self, context: Context, events: Sequence[Event], by: Person) -> SavedRecipe:
        """If the chosen steps fail alone, all that succeeded are tried before it is refused."""
        draft = await extract_recipe(context, events, by)
        if draft.replay is None:
            return draft.saved
        if draft.saved.team.sandbox.hosts:
            return _noted(draft, "It was not replayed, because its code had a network.")
        verdict = await self._replays.verdict_on(draft.replay)
        if verdict.outcome == "passed":
            return _noted(draft, "A replay on the original inputs succeeded.")
        if verdict.outcome == "untried":
            return _noted(draft, f"It was not replayed, because {verdict.why}.")
        with suppress(InvalidInput, TooLarge):  # The first failure says more.
            whole = await extract_recipe(context, events, by, everything=True)
            is_other = whole.replay != draft.replay
            if whole.replay and is_other:
                second = await self._replays.verdict_on(whole.replay)
                if second.outcome == "passed":
                    return _noted(whole, "Its replay needed every step that succeeded.")
        raise InvalidInput(
            f"It was not saved. When its code was replayed on the original inputs, {verdict.why}. "
            "Ask for the work as one program that can be run again, and save that run."
        )

    async def delete(self, name: str, *, by: Person) -> None:
        await self._must_own(await self.get(name), by, "delete")
        await self._services.store.records.delete(KIND, name.casefold())
        await self._audit.changed(by, f"Deleted the recipe {name}")

    async def _must_own(self, saved: SavedRecipe, person: Person, doing: str) -> None:
        name, saver = saved.recipe.name, saved.recipe.saved_by
        async with self._audit.attempt(person, f"{doing.capitalize()} the recipe {name}"):
            if not (person.admin or saved.saver in person.ids):
                raise NotAllowed(f"Only {saver}, who saved {name}, can {doing} it.")

    async def admit(self, saved: SavedRecipe, person: Person) -> None:
        """Its team must be open to them both as it was saved and, if it still exists, as it is."""
        admit(saved.team, person)
        admit(await self._teams.find(saved.team.name) or saved.team, person)

    async def start(
        self,
        name: str,
        *,
        by: Person,
        files: Mapping[str, bytes] | None = None,
        key: str | None = None,
        post_to: ChannelFollower | None = None,
        schedule: str | None = None,
    ) -> str:
        """Runs it in a new conversation, whose id it returns. Only a repair calls a model."""
        saved = await self.get(name)
        await self.admit(saved, by)
        settings, queried = self._services.settings, {call.name for call in saved.recipe.queries}
        for database in settings.databases:
            if query_tool_name(database) in queried:  # No model could repair a refusal.
                database_rules.admit(settings, database, [by])
        kept = {path: text.encode() for path, text in saved.kept_files.items()}
        inputs = matched_files(saved, files or {}) | kept
        text = f"Run the recipe {saved.recipe.name}: {saved.task}"
        team = await self._with_todays_people(saved.team)
        by = by.in_zone(saved.clock) if saved.clock else by
        message = InboundMessage(
            by, text, inputs, key, team, recipe=saved.recipe, post_to=post_to, schedule=schedule
        )
        return await self._reception.begin(message)

    async def _with_todays_people(self, then: Team) -> Team:
        """Who approves is for the team to say as it is now, if it still exists.

        A site with staff is stricter than its team's file, so no rule is ever loosened here.
        """
        now = await self._teams.find(then.name) or then
        rules = {
            "not_requester": then.approvers.not_requester or now.approvers.not_requester,
            "rest_of_run": then.approvers.rest_of_run and now.approvers.rest_of_run,
        }
        approvers = now.approvers.model_copy(update=rules)
        return then.model_copy(
            update={"approvers": approvers, "allowed": now.allowed or then.allowed}
        )


def _record(saved: SavedRecipe) -> Record:
    name = saved.recipe.name.casefold()
    return Record(kind=KIND, name=name, value=encode(saved), person=saved.saver)


def _is_the_same(one: SavedRecipe, other: SavedRecipe) -> bool:
    """The same person's, and alike in all that decides what it does."""
    facts = attrgetter("saver", "recipe.queries", "recipe.proposal", "kept_files", "team", "clock")
    return bool(facts(one) == facts(other))


def _noted(draft: Draft, proof: str) -> SavedRecipe:
    return draft.saved.model_copy(update={"proof": proof})


def matched_files(saved: SavedRecipe, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Only the files that were named. Any other, such as a module, could change what runs."""
    recipe, needed = saved.recipe, saved.given
    if len(needed) == len(files) == 1:
        return dict(zip(needed, files.values(), strict=True))
    if set(needed) != files.keys():
        wanted = f"the files {', '.join(needed)}, by those names" if needed else "no files"
        wanted = f"one file, in place of {needed[0]}" if len(needed) == 1 else wanted
        raise InvalidInput(f"The recipe {recipe.name} takes {wanted}.")
    return dict(files)
