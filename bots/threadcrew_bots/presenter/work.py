"""What **Show work** gives: all that was said and done in a run, with nothing cut."""

from collections.abc import Iterator

from threadcrew.conversation import events as ev
from threadcrew.conversation import wording
from threadcrew_bots.presenter import cards
from threadcrew_bots.presenter.markdown import (
    code_block,
    code_span,
    literal,
    paragraphs,
    without_tables,
)
from threadcrew_bots.presenter.progress import step_title
from threadcrew_bots.presenter.run import Result, Run, Step


def work(run: Run, *, only_code: bool) -> str:
    parts: list[str] = []
    for event in run.events:
        if (step := run.steps.get(event.seq)) and (step.is_code or not only_code):
            parts += _step(step)
        elif only_code:
            continue
        elif (speech := run.speeches.get(event.seq)) and speech.prose:
            parts += [f"**{literal(speech.message.author)}:**\n{without_tables(speech.prose)}"]
        elif isinstance(event, ev.Notice):
            parts += [f"⚠️ {literal(event.text)}"]
    return paragraphs(*parts) or "Nothing has been done yet."


def notes(run: Run) -> str:
    lines = (f"- {code_span(id)} {literal(text)}" for id, text in run.started.notes.items())
    return paragraphs("This run had these notes:", "\n".join(lines))


def long_outputs(run: Run) -> dict[str, str]:
    """The SHA-256 of each output that the log holds only in part, by a name for its file."""
    ran = (event for event in run.events if isinstance(event, ev.ExecutionFinished))
    return {_file_name(each): each.whole_output for each in ran if each.whole_output}


def _step(step: Step) -> Iterator[str]:
    card = step.start
    if not isinstance(card, ev.ApprovalRequested):
        yield f"**{literal(step_title(step))}**"
    else:
        decision = wording.settlement(step.settled) if step.settled else "Waiting for approval"
        yield f"**{literal(cards.name(card))}** · {literal(decision)}"
        yield cards.contents(card, changes={})
        if not step.settled:
            terms = wording.card_terms(card)
            yield code_block("\n".join(f"{name}: {value}" for name, value in terms.items()))
    if step.result:
        yield from _result(step.result)


def _result(result: Result) -> Iterator[str]:
    match result:
        case ev.ExecutionFinished():
            status, texts = wording.execution_status(result), [result.stdout, result.stderr]
            yield "\n".join(map(literal, [status, *result.notes]))
            if result.whole_output:
                yield f"The whole output follows, as {code_span(_file_name(result))}."
        case ev.ToolFinished():
            texts = [result.text]
            yield "It failed:" if result.failed else "It answered:"
        case ev.CheckFinished():
            texts = [result.detail]
            yield "It passed." if result.passed else "It failed."
        case ev.ActionFinished():
            texts = [result.diff, result.summary * result.failed]
    yield from (code_block(text) for text in texts if text.strip())


def _file_name(ran: ev.ExecutionFinished) -> str:
    return f"step-{ran.step}-output.txt" if ran.step else f"output-{ran.seq}.txt"
