"""Schedules and recipes."""

from typing import Any

from fastapi import APIRouter

from threadcrew.automation.extraction import SavedRecipe
from threadcrew.automation.recipes import Recipes
from threadcrew.automation.schedules import ScheduleEntry, Schedules
from threadcrew.errors import InvalidInput
from threadcrew.settings.schedules import Schedule
from threadcrew.values import Value
from threadcrew_web.access import Caller
from threadcrew_web.api.recipes import NewRecipe
from threadcrew_web.bodies import Accepted, Created, Name, NewMessage


class Pause(Value):
    name: Name
    paused: bool


class Inputs(NewMessage):
    text: str = ""


def add_routes(routes: APIRouter, recipes: Recipes, schedules: Schedules) -> None:
    @routes.get("/schedules")
    async def list_schedules() -> list[ScheduleEntry]:
        return await schedules.all()

    @routes.post("/schedules")
    async def add_schedule(body: Schedule, caller: Caller) -> ScheduleEntry:
        return await schedules.add(body, by=caller)

    @routes.post("/schedules/pause")
    async def pause_schedule(body: Pause) -> Accepted:
        await schedules.pause(body.name, paused=body.paused)
        return Accepted()

    @routes.delete("/schedules")
    async def remove_schedule(name: Name, caller: Caller) -> Accepted:
        await schedules.remove(name, by=caller)
        return Accepted()

    @routes.get("/recipes")
    async def list_recipes() -> list[dict[str, Any]]:
        return [_shown(saved) for saved in await recipes.all()]

    @routes.get("/recipe-draft")
    async def draft_recipe(conversation: Name, run: int, caller: Caller) -> dict[str, Any]:
        return _shown(await recipes.draft(conversation, by=caller, run=run))

    @routes.post("/recipes")
    async def save_recipe(body: NewRecipe, caller: Caller) -> dict[str, Any]:
        if await recipes.find(body.name.strip()):  # The operator could replace anyone's.
            raise InvalidInput(
                "There is a recipe of that name. Choose another, or delete it first."
            )
        return _shown(await recipes.save(body.conversation, body.name, by=caller, run=body.run))

    @routes.post("/recipes/{name}/runs")
    async def run_recipe(name: Name, body: Inputs, caller: Caller) -> Created:
        return Created(id=await recipes.start(name, by=caller, files=body.contents()))

    @routes.delete("/recipes/{name}")
    async def delete_recipe(name: Name, caller: Caller) -> Accepted:
        await recipes.delete(name, by=caller)
        return Accepted()


def _shown(saved: SavedRecipe) -> dict[str, Any]:
    return saved.model_dump(mode="json") | {"team": saved.team.name, "inputs": saved.inputs}
