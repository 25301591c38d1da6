"""What should stand in a thread for one run, given its events so far. It makes no calls."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import Literal

from threadcrew.agent.replies.fences import split_fences
from threadcrew.conversation import events as ev
from threadcrew.display import activity, answer_files, as_it_ran, kept_files, without_code
from threadcrew_bots.outgoing import Post
from threadcrew_bots.presenter import cards, results
from threadcrew_bots.presenter.layout import Layout, names
from threadcrew_bots.presenter.markdown import code_block, literal, one_line, paragraphs, tail

Shows = Literal["everything", "results", "approvals"]
_WithFiles = ev.ExecutionFinished | ev.ToolFinished | ev.FilesWritten

ROOT = "root"
MAX_ROOT_CHARACTERS = 400
MAX_DRAFT_CHARACTERS = 1400
"""Of a reply that is being written. It stays one message, which is all that a rate allows."""
_LIVE_OUTPUT_CHARACTERS = 800
_RECENT_REMARKS = 5


@dataclass(frozen=True)
class Script:
    layout: Layout
    events: Sequence[ev.Event]
    """From the run's `run_started` on."""
    shows: Shows
    typed_here: str
    """How the keys of messages start that stand in the thread already."""
    task_is_root: bool = False
    draft: str = ""
    """What the open step has written so far."""

    @property
    def is_at_work(self) -> bool:
        return not isinstance(self._last, ev.ApprovalRequested | ev.InputRequested | ev.RunFinished)

    @property
    def task(self) -> ev.Message:
        return next(event for event in self.events if isinstance(event, ev.Message))

    def root(self) -> Post:
        """Stands in the channel for a request that was not typed there."""
        started, task = self.events[0], self.task
        assert isinstance(started, ev.RunStarted)
        heading = f"**{literal(one_line(task.author, 80))}** asked **{literal(started.team.name)}**"
        if started.schedule:
            heading = f"**{literal(started.schedule)}**"
        words = literal(one_line(task.text, MAX_ROOT_CHARACTERS))
        platform, _, user = started.requester.id.partition(":")
        return Post(
            key=ROOT,
            text=paragraphs(
                heading, words and f"> {words}", names([f.path for f in task.files], 3)
            ),
            invites=user if platform == self.layout.platform.name else None,
        )

    def posts(self) -> list[Post]:
        if self.shows == "approvals" and not any(map(self._needs_staff, self.events)):
            return []
        posts: list[Post] = []
        key, proposal = "", None
        for event in self.events:
            # A result takes the key of its step, so that it is edited into the step's message.
            if isinstance(event, ev.Started):
                key = str(event.seq)
            elif isinstance(event, ev.TurnFinished):
                proposal = event.proposal
            elif isinstance(event, ev.Message) and event.role == "user":
                posts += self._repeated(event)
                if event is self.task and self.shows == "results":
                    posts += self._discussion()
            else:
                posts += self._report(event, key or str(event.seq), proposal, posts)
                key = ""
        if self.is_at_work and self.shows == "everything":
            posts += self._progress()
        return posts

    def _report(
        self, event: ev.Event, key: str, proposal: ev.Proposal | None, earlier: Sequence[Post]
    ) -> Iterator[Post]:
        layout, in_full = self.layout, self.shows == "everything"
        match event:
            case ev.Message() if in_full:
                written = f"Wrote {names([f.path for f in proposal.files])}." if proposal else ""
                text = without_code(event.text, proposal) or written
                yield from layout.text(Post(key=key, text=text, author=event.author))
            case ev.Notice() if in_full:
                yield from layout.text(Post(key=str(event.seq), text=f"⚠️ {literal(event.text)}"))
            case ev.TeamEntered() if in_full:
                text = f"Team **{literal(event.name)}** takes over."
                yield from layout.text(Post(key=str(event.seq), text=text))
            case ev.ApprovalRequested() if in_full or not self._is_waived(event):
                yield from cards.approval(layout, event, self._settlement(event))
            case ev.InputRequested():
                if event.kind in ("sign_off", "feedback", "speaker") and not in_full:
                    yield from self._latest_words(event)
                if event.kind in ("sign_off", "feedback"):
                    work = self._unposted(self._work_of_steps(event), event, earlier)
                    yield from layout.files(str(event.seq), work)
                is_said = in_full and event.kind == "question"
                yield from cards.request(layout, event, self._answer(event), is_said=is_said)
            case ev.ExecutionFinished():
                yield from results.execution(layout, key, event)
            case ev.CheckFinished() if in_full:
                yield from results.check(layout, key, event)
            case ev.ToolFinished() if in_full:
                yield from results.tool(layout, key, event)
            case ev.ActionFinished(name="hand_over", failed=False):
                pass
            case ev.RunFinished(handed_to=str()):
                yield from layout.text(Post(key=str(event.seq), text=literal(event.reason)))
            case ev.ActionFinished() if in_full:
                yield from results.action(layout, key, event)
            case ev.ToolFinished() | ev.FilesWritten() if self._shows_its_files(event):
                yield from layout.files(str(event.seq), event.files)
            case ev.RunFinished():
                if self._has_new_work or self._took_steps(before=event):
                    rest = self._unposted(answer_files(event), event, earlier)
                    yield from layout.files(str(event.seq), rest)
                yield from results.ending(
                    layout,
                    event,
                    self._unsaid(event.answer),
                    can_be_saved=self._is_worth_saving(event),
                )
            case _:
                pass

    def _repeated(self, message: ev.Message) -> Iterator[Post]:
        """A person's message that came from a form, a command or somewhere else altogether."""
        started = self.events[0]
        if message is self.task and isinstance(started, ev.RunStarted) and started.handed_by:
            return
        is_in_root = self.task_is_root and message is self.task
        if (message.key or "").startswith(self.typed_here) or (
            is_in_root and one_line(message.text, MAX_ROOT_CHARACTERS) == message.text.strip()
        ):
            return
        files = names([file.path for file in message.files])
        text = paragraphs(f"**{literal(message.author)}** wrote:", files, message.text)
        yield from self.layout.text(Post(key=str(message.seq), text=text))

    def _progress(self) -> Iterator[Post]:
        step, author = self._last, None
        text = f"⏳ {literal(self._activity)}…"
        if isinstance(step, ev.TurnStarted) and step.purpose in ("speak", "explain"):
            author, text = step.agent, tail(self.draft.strip(), MAX_DRAFT_CHARACTERS) or "…"
        elif isinstance(step, ev.TurnStarted):  # Its draft can only say that it waits.
            text = paragraphs(text, literal(self.draft))
        elif isinstance(step, ev.ExecutionStarted) and self.draft.strip():
            text = paragraphs(text, code_block(self.draft[-_LIVE_OUTPUT_CHARACTERS:]))
        buttons = (self.layout.stop,)
        return self.layout.text(
            Post(key=str(step.seq), text=text, author=author, buttons=buttons, transient=True),
            max_parts=1,
        )

    def _discussion(self) -> Iterator[Post]:
        """All that the agents say, folded into one message."""
        remarks = self._remarks()
        lines = [f"**{literal(each.author)}:** {_gist(each.text)}" for each in remarks]
        if len(lines) > _RECENT_REMARKS:
            lines = [f"{len(lines) - _RECENT_REMARKS} earlier turns", *lines[-_RECENT_REMARKS:]]
        if self.is_at_work:
            lines.append(f"⏳ {literal(self._activity)}…")
        if lines:
            yield from self.layout.text(
                Post(
                    key=f"{self.events[0].seq}.discussion",
                    text="\n".join(lines),
                    buttons=(self.layout.stop,) * self.is_at_work,
                    transient=self.is_at_work,
                ),
                max_parts=1,
            )

    def _latest_words(self, asked: ev.InputRequested) -> Iterator[Post]:
        """Nobody can judge or steer work that is folded away."""
        for said in [each for each in self._remarks() if each.seq < asked.seq][-1:]:
            text = as_it_ran(said, [each for each in self.events if each.seq < asked.seq])
            post = Post(key=f"{asked.seq}.words", text=text, author=said.author)
            yield from self.layout.text(post)

    @property
    def _has_new_work(self) -> bool:
        """False for a recipe that needed no repair, whose code everyone has seen before."""
        return any(isinstance(event, ev.TurnStarted) for event in self.events)

    def _is_worth_saving(self, end: ev.RunFinished) -> bool:
        ran = [event for event in self.events if isinstance(event, ev.ExecutionFinished)]
        went_well = end.outcome in ("verified", "completed") and bool(ran) and not ran[-1].needs
        return went_well and self._has_new_work and self.shows != "approvals"

    def _unsaid(self, answer: str) -> str:
        latest = self._remarks()[-1:] if self.shows == "everything" else []
        return "" if any(each.text.strip() == answer.strip() for each in latest) else answer

    @property
    def _last(self) -> ev.Event:
        """People may write at any time, and it changes nothing about the step that is open."""
        return next(
            event
            for event in reversed(self.events)
            if not (isinstance(event, ev.Message) and event.role == "user")
        )

    @property
    def _activity(self) -> str:
        return activity(self._last) if isinstance(self._last, ev.Started | ev.Queued) else "Working"

    def _remarks(self) -> list[ev.Message]:
        """What models said, which a recipe's own code is not."""
        asked = dropwhile(lambda event: not isinstance(event, ev.TurnStarted), self.events)
        return [event for event in asked if isinstance(event, ev.Message) and event.role == "agent"]

    def _took_steps(self, *, before: ev.Event) -> bool:
        return any(
            isinstance(each, ev.ActionFinished)
            or (isinstance(each, ev.ExecutionFinished) and each.step)
            for each in self.events
            if each.seq < before.seq
        )

    def _shows_its_files(self, event: _WithFiles) -> bool:
        if isinstance(event, ev.FilesWritten):
            return not self._took_steps(before=event)
        return not (isinstance(event, ev.ExecutionFinished) and event.step)

    def _unposted(
        self, files: Iterable[ev.File], at: ev.Event, earlier: Sequence[Post]
    ) -> list[ev.File]:
        tried = {upload.sha256 for post in earlier for upload in post.uploads}
        for event in self.events:
            if (
                event.seq < at.seq
                and isinstance(event, _WithFiles)
                and self._shows_its_files(event)
            ):
                tried |= {file.sha256 for file in event.files}
        return [file for file in files if file.sha256 not in tried]

    def _work_of_steps(self, asked: ev.InputRequested) -> list[ev.File]:
        """What would go with the answer now. Nobody can judge files that they have not seen."""
        files: dict[str, ev.File] = {}
        named: dict[str, tuple[str, ...]] = {}
        for event in takewhile(lambda each: each is not asked, self.events):
            if isinstance(event, ev.ExecutionFinished) and event.step:
                gone = () if event.exit_code else event.deleted
                files = {path: file for path, file in files.items() if path not in gone}
                files |= {file.path: file for file in (*event.code_files, *kept_files(event))}
            elif isinstance(event, ev.ActionFinished | ev.FilesWritten):
                files |= {file.path: file for file in event.files}
            if isinstance(event, ev.ActionFinished) and event.delivers is not None:
                named[event.author] = event.delivers
        chosen = {path for paths in named.values() for path in paths} if named else files
        return [file for path, file in files.items() if path in chosen]

    def _settlement(self, card: ev.ApprovalRequested) -> ev.ApprovalSettled | None:
        settlements = (each for each in self.events if isinstance(each, ev.ApprovalSettled))
        return next((each for each in settlements if each.approval_id == card.approval_id), None)

    def _answer(self, asked: ev.InputRequested) -> ev.InputGiven | None:
        answers = (each for each in self.events if isinstance(each, ev.InputGiven))
        return next((each for each in answers if each.request_id == asked.request_id), None)

    def _is_waived(self, card: ev.ApprovalRequested) -> bool:
        settled = self._settlement(card)
        return settled is not None and settled.decision == "approve" and not settled.person_id

    def _needs_staff(self, event: ev.Event) -> bool:
        if isinstance(event, ev.InputRequested):
            return event.kind in ("sign_off", "interrupted")
        return isinstance(event, ev.ApprovalRequested) and not self._is_waived(event)


def _gist(text: str) -> str:
    return literal(one_line(split_fences(text)[1], 120)) or "wrote code"
