"""`threadcrew delete`, `scrub`, `export`, `import` and `move-files`."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from threadcrew.archive.exporting import export_archive
from threadcrew.archive.importing import import_archive
from threadcrew.cli.console import err, has_terminal, read_line, say
from threadcrew.display import printable
from threadcrew.errors import InvalidInput, NotFound, SetupError
from threadcrew.settings import Settings
from threadcrew.store import deletion
from threadcrew.store.choose import opened_store
from threadcrew.store.interface import Store
from threadcrew.text import counted

T = TypeVar("T")

_EXIT_INCOMPLETE = 1
_PAGE = 200


def delete(
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="The conversation to delete.")
    ] = None,
    person: Annotated[
        str | None, typer.Option(metavar="ID", help="The person, such as slack:U024BE7LH.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete one conversation, or one person's data, with its files and for good."""
    if conversation and not person:
        deleted = _with_store(lambda store: _delete_conversation(store, conversation, yes))
    elif person and not conversation:
        deleted = _with_store(lambda store: _delete_person(store, person, yes))
    else:
        raise InvalidInput("Give either --conversation ID or --person ID.")
    counters = f" and {counted(deleted.counters, 'counter')}" if person else ""
    say(f"Deleted {counted(deleted.conversations, 'conversation')}{counters}.")
    if deleted.remains:
        _warn(deleted.remains)
        raise typer.Exit(_EXIT_INCOMPLETE)


def scrub() -> None:
    """Rewrite the store's files, so that nothing deleted is left in them."""
    if remains := _with_store(lambda store: store.scrub(thorough=True)):
        _warn(remains)
        raise typer.Exit(_EXIT_INCOMPLETE)
    say("Nothing deleted is left in the store's files.")


def export(
    file: Annotated[Path, typer.Argument(help="The archive to write, such as crew.jsonl.gz.")],
    replace: Annotated[bool, typer.Option("--replace", help="Replace an existing file.")] = False,
) -> None:
    """Write everything that is stored to one file, as a backup or to move it."""
    if file.exists() and not file.is_file():
        raise InvalidInput(f"{file} is not a regular file. Name a file, such as crew.jsonl.gz.")
    if file.exists() and not replace:
        raise InvalidInput(f"{file} exists. Choose another name, or add --replace.")
    done = _with_store(lambda store: export_archive(store, file))
    say(
        f"Wrote {counted(done.conversations, 'conversation')} with {counted(done.events, 'event')} "
        f"and {counted(done.files, 'file')} to {file}. It holds secrets, so keep it private."
    )


def import_(file: Annotated[Path, typer.Argument(help="A file that `export` wrote.")]) -> None:
    """Add an archive to the store. Exits 1 if a conversation has diverged and was left out."""
    done = _with_store(lambda store: import_archive(store, file))
    say(f"Imported {counted(done.added, 'conversation')}; {done.present:,} had nothing new.")
    for name in done.differing_records:
        _warn(
            f"The store keeps its own {name}, so what the archive's one signed is not valid here."
        )
    for id in done.diverged:
        _warn(
            f"Conversation {id} has gone another way in this store, and was left as it is. "
            "To take the archive's, delete it and import again."
        )
    if done.diverged:
        raise typer.Exit(_EXIT_INCOMPLETE)


def move_files() -> None:
    """Move the files that the store holds into the bucket that `file_store` names."""
    if Settings().file_store is None:
        raise SetupError("No bucket is set up. Set file_store.url; see docs/data.md.")
    sizes = _with_store(_move_files)
    say(f"Moved {counted(len(sizes), 'file')}, of {sum(sizes) / 2**20:,.1f} MB in all.")
    if sizes:
        say("Run `threadcrew scrub` to give their room on the store's disk back.")


async def _move_files(store: Store) -> list[int]:
    sizes, after = list[int](), ""
    while ids := await store.ids(after, _PAGE):
        for id in ids:
            with suppress(NotFound):  # It was deleted meanwhile.
                sizes += await store.move_files(id)
        after = ids[-1]
        err.print(
            f"{counted(len(sizes), 'file')} so far. It is safe to stop, and to go on later.",
            style="dim",
        )
    return sizes


async def _delete_conversation(store: Store, id: str, yes: bool) -> deletion.Deleted:
    found = await store.inventory(id)
    record = found.conversation
    say(
        f"{record.owner} began {id} on {record.created_at.date()}. "
        f"It has {counted(found.seq, 'event')} and {counted(len(found.files), 'file')}."
    )
    await _confirm(yes)
    return await deletion.delete_conversation(store, id)


async def _delete_person(store: Store, person_id: str, yes: bool) -> deletion.Deleted:
    found = await deletion.footprint(store, person_id)
    if not (found.conversations or found.counters or found.records):
        raise NotFound(
            f"Nothing is stored about {person_id!r}. Give the whole id, as a message's person_id "
            "has it, such as slack:U024BE7LH."
        )
    say(f"{person_id} took part in {counted(len(found.conversations), 'conversation')}.")
    if found.shared:
        say(f"Others took part in these, which go whole too: {', '.join(found.shared)}")
    if found.records:
        records = counted(len(found.records), "record")
        say(f"Their other records go too, such as notes, recipes and audit entries: {records}.")
    await _confirm(yes)
    return await deletion.delete_person(store, person_id)


async def _confirm(yes: bool) -> None:
    if yes:
        return
    if not has_terminal():
        raise InvalidInput("There is no terminal to confirm at. Add --yes to delete for good.")
    if (await read_line("Delete for good? [y/N] ") or "").lower() not in ("y", "yes"):
        say("Nothing was deleted.")
        raise typer.Exit(_EXIT_INCOMPLETE)


def _with_store(work: Callable[[Store], Awaitable[T]]) -> T:
    async def run() -> T:
        async with opened_store(Settings()) as store:
            err.print(printable(f"Using {store.description}."), style="dim", soft_wrap=True)
            return await work(store)

    return asyncio.run(run())


def _warn(text: str) -> None:
    err.print(printable(text), style="yellow", soft_wrap=True)
