"""The command `notes`. Those that change a note need a card, and so go to the crew."""

import re

from threadcrew.inbound.briefing import scope_of
from threadcrew.inbound.remembering import signature
from threadcrew.memory.notes import EVERYWHERE, Notes
from threadcrew.teams.people import Person
from threadcrew_bots.presenter.markdown import code_span, literal, paragraphs

PAGE = 10

_COMMAND = re.compile(r"\s*notes(?:\s+([1-9]\d?))?[.!?]?\s*", re.IGNORECASE)


async def list_notes(notes: Notes, text: str, person: Person, command: str) -> str | None:
    """The place's own come first, from the newest. None if the text is not this command."""
    if not (found := _COMMAND.fullmatch(text)):
        return None
    page, given = int(found[1] or 1), (await notes.given_in(scope_of(person)))[::-1]
    if not given:
        return f"There are no notes here. Try `{command} remember that a week begins on Monday`."
    lines = [
        f"- {code_span(note.id)} {literal(note.text)} "
        f"({'for everywhere, ' * (note.scope == EVERYWHERE)}{literal(signature(note))})"
        for note in given[(page - 1) * PAGE : page * PAGE]
    ]
    more = f"`{command} notes {page + 1}` lists more. " * (len(given) > page * PAGE)
    return paragraphs(
        "\n".join(lines) or "There are no more notes.",
        f"{more}To change one: `{command} correct note ID: TEXT` or `{command} forget note ID`.",
    )
