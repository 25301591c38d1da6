"""The posts that report what came of a step, and of the run."""

from collections.abc import Iterator, Mapping

from threadcrew.conversation import events as ev
from threadcrew.conversation import wording
from threadcrew.display import action_line
from threadcrew.text import clip
from threadcrew_bots.actions import Action
from threadcrew_bots.outgoing import Button, Post
from threadcrew_bots.presenter.layout import Layout, as_upload
from threadcrew_bots.presenter.markdown import code_block, code_span, literal, one_line, paragraphs

MAX_SHOWN_CHARACTERS = 2400
MAX_SHOWN_LINES = 60
_OUTCOMES = {"verified": "✅", "completed": "☑️", "failed": "❌", "stopped": "⏹️"}


def execution(layout: Layout, key: str, event: ev.ExecutionFinished) -> Iterator[Post]:
    mark = "⚠️" if event.needs else "❌" if event.exit_code or event.limit else "✅"
    notes = "\n".join(f"⚠️ {literal(note)}" for note in event.notes)
    step = f"Step {event.step} · " if event.step else ""
    heading = paragraphs(f"{mark} **{step}{literal(wording.execution_status(event))}**", notes)
    streams = {"output.txt": event.stdout, "errors.txt": event.stderr}
    yield from _with_output(layout, key, heading, streams)
    if not event.step:  # A step's are working files, until they go with the answer.
        yield from layout.files(key, event.files)


def action(layout: Layout, key: str, event: ev.ActionFinished) -> Iterator[Post]:
    return layout.text(Post(key=key, text=literal(one_line(action_line(event), 200))))


def check(layout: Layout, key: str, event: ev.CheckFinished) -> Iterator[Post]:
    verdict = "✅ **Check passed:**" if event.passed else "❌ **Check failed:**"
    detail = {} if event.passed else {"check.txt": event.detail}
    return _with_output(layout, key, f"{verdict} {code_span(event.name)}", detail)


def tool(layout: Layout, key: str, event: ev.ToolFinished) -> Iterator[Post]:
    name = code_span(event.name)
    heading = f"❌ {name} **failed**" if event.failed else f"✅ {name} **answered**"
    yield from _with_output(layout, key, heading, {"result.txt": event.text})
    yield from layout.files(key, event.files)


def ending(
    layout: Layout, event: ev.RunFinished, answer: str, *, can_be_saved: bool
) -> Iterator[Post]:
    if event.diff:
        heading, diff = "**What changed**", {"changes.diff": event.diff}
        yield from _with_output(layout, f"{event.seq}.diff", heading, diff, "diff")
    checks = "\n".join(
        f"{'✅' if each.passed else '❌'} {code_span(each.name)}, from "
        f"{wording.SUPPLIERS[each.supplied_by]}"
        for each in event.receipt.checks
    )
    outcome = (
        f"{_OUTCOMES[event.outcome]} **{event.outcome.capitalize()}.** {literal(event.reason)}"
    )
    if answer:  # Apart, so that a fence which it leaves open cannot swallow the outcome.
        yield from layout.text(Post(key=f"{event.seq}.answer", text=answer))
    figures = wording.figures_to_check(event.receipt)
    text = paragraphs(figures and f"⚠️ {literal(figures)}", outcome, checks)
    save = str(Action("save", layout.conversation, str(layout.run)))
    buttons = (Button(label="Save as recipe", value=save),) * can_be_saved
    receipt = wording.spending(event.receipt)
    yield from layout.text(Post(key=str(event.seq), text=text, footer=receipt, buttons=buttons))


def _with_output(
    layout: Layout, key: str, heading: str, streams: Mapping[str, str], language: str = ""
) -> Iterator[Post]:
    """One message with as much of each stream as it holds. What is cut is attached whole."""
    streams = {name: text.rstrip() for name, text in streams.items() if text.strip()}
    room = MAX_SHOWN_CHARACTERS // max(len(streams), 1)
    while True:
        shown = {name: _excerpt(text, room) for name, text in streams.items()}
        text = paragraphs(heading, *(code_block(each, language) for each in shown.values()))
        if room < 100 or layout.platform.fits(text):
            break
        room = room * 3 // 4
    yield from layout.text(Post(key=key, text=text))
    cut = [as_upload(name, f"{text}\n") for name, text in streams.items() if shown[name] != text]
    yield from layout.uploads(f"{key}.whole", cut)


def _excerpt(text: str, room: int) -> str:
    lines = text.count("\n") + 1
    return clip(
        text,
        room if lines <= MAX_SHOWN_LINES else min(room, len(text) * MAX_SHOWN_LINES // lines + 40),
    )
