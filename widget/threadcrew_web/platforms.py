"""The route on which a chat platform calls its bot. The bot checks the request's signature."""

from collections.abc import Mapping

from fastapi import APIRouter, Request, Response

from threadcrew.adapters import Receiver
from threadcrew.errors import NotFound


def platform_routes(receivers: Mapping[str, Receiver]) -> APIRouter:
    routes = APIRouter()

    @routes.post("/{platform}/events", include_in_schema=False)
    async def receive(platform: str, request: Request) -> Response:
        if platform not in receivers:
            raise NotFound("No bot listens here. For Slack over HTTP, see docs/slack.md.")
        return await receivers[platform](request)

    return routes
