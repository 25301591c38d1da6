"""A run's last message: the answer, or what went wrong, with the closing line under it."""

from collections.abc import Iterator

from threadcrew.conversation import events as ev
from threadcrew.conversation import wording
from threadcrew_bots.outgoing import MAX_FOOTER_CHARACTERS, Post
from threadcrew_bots.presenter.layout import Layout
from threadcrew_bots.presenter.markdown import code_block, literal, paragraphs
from threadcrew_bots.presenter.progress import step_title
from threadcrew_bots.presenter.run import Step

_MARKS = {"verified": "✅", "completed": "☑️", "failed": "❌", "stopped": "⏹️"}
_PROBLEM_CHARACTERS = 800


def ending(
    layout: Layout, end: ev.RunFinished, answer: Post, *, failure: Step | None, diff: str
) -> Iterator[Post]:
    """Good news goes in the small print, where no model can write. Bad news comes first."""
    mark, outcome, spending = (
        _MARKS[end.outcome],
        end.outcome.title(),
        wording.spending(end.receipt),
    )
    reason = " ".join(filter(None, [end.reason, _suppliers(end.receipt)]))
    line = f"{mark} {outcome}. {reason} · {spending}"
    figures = wording.figures_to_check(end.receipt)
    under = paragraphs(figures and f"⚠️ {literal(figures)}", changes(diff))
    if went_well(end) and (answer.text or under) and len(line) <= MAX_FOOTER_CHARACTERS:
        return layout.text(answer.model_copy(update={"footer": line}), under=under)
    heading = f"{mark} **{outcome}.** {literal(reason)}"
    text = paragraphs(heading, _problem(failure) if failure else "", answer.text)
    post = answer.model_copy(update={"text": text, "footer": spending, "author": None})
    return layout.text(post, under=under)


def went_well(end: ev.RunFinished) -> bool:
    return end.outcome in ("verified", "completed")


def changes(diff: str) -> str:
    return diff and f"**What changed:**\n{code_block(diff, 'diff')}"


def _suppliers(receipt: ev.Receipt) -> str:
    suppliers = dict.fromkeys(wording.SUPPLIERS[each.supplied_by] for each in receipt.checks)
    return f"Checks from {' and '.join(suppliers)}." if suppliers else ""


def _problem(step: Step) -> str:
    heading, problem = f"It ended at: {literal(step_title(step))}", step.problem or ""
    if isinstance(step.result, ev.ExecutionFinished):
        heading += f" · {literal(wording.execution_status(step.result))}"
        heading = "\n".join([heading, *(f"⚠️ {literal(note)}" for note in step.result.notes)])
    if len(problem) > _PROBLEM_CHARACTERS:
        problem = f"…{problem[-_PROBLEM_CHARACTERS:]}"
    return paragraphs(heading, problem and code_block(problem))
