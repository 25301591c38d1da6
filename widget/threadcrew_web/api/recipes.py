"""The routes for recipes."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from threadcrew.automation import recipes as automation
from threadcrew.automation.extraction import SavedRecipe
from threadcrew.conversation.events import Proposal
from threadcrew.crew.status import RunStatus
from threadcrew.errors import NotFound
from threadcrew.inbound.user_proxy import is_admitted
from threadcrew.store.records import Records
from threadcrew.values import INTERNAL, Value
from threadcrew_web.access import guarded_by
from threadcrew_web.api.access import ApiAccess, Calling, Client
from threadcrew_web.api.retries import Retry
from threadcrew_web.api.waiting import Wait, Waiter
from threadcrew_web.bodies import Accepted, Name, Upload


class NewRecipe(Value):
    name: Name
    conversation: Name
    run: int | None = Field(default=None, ge=1, description="By default, its last.")


class RecipeFacts(Value):
    name: str
    task: str
    team: str
    saved_by: str
    saved_at: datetime | None
    files: tuple[str, ...] = Field(description="Those that it must be given each time.")
    inputs: list[str] = Field(description="All of its inputs, in words.")
    proof: Annotated[str, INTERNAL] = Field(description="What its replay showed, in words.")


class RecipeWithCode(RecipeFacts):
    proposal: Proposal


class Recipes(Value):
    recipes: list[RecipeFacts]


def recipe_routes(
    access: ApiAccess, waiter: Waiter, records: Records, recipes: automation.Recipes
) -> APIRouter:
    routes = APIRouter(prefix="/v1/recipes", tags=["Recipes"], route_class=guarded_by(access))

    async def found(name: str, client: Client) -> SavedRecipe:
        if (saved := await recipes.find(name)) and _is_open(saved, client):
            return saved
        raise NotFound("No recipe of that name is open to you. List the recipes to see theirs.")

    @routes.get("")
    async def list_recipes(client: Calling) -> Recipes:
        """Those that the caller can run, by name."""
        return Recipes(recipes=[_facts(it) for it in await recipes.all() if _is_open(it, client)])

    @routes.post("")
    async def save_recipe(body: NewRecipe, client: Calling) -> RecipeFacts:
        """Keep a finished run under a name. This approves its code for good."""
        id, by = await access.visible(body.conversation, client, to_act=True), client.person
        client.must_cover((await recipes.draft(id, by=by, run=body.run)).team.name)
        return _facts(await recipes.save(id, body.name, by=by, run=body.run))

    @routes.get("/{name}")
    async def get_recipe(name: str, client: Calling) -> RecipeWithCode:
        """One recipe, with its code."""
        saved = await found(name, client)
        return RecipeWithCode(**dict(_facts(saved)), proposal=saved.recipe.proposal)

    @routes.delete("/{name}")
    async def delete_recipe(name: str, client: Calling) -> Accepted:
        """Only its saver or the operator can."""
        await found(name, client)
        await recipes.delete(name, by=client.person)
        return Accepted()

    @routes.post("/{name}/runs")
    async def run_recipe(
        name: str, client: Calling, retry: Retry, body: Upload | None = None, wait: Wait = 0
    ) -> RunStatus:
        """Run it in a new conversation, with no model call unless it fails."""
        await found(name, client)
        body = body or Upload()
        async with retry.once(records, body) as key:
            id = await recipes.start(
                name, by=client.asker, files=await body.contents(), key=key, post_to=client.post_to
            )
        return await waiter.status(id, wait)

    return routes


def _is_open(saved: SavedRecipe, client: Client) -> bool:
    return client.covers(saved.team.name) and is_admitted(saved.team, client.person)


def _facts(saved: SavedRecipe) -> RecipeFacts:
    return RecipeFacts(
        name=saved.recipe.name,
        task=saved.task,
        team=saved.team.name,
        saved_by=saved.recipe.saved_by,
        saved_at=saved.saved_at,
        files=saved.given,
        inputs=saved.inputs,
        proof=saved.proof,
    )
