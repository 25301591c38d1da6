"""Notes. The operator reads and writes those of every scope, with no card."""

from typing import Any

from fastapi import APIRouter

from threadcrew.errors import InvalidInput
from threadcrew.memory.notes import MAX_CHARACTERS, Note, Notes, is_a_site
from threadcrew.settings import Settings
from threadcrew.settings.web import DEMO_SITE
from threadcrew.text import suggestion
from threadcrew.values import Value
from threadcrew_web.access import Caller
from threadcrew_web.bodies import Accepted, Name


class NewNote(Value):
    scope: Name
    text: str
    replaces: Name | None = None


def add_routes(routes: APIRouter, notes: Notes, settings: Settings) -> None:
    @routes.get("/notes")
    async def list_notes() -> dict[str, Any]:
        newest_first = sorted(await notes.all(), key=lambda note: note.written_at, reverse=True)
        shown = [_shown(note) for note in newest_first]
        return {"notes": shown, "sites": list(settings.sites), "longest": MAX_CHARACTERS}

    @routes.post("/notes")
    async def add_note(body: NewNote, caller: Caller) -> dict[str, Any]:
        site = body.scope.removeprefix("site:")
        if is_a_site(body.scope) and site not in (*settings.sites, DEMO_SITE):
            raise InvalidInput(f"There is no such site. {suggestion(site, settings.sites)}")
        if body.scope.startswith("channel:") and body.scope.count(":") < 2:
            raise InvalidInput("Give the channel's platform and its id, such as slack:C024BE91L.")
        return _shown(await notes.add(body.scope, body.text, by=caller, replaces=body.replaces))

    @routes.delete("/notes/{id}")
    async def delete_note(id: Name, scope: Name) -> Accepted:
        await notes.delete(scope, (await notes.get(scope, id)).id)
        return Accepted()


def _shown(note: Note) -> dict[str, Any]:
    names = {"author": note.author.name, "approver": note.approver.name}
    return note.model_dump(mode="json", exclude=set(names)) | names
