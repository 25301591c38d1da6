"""`POST /webhooks/NAME`. The operator's settings say what starts; a payload is only data."""

import asyncio
from contextlib import AsyncExitStack

from fastapi import APIRouter, Request
from pydantic import Field

from threadcrew.access.outsiders import for_outsiders
from threadcrew.automation.recipes import Recipes
from threadcrew.errors import NotFound, SetupError, ThreadcrewError
from threadcrew.inbound.followers import results_to
from threadcrew.inbound.reception import InboundMessage, Reception
from threadcrew.inbound.user_proxy import admit
from threadcrew.settings import Settings
from threadcrew.settings.webhooks import IncomingWebhook
from threadcrew.store.interface import StoreError
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person
from threadcrew.values import Value
from threadcrew_web.access import unsigned_share
from threadcrew_web.failures import FAILURES
from threadcrew_web.transfers import transfers_of
from threadcrew_web.webhooks.deliveries import Delivery, must_be_signed, verified

MAX_PAYLOAD_BYTES = 10 * 2**20
"""Anyone can send this much before the signature can be checked."""
_WEIGHT = 16
"""A payload may be all structure, which takes far more memory than a file of its size."""


class Received(Value):
    id: str | None = Field(description="Its conversation, or null if its type starts nothing.")


def webhook_routes(
    settings: Settings, teams: TeamLibrary, reception: Reception, recipes: Recipes
) -> APIRouter:
    webhooks = settings.incoming_webhooks
    for name, webhook in webhooks.items():
        _check_setup(settings, teams, name, webhook)
    routes = APIRouter(tags=["Webhooks"], responses=FAILURES)

    async def start(name: str, webhook: IncomingWebhook, delivery: Delivery) -> str:
        by, key, post_to = _sender(name, webhook), delivery.key, results_to(webhook.post_to)
        text = await asyncio.to_thread(delivery.text, webhook.fields)
        payload = text.encode() if webhook.fields else delivery.body
        if webhook.recipe:
            given = (await recipes.get(webhook.recipe)).given
            files = dict.fromkeys(given[:1], payload)
            return await recipes.start(webhook.recipe, by=by, files=files, key=key, post_to=post_to)
        team = await reception.find_team(webhook.team)
        file = "payload.txt" if delivery.data is None else "payload.json"
        kind = delivery.type[:200].encode(errors="replace").decode()
        files = {file: payload} if team.runs_code and payload else {}
        quoted = f"Event: {kind}\n{text}" if kind else text
        message = InboundMessage(
            by, webhook.task or "", files, key, team.name, quoted, post_to=post_to
        )
        return await reception.begin(message)

    async def take(name: str, webhook: IncomingWebhook, delivery: Delivery) -> Received:
        is_a_ping = webhook.signature == "github" and delivery.type == "ping"
        if is_a_ping or not delivery.is_among(webhook.events):
            return Received(id=None)
        try:
            return Received(id=await start(name, webhook, delivery))
        except StoreError:
            raise
        except ThreadcrewError as error:
            raise for_outsiders(error) from None

    @routes.post("/webhooks/{name}")
    async def receive_webhook(name: str, request: Request) -> Received:
        """Start what the settings name, once for each delivery. It is signed, and has no token."""
        if (webhook := webhooks.get(name)) is None:
            raise NotFound("There is no such webhook. Add an [incoming_webhooks.NAME] table.")
        must_be_signed(webhook, request.headers)
        async with AsyncExitStack() as held:
            body = await transfers_of(request).receive(
                request, MAX_PAYLOAD_BYTES, unsigned_share(request), held, weight=_WEIGHT
            )
            delivery = await asyncio.to_thread(verified, webhook, request.headers, body)
            return await take(name, webhook, delivery)

    return routes


def _sender(name: str, webhook: IncomingWebhook) -> Person:
    return Person(
        id=f"webhook:{name}", name=f"Webhook {name}", channel=webhook.post_to, unattended=True
    )


def _check_setup(
    settings: Settings, teams: TeamLibrary, name: str, webhook: IncomingWebhook
) -> None:
    """A recipe is not looked for, as it may be saved once the server runs."""
    try:
        if not webhook.recipe:
            team = teams.get(webhook.team or settings.default_team)
            admit(team, _sender(name, webhook))
    except ThreadcrewError as error:
        raise SetupError(f"incoming_webhooks.{name}: {error}") from None
