"""The commands for work that is done again: recipes and schedules."""

import hashlib
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from threadcrew.automation.extraction import SavedRecipe
from threadcrew.automation.recipes import Recipes
from threadcrew.automation.schedules import ScheduleEntry, Schedules, checked_schedule, timing
from threadcrew.errors import InvalidInput
from threadcrew.inbound.user_proxy import is_admitted
from threadcrew.settings.schedules import Schedule
from threadcrew.store.codec import decode, encode
from threadcrew.store.records import Record, overwrite
from threadcrew.values import Value
from threadcrew_bots.handlers.commands import Commands, named_team
from threadcrew_bots.handlers.times import Time, cron_in, is_about_a_time, time_in_words
from threadcrew_bots.handlers.typos import command_meant
from threadcrew_bots.presenter.markdown import code_span, literal, one_line, paragraphs

CONFIRM_WITHIN = timedelta(minutes=15)

_SCHEDULE = re.compile(r"schedule\s+(.*)", re.IGNORECASE | re.DOTALL)
_RECIPE_FIRST = re.compile(r"(?:run\s+)?`?([\w.-]+)`?\s+(.*)", re.IGNORECASE | re.DOTALL)
_WITH_A_NAME = re.compile(r"(?P<verb>run|forget|unschedule)\s+`?(?P<name>[\w.-]+)`?", re.IGNORECASE)


async def recipe_to_run(recipes: Recipes, text: str) -> str | None:
    """`run NAME`. Where no recipe has that name, the words are a task like any other."""
    name = _recipe_named(text)
    return name if name and await recipes.find(name) else None


def _recipe_named(text: str) -> str | None:
    found = _WITH_A_NAME.fullmatch(text.strip())
    return found["name"] if found and found["verb"].lower() == "run" else None


class Offer(Value):
    """A schedule that waits for `confirm`. This is the stored format."""

    schedule: Schedule
    name: str


@dataclass(frozen=True)
class AutomationCommands:
    commands: Commands
    recipes: Recipes
    schedules: Schedules
    timezone: str
    """For a person whose platform does not tell theirs."""

    async def answer(self, text: str, key: str, *, in_conversation: bool) -> str | None:
        """None if the text is not one of these commands."""
        text = text.strip()
        if text.casefold() == "recipes":
            return await self._recipes()
        if text.casefold() == "schedules":
            return await self._schedules()
        if text.casefold() == "confirm":
            return await self._confirm(in_conversation=in_conversation)
        if found := _SCHEDULE.fullmatch(text):
            return await self._schedule(found[1], key, in_conversation=in_conversation)
        found = _WITH_A_NAME.fullmatch(text)
        if found and found["verb"].lower() == "unschedule":
            await self.schedules.remove(found["name"], by=self.commands.person)
            return f"The schedule {code_span(found['name'])} is removed."
        if found and found["verb"].lower() == "forget" and await self.recipes.find(found["name"]):
            await self.recipes.delete(found["name"], by=self.commands.person)
            return f"The recipe {code_span(found['name'])} is deleted."
        return None

    async def hint(self, text: str) -> str | None:
        """For text that is no command, but was surely meant as one."""
        recipes, schedules = [], []
        if len(text.split(maxsplit=2)) == 2:  # Only then could a name be meant.
            recipes = [saved.recipe.name.casefold() for saved in await self._open_recipes()]
            schedules = [each.name for each in await self._schedules_here()]
        if meant := command_meant(text, recipes, schedules):
            command = code_span(f"{self.commands.platform.command} {meant}")
            return f"Did you mean {command}? {self.commands.as_a_task()}"
        return None

    async def _open_recipes(self) -> list[SavedRecipe]:
        by = self.commands.person
        return [saved for saved in await self.recipes.all() if is_admitted(saved.team, by)]

    async def _schedules_here(self) -> list[ScheduleEntry]:
        here = self.commands.person.channel
        return [it for it in await self.schedules.all() if it.state.schedule.post_to == here]

    async def _recipes(self) -> str:
        """Without their tasks, which may have been written in a private channel."""
        lines = [
            f"- {code_span(saved.recipe.name)}, saved by {literal(saved.recipe.saved_by)}. "
            f"Inputs: {literal('; '.join(saved.inputs) or 'none')}."
            for saved in await self._open_recipes()
        ]
        return "\n".join(lines) or "There are no recipes. Use Save as recipe under a finished run."

    async def _schedules(self) -> str:
        lines = [
            f"- {code_span(each.name)} {literal(one_line(each.in_words, 500))}"
            for each in await self._schedules_here()
        ]
        example = f"`{self.commands.platform.command} schedule every Monday at 9am TASK`"
        return "\n".join(lines) or f"Nothing is scheduled in this channel. Try {example}."

    async def _schedule(self, text: str, key: str, *, in_conversation: bool) -> str | None:
        """Cron is exact and is taken at once. Words may be misread, so they are shown first."""
        name = hashlib.sha256(key.encode()).hexdigest()[:8]
        if time := cron_in(text):
            return await self._add(await self._read(time, "UTC"), name)
        named = _RECIPE_FIRST.fullmatch(text)
        if (time := time_in_words(text)) is None and named and await self.recipes.find(named[1]):
            time = time_in_words(named[2])
            time = replace(time, rest=f"run {named[1]}") if time and not time.rest else None
        # In a conversation, the words may point at its work, which only its team knows.
        if time and (not in_conversation or _recipe_named(time.rest)):
            zone = self.commands.person.timezone or self.timezone
            return await self._offer(await self._read(time, zone), name)
        if not in_conversation and is_about_a_time(text):
            command = self.commands.platform.command
            return (
                f"I could not read that time. Write it as in `{command} schedule every Monday at "
                f"9am TASK`, or `{command} schedule 0 9 * * MON TASK`. {self.commands.as_a_task()}"
            )
        return None

    async def _read(self, time: Time, zone: str) -> Schedule:
        if not time.rest:
            raise InvalidInput("Say what to do at that time: a task, or run and a recipe's name.")
        when = {"cron": time.cron, "timezone": time.zone or zone}
        channel = self.commands.person.channel
        if recipe := _recipe_named(time.rest):
            return checked_schedule(**when, post_to=channel, recipe=recipe)
        team, task = await named_team(self.commands.library, time.rest)
        team = team or self.commands.default_team
        return checked_schedule(**when, post_to=channel, team=team, task=task)

    async def _offer(self, schedule: Schedule, name: str) -> str:
        by = self.commands.person
        await self.schedules.check(schedule, by=by)
        kind, whose = self._offer_key
        value, until = (
            encode(Offer(schedule=schedule, name=name)),
            datetime.now(UTC) + CONFIRM_WITHIN,
        )
        record = Record(kind=kind, name=whose, value=value, person=by.id, expires_at=until)
        await overwrite(self.commands.records, record)
        what = f"The team {schedule.team} is asked: {one_line(schedule.task or '', 300)}"
        terms = {"What": f"The recipe {schedule.recipe}" if schedule.recipe else what}
        lines = [
            f"- **{label}:** {literal(it)}" for label, it in (terms | timing(schedule)).items()
        ]
        confirm = f"To start it, send `{self.commands.platform.command} confirm`."
        return paragraphs("Is this the schedule that you want here?", "\n".join(lines), confirm)

    async def _confirm(self, *, in_conversation: bool) -> str | None:
        records = self.commands.records
        if (record := await records.get(*self._offer_key)) is None:
            return None if in_conversation else "No schedule waits for you to confirm it here."
        offer = decode(Offer, record.value)
        answer = await self._add(offer.schedule, offer.name)
        await records.delete(*self._offer_key)
        return answer

    @property
    def _offer_key(self) -> tuple[str, str]:
        by = self.commands.person
        return f"{self.commands.platform.name}.offer", f"{by.id}/{by.channel}"

    async def _add(self, schedule: Schedule, name: str) -> str:
        added = await self.schedules.add(schedule, by=self.commands.person, key=name)
        to_end = f"{self.commands.platform.command} unschedule {name}"
        return f"Scheduled: {literal(added.in_words)}\n\nTo end it: `{to_end}`"
