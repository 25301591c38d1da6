"""Has the sandbox describe files: uploads before any agent hears of them, and what code made."""

from collections.abc import Sequence

from threadcrew.conversation import events as ev
from threadcrew.effects.context import Context
from threadcrew.files import previews


async def inspect(context: Context, message: ev.Message) -> Sequence[ev.Event]:
    """It touches nothing and may be done twice, so it needs no event to start it."""
    unparsed = [file for file in message.files if file.path in message.unparsed]
    described = {file.path: file for file in await with_previews(context, unparsed)}
    files = tuple(described.get(file.path, file) for file in message.files)
    return [ev.FilesInspected(message=message.seq, files=files)]


async def with_previews(context: Context, files: Sequence[ev.File]) -> list[ev.File]:
    """Any that the sandbox did not get to are as they were."""
    found = await previews.describe(context.services.sandbox, await context.load(files))
    described = []
    for file in files:
        if preview := found.get(file.path):
            copies = await context.save({file.path: preview.picture} if preview.picture else {})
            picture = copies[0].sha256 if copies else None
            file = file.model_copy(update={"preview": preview.text, "picture": picture})
        described.append(file)
    return described
