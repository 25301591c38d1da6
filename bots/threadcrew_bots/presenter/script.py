"""What should stand in a thread for one run, given its events so far. It makes no calls."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from threadcrew.conversation import events as ev
from threadcrew.display import answer_files, only_checks_run
from threadcrew.effects.drafts import WAITING
from threadcrew_bots.outgoing import Post, Upload
from threadcrew_bots.presenter import cards
from threadcrew_bots.presenter.ending import changes, ending, went_well
from threadcrew_bots.presenter.layout import Layout, as_upload, names
from threadcrew_bots.presenter.ledger import PROGRESS, Posted
from threadcrew_bots.presenter.markdown import literal, one_line, paragraphs
from threadcrew_bots.presenter.progress import Progress
from threadcrew_bots.presenter.run import Run, Speech, Step
from threadcrew_bots.presenter.staff_script import from_a_visitor, visitor
from threadcrew_bots.presenter.upgrade import PostedBefore, posted_before

Shows = Literal["everything", "results", "approvals"]

ROOT = "root"
MAX_ROOT_CHARACTERS = 400


@dataclass(frozen=True)
class Script:
    layout: Layout
    run: Run
    shows: Shows
    typed_here: str
    """How the keys of messages start that stand in the thread already."""
    posted: Mapping[str, Posted] = field(default_factory=dict)
    draft: str = ""
    """What the open step has written so far."""

    def root(self) -> Post:
        """Stands in the channel for a request that was not typed there."""
        started, task = self.run.started, self.run.task
        heading = f"**{literal(one_line(task.author, 80))}** asked **{literal(started.team.name)}**"
        if started.requester.site:
            heading = f"{visitor(task.author)} asked **{literal(started.team.name)}**"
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
        if self.shows == "approvals" and not self._needs_staff:
            return []
        by_event: dict[int, list[Post]] = {}
        posted_files = set(self._before.files)
        for event in self.run.events:
            if posts := list(self._posts_for(event, posted_files)):
                by_event[event.seq] = posts
                posted_files |= {it.sha256 for post in posts for it in post.uploads if it.sha256}
        self._add_progress(by_event)
        return [post for seq in sorted(by_event) for post in by_event[seq]]

    def _posts_for(self, event: ev.Event, posted_files: set[str]) -> Iterable[Post]:
        layout, key, in_full = self.layout, str(event.seq), self.shows == "everything"
        match event:
            case ev.Message(role="user"):
                return self._repeated(event)
            case ev.Message() if (said := self.run.speeches.get(event.seq)) and self._is_said(said):
                return layout.text(Post(key=f"{key}.said", text=said.prose, author=event.author))
            case ev.Notice(advice="") if in_full:  # With advice, it is for an agent to deal with.
                return layout.text(Post(key=key, text=f"⚠️ {literal(event.text)}"))
            case ev.TeamEntered() if in_full:
                text = f"Team **{literal(event.name)}** takes over."
                return layout.text(Post(key=key, text=text))
            case ev.ApprovalRequested() if (step := self.run.steps[event.seq]).needs_a_person:
                said = step.speech
                purpose = said.prose if said and not self._stands(said) else ""
                return cards.approval(layout, event, step.settled, purpose)
            case ev.InputRequested():
                return self._request(event, posted_files)
            case ev.RunFinished(handed_to=str()):
                return layout.text(Post(key=key, text=literal(event.reason)))
            case ev.RunFinished() if event.seq not in self._before.events:
                return self._ending(event, posted_files)
            case _:
                return ()

    # Words

    def _repeated(self, message: ev.Message) -> Iterator[Post]:
        """A person's message that came from a form, a command or somewhere else altogether."""
        if message is self.run.task and self.run.started.handed_by:
            return
        is_in_root = ROOT in self.posted and message is self.run.task
        if (message.key or "").startswith(self.typed_here) or (
            is_in_root and one_line(message.text, MAX_ROOT_CHARACTERS) == message.text.strip()
        ):
            return
        files = names([file.path for file in message.files])
        text = paragraphs(f"**{literal(message.author)}** wrote:", files, message.text)
        if (asker := self.run.started.requester).site and message.person_id == asker.id:
            text = from_a_visitor(message.author, message.text, message.files)
        yield from self.layout.text(Post(key=str(message.seq), text=text))

    def _is_said(self, speech: Speech) -> bool:
        """Whether it is a post of its own. What an agent says on its way to an answer is not."""
        run, is_posted = self.run, speech.message.seq in self._before.events
        if self.shows != "everything" or is_posted or not (speech.ends_a_turn and speech.prose):
            return False
        if speech.turn.proposal:
            return run.is_a_discussion
        if speech.failed_a_check and not run.is_a_discussion:
            return False
        if speech.is_followed or not run.end:
            return speech.is_followed
        # The answer goes with the closing line, unless that cuts a discussion short.
        return speech is not self._answer or (run.is_a_discussion and not went_well(run.end))

    def _stands(self, speech: Speech) -> bool:
        return self._is_said(speech) or speech.message.seq in self._before.events

    def _request(self, asked: ev.InputRequested, posted_files: set[str]) -> Iterator[Post]:
        run = self.run
        unseen = (each for each in run.speeches.values() if not self._stands(each))
        said = next((each for each in unseen if each.request is asked), None)
        if said and said.is_judged:  # Nobody can judge or steer work that they have not seen.
            words, author = run.words(said, asked), said.message.author
            yield from self.layout.text(Post(key=f"{asked.seq}.words", text=words, author=author))
        diff, attached = self._fitted(asked.diff, beside=f"**{asked.text}**")
        if asked.kind in ("sign_off", "feedback"):
            uploads = [*_uploads(run.files(before=asked)), *attached]
            yield from self._files(asked, uploads, posted_files)
        asking = said.message if said and said.is_a_question else None
        given = run.answers.get(asked.request_id)
        yield from cards.request(self.layout, asked, given, asking, changes(diff))

    def _fitted(self, diff: str, beside: str) -> tuple[str, list[Upload]]:
        """The diff if it fits in one message with that text, and otherwise a file of it."""
        if diff and not self.layout.platform.fits(paragraphs(beside, changes(diff))):
            return "", [as_upload("changes.diff", diff)]
        return diff, []

    # Progress

    def _add_progress(self, by_event: dict[int, list[Post]]) -> None:
        """It stands under the last card that a person approved, where they will look for it."""
        progress, start = self._progress, self.run.started.seq
        if progress.stays:
            approved = [step.start.seq for step in progress.steps if step.needs_a_person]
            first = [step.start.seq for step in progress.steps[:1]]
            under, at = max([start, *approved]), max([self.run.task.seq, *approved, *first])
        elif self.run.is_at_work and self.shows != "approvals":
            under, at = max([start, *by_event]), self.run.events[-1].seq
        else:
            return
        by_event.setdefault(at, []).append(progress.post(f"{under}{PROGRESS}"))

    @cached_property
    def _progress(self) -> Progress:
        run = self.run
        steps = [step for step in run.steps.values() if self._is_listed(step)]
        is_folded = self.shows == "results" and run.is_a_discussion and not self._before.discussion
        folded = [said for said in run.speeches.values() if is_folded and said.ends_a_turn]
        draft = self.draft if self.shows == "everything" or self.draft == WAITING else ""
        return Progress(self.layout, run, steps, folded, self._output(steps), draft)

    def _is_listed(self, step: Step) -> bool:
        if not step.is_allowed or (step.result and step.result.seq in self._before.events):
            return False
        if isinstance(step.start, ev.ApprovalRequested) and only_checks_run(step.start):
            return False
        if isinstance(step.start, ev.ApprovalRequested) and cards.says_it_all(step.start):
            return step.problem is not None and self.shows != "approvals"
        if isinstance(done := step.start, ev.ActionFinished) and not done.failed:
            return done.name not in ("deliver", "hand_over") and self.shows != "approvals"
        return step.is_code or self.shows != "approvals"

    def _output(self, steps: Sequence[Step]) -> ev.ExecutionFinished | None:
        """A program's output is a result. A step's is only a means, unless nothing else ran."""
        ran = [step for step in steps if isinstance(step.start, ev.ApprovalRequested)]
        last = next((step for step in reversed(ran) if step.is_code), None)
        if not (last and isinstance(last.result, ev.ExecutionFinished)) or last is self._failure:
            return None
        is_alone = len(ran) == 1 and not self.run.is_at_work
        return last.result if is_alone or not last.result.step else None

    # The end

    def _ending(self, end: ev.RunFinished, posted_files: set[str]) -> Iterator[Post]:
        layout, said, text = self.layout, self._answer, self._unsaid_answer(end)
        judged = [each.diff for each in self.run.events if isinstance(each, ev.InputRequested)]
        is_shown = self._before.diff or end.diff in judged[-1:]
        diff, attached = self._fitted("" if is_shown else end.diff, beside=text)
        attached = [] if end.patches else attached
        uploads = [*_uploads(self._results(end)), *self._progress.cut_output(), *attached]
        yield from self._files(end, uploads, posted_files)
        has_notes = bool(end.receipt.notes) and self.shows != "approvals"
        others = (layout.save,) * self._is_worth_saving(end) + (layout.show_notes,) * has_notes
        answer = Post(
            key=f"{end.seq}.end",
            text=text,
            author=said.message.author if said and text else None,
            buttons=layout.thumbs * self._is_ratable(end) + others,
        )
        yield from ending(layout, end, answer, failure=self._failure, diff=diff)

    @cached_property
    def _answer(self) -> Speech | None:
        run, latest_first = self.run, reversed(self.run.speeches.values())
        if not (end := run.end):
            return None
        return next((s for s in latest_first if run.words(s, end) == end.answer.strip()), None)

    def _unsaid_answer(self, end: ev.RunFinished) -> str:
        """Empty where people have just read it, or it is only the way to an answer."""
        run, said = self.run, self._answer
        if self._before.answer:
            return ""
        if said is None:
            return end.answer
        if not said.ends_a_turn or (said.turn.proposal and not went_well(end)):
            return ""
        is_recent = any(said is each for each in list(run.speeches.values())[-2:])
        if is_recent and (self._stands(said) or said.is_judged):
            return ""
        card = next((s for s in run.steps.values() if s.speech is said and s.needs_a_person), None)
        if card and card.is_allowed and said.turn.proposal:
            return "" if cards.holds_whole(said.prose) else said.prose
        return end.answer

    @cached_property
    def _failure(self) -> Step | None:
        """The step that a failed run ended on, if it is to blame."""
        done = [step for step in self.run.steps.values() if step.result and self._is_listed(step)]
        if not (self.run.end and self.run.end.outcome == "failed" and done):
            return None
        return done[-1] if done[-1].problem is not None else None

    def _results(self, end: ev.RunFinished) -> list[ev.File]:
        if self.run.has_new_work:
            return list(answer_files(end))
        ran = [event for event in self.run.events if isinstance(event, ev.ExecutionFinished)]
        code = {file.path for each in ran for file in each.code_files}
        return [file for file in answer_files(end) if file.path not in code]

    def _files(self, at: ev.Event, uploads: Iterable[Upload], posted: set[str]) -> Iterator[Post]:
        new = [each for each in uploads if each.sha256 not in posted]
        return self.layout.uploads(str(at.seq), new)

    def _is_ratable(self, end: ev.RunFinished) -> bool:
        return (bool(end.answer) or end.outcome != "stopped") and self.shows != "approvals"

    def _is_worth_saving(self, end: ev.RunFinished) -> bool:
        ran = [event for event in self.run.events if isinstance(event, ev.ExecutionFinished)]
        has_run = went_well(end) and bool(ran) and not ran[-1].needs
        return has_run and self.run.has_new_work and self.shows != "approvals"

    @property
    def _needs_staff(self) -> bool:
        asked = (each.kind for each in self.run.events if isinstance(each, ev.InputRequested))
        is_asked = any(kind in ("sign_off", "interrupted") for kind in asked)
        return is_asked or any(step.needs_a_person for step in self.run.steps.values())

    @cached_property
    def _before(self) -> PostedBefore:
        return posted_before(self.run, self.posted)


def _uploads(files: Iterable[ev.File]) -> list[Upload]:
    return [Upload(name=file.path, size=file.size, sha256=file.sha256) for file in files]
