"""Has the sandbox describe a message's uploads, before any agent hears of them."""

from collections.abc import Sequence

from threadcrew.conversation import events as ev
from threadcrew.effects.context import Context
from threadcrew.files import previews


async def inspect(context: Context, message: ev.Message) -> Sequence[ev.Event]:
    """It touches nothing and may be done twice, so it needs no event to start it."""
    unparsed = [file for file in message.files if file.path in message.unparsed]
    found = await previews.describe(context.services.sandbox, await context.load(unparsed))
    files = []
    for file in message.files:
        if preview := found.get(file.path):
            copies = await context.save({file.path: preview.picture} if preview.picture else {})
            picture = copies[0].sha256 if copies else None
            file = file.model_copy(update={"preview": preview.text, "picture": picture})
        files.append(file)
    return [ev.FilesInspected(message=message.seq, files=tuple(files))]
