"""The person at the terminal, answering cards."""

import asyncio
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from threadcrew.cli.console import err, has_terminal, read_line
from threadcrew.cli.transcript import card_panel
from threadcrew.conversation import events as ev
from threadcrew.crew.crew import YOU, Crew, internals
from threadcrew.crew.responder import Responder
from threadcrew.display import changes_on, printable
from threadcrew.errors import InvalidInput
from threadcrew.inbound.user_proxy import Verdict

_HINTS: dict[ev.InputKind, str] = {
    "question": "Your answer: ",
    "sign_off": "[a]ccept, [r]eject, or write the changes you want: ",
    "feedback": "Press Enter to go on, or write a message: ",
}


def responder_for(crew: Crew, conversation: str, *, yes: bool) -> Responder:
    parts = internals(crew)
    kind, respond = (KeyboardResponder, _ask) if has_terminal() and not yes else (Responder, None)
    return kind(parts.reception, parts.log, parts.store, conversation, YOU, yes, respond)


class KeyboardResponder(Responder):
    async def decide(self, card: ev.ApprovalRequested) -> None:
        options = ["[a]pprove", *["[e]dit"] * bool(card.proposal), "[d]eny"]
        options += ["[v]iew whole files"] * bool(changes_on(card))
        options += ["approve all [s]teps"] * card.offers_rest_of_run
        while (typed := await read_line(f"{', '.join(options)}? ")) is not None:
            try:
                if verdict := await _verdict(card, typed.casefold()):
                    return await self.settle(card, verdict)
            except InvalidInput as error:
                err.print(printable(str(error)), style="red")
        return await self.give_up("the input ended")


async def _verdict(card: ev.ApprovalRequested, typed: str) -> Verdict | None:
    if typed in ("a", "approve", "y", "yes"):
        return Verdict("approve")
    if typed in ("s", "steps", "all", "r", "rest") and card.offers_rest_of_run:
        return Verdict("approve", rest_of_run=True)
    if typed in ("d", "deny", "n", "no"):
        reason = await read_line("What should change? (Enter alone ends the run) ")
        return Verdict("deny", reason=reason)
    if typed in ("v", "view"):
        err.print(card_panel(card, whole_files=True))
    if typed in ("e", "edit") and card.proposal and (file := await _file_to_edit(card.proposal)):
        code = {file.path: await asyncio.to_thread(_edit, file)}
        if (await read_line("Run the edited code? [y/n] ") or "").casefold() in ("y", "yes"):
            return Verdict("approve", code)
    return None


async def _file_to_edit(proposal: ev.Proposal) -> ev.CodeFile | None:
    if len(proposal.files) < 2:
        return next(iter(proposal.files), None)
    numbered = {str(number): file for number, file in enumerate(proposal.files, start=1)}
    listed = ", ".join(f"[{number}] {file.path}" for number, file in numbered.items())
    return numbered.get(await read_line(printable(f"Edit {listed}? ")) or "")


def _edit(file: ev.CodeFile) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Path(file.path).name)
        path.write_text(file.code, encoding="utf-8")
        try:
            subprocess.run([*shlex.split(editor), path], check=True)
        except (OSError, subprocess.CalledProcessError):
            raise InvalidInput(f"{editor} failed, so nothing was edited. Check EDITOR.") from None
        return path.read_text(encoding="utf-8-sig", errors="replace")


async def _ask(request: ev.InputRequested) -> str | None:
    numbered = {str(number): name for number, name in enumerate(request.choices, start=1)}
    listed = ", ".join(f"[{number}] {name}" for number, name in numbered.items())
    shortcuts = {choice.casefold(): choice for choice in request.choices}
    hint = _HINTS.get(request.kind)
    if request.kind == "question" and request.choices:
        shortcuts = numbered | shortcuts  # Where the choices are numbers, "2" means 2.
        hint = "Pick a number, or write your answer: "
    elif request.kind == "speaker":
        shortcuts |= numbered
    elif request.kind == "feedback":
        shortcuts[""] = "continue"
    else:
        shortcuts = {key: c for c in request.choices if c != "changes" for key in (c, c[0])}
        listed = " or ".join(f"[{choice[0]}]{choice[1:]}" for choice in request.choices)
    takes_text = request.kind not in ("speaker", "interrupted")
    while (typed := await read_line(hint or f"{listed}? ")) is not None:
        if typed.casefold() in shortcuts:
            return shortcuts[typed.casefold()]
        if typed and takes_text and typed not in request.choices:
            return typed
    return None
