"""Ends a run: withdraws what waits, and hands over the best work with a receipt."""

import asyncio
import difflib
from typing import Literal

from threadcrew.agent.replies.fences import fenced
from threadcrew.conversation import events as ev
from threadcrew.conversation.state import Attempt, Workspace
from threadcrew.effects.context import Context
from threadcrew.languages import is_program_file, language_of
from threadcrew.teams.people import Person
from threadcrew.text import clip
from threadcrew.typed_text import as_text

_MAX_DIFFED_BYTES = 200_000
_MAX_DIFF_CHARACTERS = 100_000


def withdrawal(
    context: Context, decision: Literal["cancelled", "expired"], by: Person | None = None
) -> list[ev.Event]:
    name, person_id = (by.name, by.id) if by else ("Threadcrew", None)
    match context.run.awaiting:
        case ev.ApprovalRequested(approval_id=id):
            return [
                ev.ApprovalSettled(approval_id=id, decision=decision, by=name, person_id=person_id)
            ]
        case ev.InputRequested(request_id=id):
            return [ev.InputGiven(request_id=id, by=name, person_id=person_id)]
        case None:
            return []


async def run_finished(
    context: Context, outcome: ev.Outcome, reason: str, *, extra_seconds: float = 0
) -> ev.RunFinished:
    run, workspace, answer = context.run, context.state.workspace, context.run.answer
    work: tuple[Attempt, ...] = run.work
    if run.failing and run.best and run.best not in work:
        work, workspace = (run.best,), run.best.workspace
        answer = run.best.text or _code(run.best)
    elif run.program and run.team.output.format == "code":
        answer = _code(run.program)
    before = run.files_at_start
    files = [
        f for path, f in workspace.items() if path not in before or before[path].sha256 != f.sha256
    ]
    spent = run.frames[0]
    receipt = ev.Receipt(
        checks=tuple(
            ev.CheckResult(name=result.name, passed=result.passed, supplied_by=result.supplied_by)
            for attempt in work
            for result in attempt.results
        ),
        attempts=run.attempts,
        turns=spent.turns,
        tokens=spent.tokens,
        usd=spent.usd,
        seconds=round(spent.seconds + extra_seconds, 3),
    )
    diff = await _diff(context, workspace, files)
    return ev.RunFinished(
        outcome=outcome,
        reason=reason,
        answer=answer,
        files=tuple(files),
        diff=diff,
        receipt=receipt,
    )


def _code(attempt: Attempt) -> str:
    files = attempt.proposal.files if attempt.proposal else ()
    return "\n\n".join(fenced(file.code, file.language) for file in files)


async def _diff(context: Context, workspace: Workspace, changed: list[ev.File]) -> str:
    """What became of the code that people gave."""
    before = {p: f for p, f in context.run.files_at_start.items() if p in context.state.given}
    programs = [file for path, file in before.items() if is_program_file(path)]
    parts = []
    for new in changed:
        old = before.get(new.path)
        # An unnamed rewrite of the only program given is saved as main.py, beside the original.
        if not old and new.path.startswith("main.") and len(programs) == 1:
            untouched = workspace.get(programs[0].path) == programs[0]
            rewritten = untouched and language_of(programs[0].path) == language_of(new.path)
            old = programs[0] if rewritten else None
        if old and not (old.tool or new.tool) and max(old.size, new.size) <= _MAX_DIFFED_BYTES:
            texts = [as_text(await context.read(file)) for file in (old, new)]
            if texts[0] is not None and texts[1] is not None:
                parts.append(
                    await asyncio.to_thread(_unified, old.path, texts[0], new.path, texts[1])
                )
    return clip("".join(parts), _MAX_DIFF_CHARACTERS)


def _unified(old_path: str, old: str, new_path: str, new: str) -> str:
    lines = difflib.unified_diff(
        old.splitlines(), new.splitlines(), f"a/{old_path}", f"b/{new_path}", lineterm=""
    )
    return "".join(f"{line}\n" for line in lines)
