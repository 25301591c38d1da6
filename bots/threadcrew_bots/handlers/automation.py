"""The commands for work that is done again: recipes and schedules."""

import hashlib
import re
from dataclasses import dataclass

from pydantic import ValidationError

from threadcrew.automation.recipes import Recipes
from threadcrew.automation.schedules import Schedules
from threadcrew.errors import InvalidInput
from threadcrew.inbound.user_proxy import is_admitted
from threadcrew.settings.schedules import Schedule
from threadcrew_bots.handlers.commands import Commands, named_team
from threadcrew_bots.presenter.markdown import code_span, literal, one_line

_QUOTES = "\"'`\u201c\u201d\u2018\u2019"
_FIELD = r"[\d*][\d*,/#L-]*"
# What is meant as a zone, so that one which is not gets an error and never joins the task.
_ZONE = (
    r"(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific|US)/\S+"
    r"|(?:UTC|GMT)(?:[-+]\S+)?|[CEW]ES?T|[CEMP][SD]?T|[BIJ]ST"
)
_SCHEDULE = re.compile(
    rf"schedule\s+[{_QUOTES}]?(?P<cron>@[a-z]+|{_FIELD}\s+{_FIELD}\s+[\w*,/-]+\s+[\w*,/-]+\s+[\w*,/#-]+)"
    rf"[{_QUOTES}]?(?:\s+(?P<zone>{_ZONE})\b)?(?:\s+(?P<what>.*))?",
    re.IGNORECASE | re.DOTALL,
)
_WITH_A_NAME = re.compile(r"(?P<verb>run|forget|unschedule)\s+`?(?P<name>[\w.-]+)`?", re.IGNORECASE)


async def recipe_to_run(recipes: Recipes, text: str) -> str | None:
    """`run NAME`. Where no recipe has that name, the words are a task like any other."""
    found = _WITH_A_NAME.fullmatch(text.strip())
    if found and found["verb"].lower() == "run" and await recipes.find(found["name"]):
        return found["name"]
    return None


@dataclass(frozen=True)
class AutomationCommands:
    commands: Commands
    recipes: Recipes
    schedules: Schedules

    async def answer(self, text: str, key: str) -> str | None:
        """None if the text is not one of these commands."""
        text = text.strip()
        if text.casefold() == "recipes":
            return await self._recipes()
        if text.casefold() == "schedules":
            return await self._schedules()
        if found := _SCHEDULE.fullmatch(text):
            return await self._schedule(found, key)
        found = _WITH_A_NAME.fullmatch(text)
        if found and found["verb"].lower() == "unschedule":
            await self.schedules.remove(found["name"], by=self.commands.person)
            return f"The schedule {code_span(found['name'])} is removed."
        if found and found["verb"].lower() == "forget" and await self.recipes.find(found["name"]):
            await self.recipes.delete(found["name"], by=self.commands.person)
            return f"The recipe {code_span(found['name'])} is deleted."
        return None

    async def _recipes(self) -> str:
        """Without their tasks, which may have been written in a private channel."""
        lines = [
            f"- {code_span(saved.recipe.name)}, saved by {literal(saved.recipe.saved_by)}. "
            f"Inputs: {literal('; '.join(saved.inputs) or 'none')}."
            for saved in await self.recipes.all()
            if is_admitted(saved.team, self.commands.person)
        ]
        return "\n".join(lines) or "There are no recipes. Use Save as recipe under a finished run."

    async def _schedules(self) -> str:
        lines = [
            f"- {code_span(each.name)} {literal(one_line(each.in_words, 500))}"
            for each in await self.schedules.all()
            if each.state.schedule.post_to == self.commands.person.channel
        ]
        example = f"`{self.commands.platform.command} schedule 0 9 * * MON Europe/Berlin TASK`"
        return "\n".join(lines) or f"Nothing is scheduled in this channel. Try {example}."

    async def _schedule(self, found: re.Match[str], key: str) -> str:
        if not (what := (found["what"] or "").strip()):
            raise InvalidInput("Say what to do at that time: a task, or run and a recipe's name.")
        to_do: dict[str, str | None]
        if (named := _WITH_A_NAME.fullmatch(what)) and named["verb"].lower() == "run":
            to_do = {"recipe": named["name"]}
        else:
            team, task = await named_team(self.commands.library, what)
            to_do = {"team": team or self.commands.default_team, "task": task}
        when = {"cron": found["cron"], "timezone": found["zone"] or "UTC"}
        by = self.commands.person
        try:
            schedule = Schedule.model_validate({**when, **to_do, "post_to": by.channel})
        except ValidationError as invalid:
            remedy = invalid.errors()[0]["msg"].removeprefix("Value error, ")
            raise InvalidInput(f"That is not a schedule: {remedy}") from None
        name = hashlib.sha256(key.encode()).hexdigest()[:8]
        added = await self.schedules.add(schedule, by=by, key=name)
        to_end = f"{self.commands.platform.command} unschedule {name}"
        return f"Scheduled: {literal(added.in_words)}\n\nTo end it: `{to_end}`"
