"""API keys."""

from datetime import UTC, datetime, timedelta
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from threadcrew.access.keys import Keys
from threadcrew.access.scopes import KEY_SCOPES
from threadcrew.values import Value
from threadcrew_web.access import Caller
from threadcrew_web.bodies import Accepted, Name

MAX_DAYS = 36_500


class NewKey(Value):
    name: Name
    scopes: list[Name] = Field(max_length=100)
    teams: list[Name] = Field(default=[], max_length=1000)
    days: int | None = Field(default=None, ge=1, le=MAX_DAYS)


def add_routes(routes: APIRouter, keys: Keys) -> None:
    @routes.get("/keys")
    async def list_keys() -> dict[str, Any]:
        shown = [key.model_dump(mode="json") | {"state": key.state} for key in await keys.all()]
        return {"keys": shown, "scopes": dict(KEY_SCOPES)}

    @routes.post("/keys")
    async def create_key(body: NewKey, caller: Caller) -> dict[str, str]:
        until = datetime.now(UTC) + timedelta(days=body.days) if body.days else None
        _, token = await keys.create(
            body.name, by=caller, scopes=body.scopes, teams=body.teams, expires_at=until
        )
        return {"token": token}

    @routes.delete("/keys/{key}")
    async def revoke_key(key: str, caller: Caller) -> Accepted:
        await keys.revoke(key, by=caller)
        return Accepted()
