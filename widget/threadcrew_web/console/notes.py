"""Notes, with no card. Those of private places and other people are for admins alone."""

from typing import Any

from fastapi import APIRouter

from threadcrew.errors import InvalidInput, NotAllowed, NotFound
from threadcrew.memory.notes import EVERYWHERE, MAX_CHARACTERS, Note, Notes, is_a_site
from threadcrew.settings import Settings
from threadcrew.settings.web import DEMO_SITE
from threadcrew.teams.people import Person
from threadcrew.text import suggestion
from threadcrew.values import Value
from threadcrew_web.access import Caller
from threadcrew_web.bodies import Accepted, Name


class NewNote(Value):
    scope: Name
    text: str
    replaces: Name | None = None


def add_routes(routes: APIRouter, notes: Notes, settings: Settings) -> None:
    async def must_see(scope: str, id: str, caller: Person) -> None:
        if not ((note := await notes.find(scope, id)) and _is_open(note, caller)):
            raise NotFound("There is no such note. Reload the page to see those that there are.")

    @routes.get("/notes")
    async def list_notes(caller: Caller) -> dict[str, Any]:
        newest_first = sorted(await notes.all(), key=lambda note: note.written_at, reverse=True)
        shown = [_shown(note) for note in newest_first if _is_open(note, caller)]
        return {"notes": shown, "sites": list(settings.sites), "longest": MAX_CHARACTERS}

    @routes.post("/notes")
    async def add_note(body: NewNote, caller: Caller) -> dict[str, Any]:
        site = body.scope.removeprefix("site:")
        if is_a_site(body.scope) and site not in (*settings.sites, DEMO_SITE):
            raise InvalidInput(f"There is no such site. {suggestion(site, settings.sites)}")
        if body.scope.startswith("channel:") and body.scope.count(":") < 2:
            raise InvalidInput("Give the channel's platform and its id, such as slack:C024BE91L.")
        if body.scope.startswith("person:") and not _is_theirs(body.scope, caller):
            raise NotAllowed("Only an admin can write a note for someone else. Ask one.")
        if body.replaces:
            await must_see(body.scope, body.replaces, caller)
        return _shown(await notes.add(body.scope, body.text, by=caller, replaces=body.replaces))

    @routes.delete("/notes/{note}")
    async def delete_note(note: Name, scope: Name, caller: Caller) -> Accepted:
        await must_see(scope, note, caller)
        await notes.delete(scope, note, by=caller)
        return Accepted()


def _is_open(note: Note, reader: Person) -> bool:
    scope, author = note.scope, note.author
    is_public = author.in_public and scope == f"channel:{author.channel}"
    is_theirs = _is_theirs(scope, reader) or author.id in reader.ids
    return scope == EVERYWHERE or is_a_site(scope) or is_public or is_theirs


def _is_theirs(scope: str, person: Person) -> bool:
    return person.admin or scope.removeprefix("person:") in person.ids


def _shown(note: Note) -> dict[str, Any]:
    names = {"author": note.author.name, "approver": note.approver.name}
    return note.model_dump(mode="json", exclude=set(names)) | names
