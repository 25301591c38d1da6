"""The one message that says how a run is getting on, and afterwards what was done."""

from collections.abc import Sequence
from dataclasses import dataclass

from threadcrew.conversation import events as ev
from threadcrew.conversation import wording
from threadcrew.display import action_line, activity
from threadcrew.effects.drafts import WAITING
from threadcrew.text import clip, counted
from threadcrew_bots.outgoing import MAX_TASKS, MAX_TITLE_CHARACTERS, Plan, Post, Task, Upload
from threadcrew_bots.presenter import cards
from threadcrew_bots.presenter.layout import Layout, as_upload
from threadcrew_bots.presenter.markdown import (
    code_block,
    gist,
    literal,
    one_line,
    paragraphs,
    tail,
    without_tables,
)
from threadcrew_bots.presenter.run import Run, Speech, Step

MAX_DRAFT_CHARACTERS = 1400
MAX_OUTPUT_CHARACTERS = 2400
MAX_OUTPUT_LINES = 60
_LIVE_OUTPUT_CHARACTERS = 800
_RECENT_STEPS, _RECENT_SPEECHES = 12, 5
_MARKS = {"running": "⏳", "done": "✅", "failed": "❌"}


@dataclass(frozen=True)
class Progress:
    layout: Layout
    run: Run
    steps: Sequence[Step]
    folded: Sequence[Speech]
    """What agents said to each other, where that is not posted."""
    output: ev.ExecutionFinished | None
    """The program whose output is a result."""
    draft: str
    """What the open step has written so far."""

    @property
    def stays(self) -> bool:
        """Otherwise it only says who is at work, and goes when they are done."""
        return bool(self.steps or self.folded)

    def post(self, key: str) -> Post:
        is_at_work = self.run.is_at_work
        return Post(
            key=key,
            text=self._text(self._scale()),
            plan=self._plan(),
            buttons=(self.layout.stop,) * is_at_work + (self.layout.show_work,) * self.stays,
            transient=is_at_work,
        )

    def cut_output(self) -> list[Upload]:
        """The whole of each stream that the message has no room for."""
        shown = self._streams(self._scale())
        whole = self._streams(None)
        return [as_upload(name, f"{text}\n") for name, text in whole.items() if shown[name] != text]

    def _scale(self) -> float:
        """The share of each limit at which it stays one message, which is all a rate allows."""
        scale = 1.0
        while scale > 0.01 and not self.layout.platform.fits(self._text(scale)):
            scale *= 0.75
        return scale

    def _text(self, scale: float) -> str:
        plan = self._plan()
        steps = [f"{_MARKS[t.state]} {literal(t.title)}" for t in (plan.tasks if plan else ())]
        said = [f"**{literal(s.message.author)}:** {literal(_gist(s))}" for s in self.folded]
        title = f"⏳ {literal(self._title)}…" if self.run.is_at_work else literal(self._title)
        heading = [title] if plan or self.run.is_at_work else []
        return paragraphs(
            "\n".join(heading + _latest(steps, len(self.steps), _RECENT_STEPS * scale, "step")),
            "\n".join(_latest(said, len(said), _RECENT_SPEECHES * scale, "turn")),
            _status(self.output) if self.output else "",
            *map(code_block, self._streams(scale).values()),
            self._draft(scale),
        )

    def _plan(self) -> Plan | None:
        if not self.steps or (self.output and len(self.steps) == 1):
            return None
        return Plan(title=self._title, tasks=tuple(map(self._task, self.steps[-MAX_TASKS:])))

    @property
    def _title(self) -> str:
        match last := self.run.last:
            case ev.RunFinished():
                return "What was done"
            case ev.ApprovalRequested() | ev.InputRequested():
                return "What was done so far"
            case ev.ExecutionStarted() if self.steps:
                return step_title(self.steps[-1])
            case _ if isinstance(last, ev.Started | ev.Queued):
                return one_line(activity(last), MAX_TITLE_CHARACTERS)
            case _:
                return "Working"

    def _task(self, step: Step) -> Task:
        title = step_title(step)
        if step.result is None:
            is_open = self.run.is_at_work and step is self.steps[-1]
            return Task(title=title, state="running" if is_open else "failed")
        if step.problem is None:
            return Task(title=title, state="done")
        if cause := step.problem.rpartition("\n")[2]:
            title = one_line(f"{title} · {cause}", MAX_TITLE_CHARACTERS)
        return Task(title=title, state="failed")

    def _streams(self, scale: float | None) -> dict[str, str]:
        if not self.output:
            return {}
        both = {"output.txt": self.output.stdout, "errors.txt": self.output.stderr}
        streams = {name: text.rstrip() for name, text in both.items() if text.strip()}
        if scale is None:
            return streams
        room = MAX_OUTPUT_CHARACTERS * scale
        return {name: _excerpt(text, int(room / len(streams))) for name, text in streams.items()}

    def _draft(self, scale: float) -> str:
        last, draft = self.run.last, self.draft.strip()
        if isinstance(last, ev.ExecutionStarted) and draft:
            return code_block(self.draft[-int(_LIVE_OUTPUT_CHARACTERS * scale) :])
        # An edit closes a plan that its reader has opened, so words do not stream under one.
        if isinstance(last, ev.TurnStarted) and (draft == WAITING or not self._plan()):
            return without_tables(tail(draft, int(MAX_DRAFT_CHARACTERS * scale)))
        return ""


def step_title(step: Step) -> str:
    said = _gist(step.speech) if step.speech and step.speech.turn.tool_calls else ""
    match start := step.start:
        case ev.ApprovalRequested(tool_call=call) if call and said:
            title = f"{said} ({call.name})"
        case ev.ApprovalRequested():
            title = start.title or said or cards.name(start)
        case ev.CheckStarted() | ev.CheckFinished():
            title = f"Check: {start.name}"
        case ev.ActionFinished():
            title = action_line(start)
        case ev.ToolFinished():
            title = f"Call {start.name}"
        case _:
            title = "Run the code"
    return one_line(title, MAX_TITLE_CHARACTERS)


def _status(ran: ev.ExecutionFinished) -> str:
    mark = "⚠️" if ran.needs else "❌" if ran.exit_code or ran.limit else "✅"
    notes = (f"⚠️ {literal(note)}" for note in ran.notes)
    return "\n".join([f"{mark} **{literal(wording.execution_status(ran))}**", *notes])


def _gist(speech: Speech) -> str:
    return gist(speech.message.text, 80) or "wrote code" * (not speech.turn.tool_calls)


def _latest(lines: list[str], total: int, most: float, noun: str) -> list[str]:
    kept = lines[-max(int(most), 1) :]
    return [counted(total - len(kept), f"earlier {noun}"), *kept] if 0 < len(kept) < total else kept


def _excerpt(text: str, room: int) -> str:
    lines = text.count("\n") + 1
    if lines > MAX_OUTPUT_LINES:
        room = min(room, len(text) * MAX_OUTPUT_LINES // lines + 40)
    return clip(text, room)
