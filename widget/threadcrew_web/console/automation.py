"""Schedules and recipes."""

from typing import Any

from fastapi import APIRouter

from threadcrew.automation.extraction import SavedRecipe
from threadcrew.automation.recipes import Recipes
from threadcrew.automation.schedules import ScheduleEntry, Schedules
from threadcrew.errors import InvalidInput, NotFound
from threadcrew.teams.people import Person
from threadcrew.values import Value
from threadcrew_web.access import Caller
from threadcrew_web.api.recipes import NewRecipe
from threadcrew_web.api.schedules import NewSchedule
from threadcrew_web.bodies import Accepted, Created, Name, NewMessage
from threadcrew_web.console.access import ConsoleAccess


class Pause(Value):
    name: Name
    paused: bool


class RecipeToSave(NewRecipe):
    replace: bool = False


class Inputs(NewMessage):
    text: str = ""


def add_routes(
    routes: APIRouter, access: ConsoleAccess, recipes: Recipes, schedules: Schedules
) -> None:
    async def must_own(name: str, caller: Person) -> None:
        if not any(entry.name == name for entry in await list_schedules(caller)):
            raise NotFound("You have no schedule of that name. Reload the page to see yours.")

    @routes.get("/schedules")
    async def list_schedules(caller: Caller) -> list[ScheduleEntry]:
        return await schedules.all(of=None if caller.admin else caller)

    @routes.post("/schedules")
    async def add_schedule(body: NewSchedule, caller: Caller) -> ScheduleEntry:
        if warning := await schedules.warning_for(body.schedule):
            raise InvalidInput(f"post_to: {warning} Set the bot up first, or leave this empty.")
        return await schedules.add(body.schedule, by=caller, files=await body.contents())

    @routes.post("/schedules/pause")
    async def change_schedule(body: Pause, caller: Caller) -> Accepted:
        await must_own(body.name, caller)
        await schedules.pause(body.name, by=caller, paused=body.paused)
        return Accepted()

    @routes.delete("/schedules")
    async def remove_schedule(name: Name, caller: Caller) -> Accepted:
        await must_own(name, caller)
        await schedules.remove(name, by=caller)
        return Accepted()

    @routes.get("/recipes")
    async def list_recipes(caller: Caller) -> list[dict[str, Any]]:
        return list(map(_shown, await recipes.open_to(caller)))

    @routes.get("/recipe-draft")
    async def draft_recipe(conversation: Name, run: int, caller: Caller) -> dict[str, Any]:
        await access.must_see(conversation, caller)
        return _shown(await recipes.draft(conversation, by=caller, run=run))

    @routes.post("/recipes")
    async def save_recipe(body: RecipeToSave, caller: Caller) -> dict[str, Any]:
        await access.must_see(body.conversation, caller)
        # An admin may replace anyone's, so it must not happen by accident.
        if not body.replace and await recipes.find(body.name.strip()):
            raise InvalidInput(
                "There is a recipe of that name. Choose another, or agree to replace it."
            )
        return _shown(await recipes.save(body.conversation, body.name, by=caller, run=body.run))

    @routes.post("/recipes/{name}/runs")
    async def run_recipe(name: Name, body: Inputs, caller: Caller) -> Created:
        return Created(id=await recipes.start(name, by=caller, files=await body.contents()))

    @routes.delete("/recipes/{name}")
    async def delete_recipe(name: Name, caller: Caller) -> Accepted:
        await recipes.delete(name, by=caller)
        return Accepted()


def _shown(saved: SavedRecipe) -> dict[str, Any]:
    return saved.model_dump(mode="json") | {"team": saved.team.name, "inputs": saved.inputs}
