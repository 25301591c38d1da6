"""What release 0.1.0 had posted of a run that was under way, so that none of it comes twice.

It posted each message, output and file as it came, under the `seq` at which its step started.
Cards and requests have the same keys now as then, and need nothing here.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from threadcrew.conversation import events as ev
from threadcrew_bots.presenter.ledger import Posted
from threadcrew_bots.presenter.run import Result, Run


@dataclass
class PostedBefore:
    events: set[int] = field(default_factory=set)
    """The `seq` of each message, result or ending."""
    files: set[str] = field(default_factory=set)
    """By SHA-256."""
    answer: bool = False
    diff: bool = False
    discussion: bool = False


def posted_before(run: Run, posted: Mapping[str, Posted]) -> PostedBefore:
    before = PostedBefore()
    if not run.started.fences_only:
        return before
    keys = {key for key, was in posted.items() if not was.transient}
    started = 0
    for event in run.events:
        if isinstance(event, ev.Started):
            started = event.seq
        elif isinstance(event, Result) or event.seq in run.speeches:
            before.events |= {event.seq} if f"{started}.1" in keys else set()
        has_files = keys & {f"{started}.files1", f"{event.seq}.files1"}
        if has_files and isinstance(
            event, ev.ExecutionFinished | ev.ToolFinished | ev.FilesWritten
        ):
            before.files |= {file.sha256 for file in event.files}
    if run.end:
        before.events |= {run.end.seq} if f"{run.end.seq}.1" in keys else set()
        before.answer = f"{run.end.seq}.answer.1" in keys
        before.diff = f"{run.end.seq}.diff.1" in keys
    before.discussion = f"{run.started.seq}.discussion.1" in keys
    return before
