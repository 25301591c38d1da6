"""Access for the operator, who holds the admin token and sees everything."""

from dataclasses import dataclass
from hmac import compare_digest
from typing import Any

from fastapi import Request

from threadcrew.conversation.events import Event
from threadcrew.errors import ThreadcrewError
from threadcrew.runtime.crew import Crew
from threadcrew.teams.people import Person
from threadcrew_web.access import bearer_token
from threadcrew_web.bodies import NewConversation, NewMessage
from threadcrew_web.failures import Unauthenticated

ADMIN = Person(id="admin", name="Admin", admin=True)


@dataclass(frozen=True)
class AdminToken:
    crew: Crew

    async def identify(self, request: Request) -> Person:
        token = self.crew.settings.admin_token
        expected = token.get_secret_value().strip() if token else ""
        if not expected:
            raise Unauthenticated(
                "The API is closed because the server has no admin token. Set "
                "THREADCREW_ADMIN_TOKEN to a long random value and restart it."
            )
        # Headers are decoded as Latin-1, so this recovers the bytes that were sent.
        if not compare_digest(bearer_token(request).encode("latin-1"), expected.encode()):
            raise Unauthenticated(
                "The token is missing or wrong. Send the value of THREADCREW_ADMIN_TOKEN as "
                "`Authorization: Bearer TOKEN`."
            )
        return ADMIN

    def show(self, event: Event, to: Person) -> dict[str, Any]:
        return event.model_dump(mode="json")

    def explain(self, error: ThreadcrewError, to: Person) -> ThreadcrewError:
        return error

    def may_upload(self, caller: Person) -> bool:
        return True

    def check_may_approve(self, caller: Person) -> None:
        """Only a team's own rules bind the operator."""

    async def start(self, body: NewConversation, by: Person) -> str:
        files = body.contents()
        return await self.crew.start(body.team, body.text, by=by, files=files, key=body.key)

    async def say(self, conversation: str, body: NewMessage, by: Person) -> None:
        await self.crew.say(conversation, body.text, by=by, files=body.contents(), key=body.key)
