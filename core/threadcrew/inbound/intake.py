"""Checks what people send before any of it is stored."""

import hashlib
import secrets
from collections.abc import Mapping

from threadcrew.agent.replies.code import find_code
from threadcrew.agent.replies.python_source import is_more_than_an_example
from threadcrew.conversation.events import File
from threadcrew.effects.context import Context
from threadcrew.errors import InvalidInput, TooLarge
from threadcrew.files.previews import as_it_is
from threadcrew.files.workspace import check_room
from threadcrew.sandbox.names import workspace_names
from threadcrew.teams.people import Person

MAX_MESSAGE_CHARACTERS = 200_000
MAX_QUOTED_CHARACTERS = 50_000


def checked_text(text: str, what: str) -> str:
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise TooLarge(
            f"{what} has {len(text):,} characters, and the limit is {MAX_MESSAGE_CHARACTERS:,}. "
            "Shorten it, or send the long part as a file."
        )
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InvalidInput(f"{what} is not valid Unicode. Send it as UTF-8.") from None
    return text


def check_message(text: str, files: Mapping[str, bytes]) -> None:
    if not checked_text(text, "The message").strip() and not files:
        raise InvalidInput("The message is empty. Write what you would like done.")


def message_files(text: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files that were sent, or else pasted code. The longest message can take a second."""
    if files:
        return dict(zip(workspace_names(files), files.values(), strict=True))
    return {
        file.path: file.code.encode()
        for file in find_code(text).files
        if is_more_than_an_example(file.code) and "Traceback (" not in file.code
    }


async def keep_uploads(
    context: Context, contents: Mapping[str, bytes], *, previews: bool
) -> tuple[File, ...]:
    state = context.state
    if not previews:  # Pasted code may be an excerpt, so it never replaces a file.
        contents = {path: code for path, code in contents.items() if path not in state.workspace}
    check_room(state.files_to_come, contents, context.capacity)
    return tuple(
        file.model_copy(update={"preview": as_it_is(file.path, contents[file.path])})
        if previews
        else file
        for file in await context.save(contents)
    )


def conversation_id(person: Person, key: str | None) -> str:
    if key is None:
        return secrets.token_hex(12)
    return hashlib.sha256(f"{person.id}\0{key}".encode()).hexdigest()[:24]
