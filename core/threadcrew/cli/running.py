"""`threadcrew run` and `threadcrew chat`."""

import json
import shlex
from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

from threadcrew.cli.console import TerminalProgress, err, has_terminal, out, read_line
from threadcrew.cli.interrupting import until_interrupted
from threadcrew.cli.keyboard import responder_for
from threadcrew.cli.local_files import read_files, write_files
from threadcrew.cli.transcript import Transcript
from threadcrew.conversation import events as ev
from threadcrew.crew.crew import YOU, Crew, internals
from threadcrew.crew.responder import Responder
from threadcrew.display import answer_files, printable
from threadcrew.errors import InvalidInput
from threadcrew.inbound.briefing import scope_of
from threadcrew.inbound.remembering import signature
from threadcrew.memory.notes import EVERYWHERE, Notes
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.sandbox.upgrades import When
from threadcrew.settings import Settings
from threadcrew.teams.checks import CommandCheck
from threadcrew.teams.files import load_team
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team

_CHAT_HELP = (
    "/file PATH attaches a file, /save DIR saves the files made, /notes lists notes, /quit leaves."
)


async def run(
    settings: Settings,
    team: str,
    task: str,
    *,
    files: Sequence[Path] = (),
    checks: Sequence[str] = (),
    folder: Path | None = None,
    yes: bool = False,
    as_json: bool = False,
    upgrade: When = "first",
) -> bool:
    """True if the run ended `verified` or `completed`."""
    contents = read_files(files, settings.workspace)
    attended = has_terminal() and not yes
    progress = TerminalProgress()
    sandbox = open_sandbox(settings, progress, upgrade)
    async with Crew(settings, _sandbox=sandbox, _progress=progress, _attended=attended) as crew:
        chosen = _with_checks(internals(crew).teams, named_or_loaded(team), checks)
        if folder:
            write_files(folder, {})  # A folder that cannot be made should fail before the work.
        await internals(crew).prepare(chosen)
        id = await crew.start(chosen, task, files=contents)
        return await _see_through(crew, id, folder, yes=yes, as_json=as_json)


async def run_recipe(
    settings: Settings,
    name: str,
    by: Person,
    files: Sequence[Path],
    folder: Path | None,
    *,
    as_json: bool,
) -> bool:
    async with Crew(settings, _progress=TerminalProgress()) as crew:
        if folder:
            write_files(folder, {})
        contents = read_files(files, settings.workspace)
        id = await internals(crew).recipes.start(name, by=by, files=contents)
        return await _see_through(crew, id, folder, yes=False, as_json=as_json)


async def _see_through(
    crew: Crew, id: str, folder: Path | None, *, yes: bool, as_json: bool
) -> bool:
    end = await _follow(responder_for(crew, id, yes=yes), after=0, as_json=as_json)
    if folder:
        await _save(crew, id, (*end.files, *answer_files(end)), folder)
    elif end.files or end.delivered:
        names = printable(", ".join(file.path for file in end.files or answer_files(end)))
        err.print(f"Made {names}. Pass --out DIR to receive files.", style="dim")
    if "nobody was there to approve" in end.reason:
        err.print("Run it in a terminal, or pass --yes to approve everything.", style="dim")
    if end.outcome == "stopped":
        err.print(f"To go on: threadcrew chat --resume {id}", style="dim")
    elif end.outcome != "failed" and end.receipt.attempts and end.receipt.tokens:
        err.print(f"To keep it: threadcrew recipes save {id} NAME", style="dim")
    return end.outcome in ("verified", "completed")


async def chat(settings: Settings, team: str | None, resume: str | None) -> None:
    async with Crew(settings, _progress=TerminalProgress()) as crew:
        chosen = named_or_loaded(team) if team else None
        id, attached = resume, dict[str, bytes]()
        if id:
            await _catch_up(crew, id)
        else:
            await internals(crew).prepare(chosen)
        err.print(f"Ask for something. {_CHAT_HELP} Ctrl-C stops a run.", style="dim")
        while (line := await read_line("\nYou: ")) not in (None, "/quit", "/exit"):
            command, _, argument = (line or "").partition(" ")
            try:
                if command == "/file" and argument:
                    attached |= read_files([_typed_path(argument)], settings.workspace)
                    err.print(printable(f"Attached: {', '.join(attached)}"), style="dim")
                elif command == "/save" and argument and id:
                    ends = [e for e in await crew.events(id) if isinstance(e, ev.RunFinished)]
                    await _save(crew, id, [f for e in ends for f in e.files], _typed_path(argument))
                elif command == "/notes":
                    await _list_notes(internals(crew).notes)
                elif command in ("/file", "/save", "/help"):
                    err.print(_CHAT_HELP, style="dim")
                elif line:
                    seen = len(await crew.events(id)) if id else 0
                    if id:
                        await crew.say(id, line, files=attached, team=chosen)
                    else:
                        id = await crew.start(chosen, line, files=attached)
                    attached = {}
                    await _follow(responder_for(crew, id, yes=False), after=seen)
            except InvalidInput as error:
                err.print(printable(str(error)), style="red")
        if id:
            err.print(f"To come back: threadcrew chat --resume {id}", style="dim")


async def _list_notes(notes: Notes) -> None:
    for note in await notes.given_in(scope_of(YOU)):
        where = "for everywhere, " * (note.scope == EVERYWHERE)
        out.print(printable(f"{note.id}  {note.text} ({where}{signature(note)})"), markup=False)
    err.print("Say: remember that TEXT, correct note ID: TEXT, or forget note ID.", style="dim")


async def _catch_up(crew: Crew, id: str) -> None:
    """Shows the conversation so far, and takes up a run that was left unfinished."""
    if (await internals(crew).store.conversation(id)).swept:
        raise InvalidInput("That conversation belongs to the server. Go on where it began.")
    events = await crew.events(id)
    done = max((event.seq for event in events if isinstance(event, ev.RunFinished)), default=0)
    transcript = Transcript(out)
    for event in events[:done]:
        if isinstance(event, ev.Message) and event.role == "user":
            out.print(printable(f"\n{event.author}: {event.text}"), style="bold")
        transcript.show(event)
    if ev.within_runs(events[done:]):
        await crew.resume(id)
        await _follow(responder_for(crew, id, yes=False), after=done)


async def _follow(responder: Responder, *, after: int, as_json: bool = False) -> ev.RunFinished:
    """Shows a run until it ends. Ctrl-C and SIGTERM stop the run rather than the program."""
    transcript, seen = Transcript(err if as_json else out), after

    async def show() -> ev.RunFinished:
        nonlocal seen
        async with aclosing(responder.events(seen)) as events:
            async for event in events:
                if not as_json or isinstance(event, ev.ApprovalRequested | ev.InputRequested):
                    transcript.show(event)
                if isinstance(event, ev.Delta):
                    continue
                seen = event.seq
                if as_json:
                    print(json.dumps(event.model_dump(mode="json")), flush=True)
        assert isinstance(event, ev.RunFinished)
        return event

    try:
        if finished := await until_interrupted(show()):
            return finished
    finally:
        transcript.pause()
    await responder.give_up()
    return await show()


def named_or_loaded(team: str) -> str | Team:
    is_a_path = "/" in team or Path(team).suffix.casefold() in (".yaml", ".yml")
    return load_team(team) if is_a_path or Path(team).is_file() else team


def _with_checks(teams: TeamLibrary, team: str | Team, commands: Sequence[str]) -> str | Team:
    if not commands:
        return team
    base = teams.get(team) if isinstance(team, str) else team
    if not all(command.strip() for command in commands):
        raise InvalidInput("--check needs a shell command, such as --check 'pytest -q'.")
    if not base.runs_code:
        raise InvalidInput(f"--check runs on code, and the team {base.name} writes none.")
    return base.with_checks(CommandCheck(command=each, supplied_by="person") for each in commands)


def _typed_path(text: str) -> Path:
    """Terminals quote or escape the path of a file that is dragged in."""
    try:
        words = shlex.split(text)
    except ValueError:
        words = []
    return Path(words[0] if len(words) == 1 else text.strip()).expanduser()


async def _save(crew: Crew, id: str, files: Sequence[ev.File], folder: Path) -> None:
    contents = {file.path: await crew.file(id, file.sha256) for file in files}
    write_files(folder, contents)
    for name in contents:
        err.print(printable(f"Wrote {folder / name}"), style="dim")
