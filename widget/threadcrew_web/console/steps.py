"""A run's events as the steps of a timeline. The page and both exports show the same steps."""

import shlex
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Literal, assert_never

from threadcrew.conversation import events as ev
from threadcrew.conversation import wording
from threadcrew.display import action_line, changes_on, kept_files, only_checks_run
from threadcrew.models.interface import PromptMessage, ToolCall
from threadcrew.text import counted
from threadcrew.values import Value

Kind = Literal[
    "task", "agent", "selector", "audit", "code", "check", "tool", "review", "output", "note"
]

_DOING: dict[ev.Purpose, str] = {
    "speak": "takes a turn",
    "explain": "explains the result",
    "select": "picks a speaker",
    "summarise": "summarises the history",
    "judge": "judges the draft",
    "replay": "goes on with no model",
}
_DECIDED: dict[ev.Decision, str] = {
    "approve": "Approved",
    "deny": "Denied",
    "expired": "Expired",
    "cancelled": "Cancelled",
    "superseded": "Replaced by an edit",
}
_FINISHES = ev.TurnFinished | ev.ExecutionFinished | ev.CheckFinished | ev.ToolFinished


class Block(Value):
    label: str
    text: str
    language: str | None = None


class Step(Value):
    seq: int
    at: datetime
    kind: Kind
    title: str
    note: str = ""
    tone: Literal["plain", "good", "bad"] = "plain"
    facts: dict[str, str] = {}
    blocks: tuple[Block, ...] = ()
    has_prompt: bool = False
    tokens: int = 0
    cached_tokens: int = 0
    unpriced_tokens: int = 0
    usd: float | None = None
    seconds: float = 0


def steps_of(events: Iterable[ev.Event]) -> list[Step]:
    """A step's start and its result make one. A start alone is under way, or was cut off."""
    steps: list[Step] = []
    open_step: int | None = None
    for event in events:
        if (step := _step(event)) is None:
            continue
        if isinstance(event, _FINISHES) and open_step is not None:
            begun = steps[open_step]
            kept = {"seq": begun.seq, "at": begun.at, "has_prompt": begun.has_prompt}
            why = {"note": step.note or begun.facts.get("Why this speaker", "")}
            facts = {"facts": begun.facts | step.facts}
            steps[open_step], open_step = step.model_copy(update=kept | why | facts), None
            continue
        if isinstance(event, ev.Started):
            open_step = len(steps)
        steps.append(step)
    return steps


def prompts_in(events: Iterable[ev.Event]) -> Iterator[tuple[int, tuple[PromptMessage, ...]]]:
    """Each prompt as it was sent, by the `seq` of its step. It needs the log from its start."""
    last: dict[tuple[str, str], tuple[PromptMessage, ...]] = {}
    for event in events:
        if isinstance(event, ev.TurnStarted):
            key = (event.agent, event.purpose)
            last[key] = last.get(key, ())[: event.prompt.kept] + event.prompt.added
            yield event.seq, last[key]


def prompt_blocks(prompt: Iterable[PromptMessage]) -> list[Block]:
    blocks = []
    for message in prompt:
        images = f", with {counted(len(message.images), 'image')}" if message.images else ""
        blocks += _texts({f"Prompt: {message.role}{images}": message.content})
        blocks += _calls(message.tool_calls, "Prompt: call to")
    return blocks


def _step(event: ev.Event) -> Step | None:
    def step(kind: Kind, title: str, note: str = "", **rest: Any) -> Step:
        facts = {name: str(value) for name, value in rest.pop("facts", {}).items() if value}
        rest |= {"seconds": getattr(event, "seconds", 0), "facts": facts}
        note = " ".join(note[:300].split())
        return Step(seq=event.seq, at=event.at, kind=kind, title=title, note=note, **rest)

    match event:
        case ev.RunStarted(team=team, requester=person):
            facts = {
                "Asked by": f"{person.name} ({person.id})",
                "Where": person.channel or person.site,
                "Recipe": event.recipe and event.recipe.name,
                "Schedule": event.schedule,
                "Handed over by": event.handed_by,
                "Skills": ", ".join(event.skills),
            }
            definition = team.model_dump_json(indent=2, exclude_defaults=True)
            blocks = _texts({"The team, as this run had it": definition}, "json")
            notes = "\n".join(f"{id}: {text}" for id, text in event.notes.items())
            blocks = _texts({"The notes, as this run had them": notes}) + blocks
            return step("task", f"Team {team.name} starts", facts=facts, blocks=blocks)
        case ev.Message(role="user"):
            facts = {"Person": event.person_id, "To": event.to, "Files": _paths(event.files)}
            blocks = _texts({"Message": event.text, "Quoted": event.quoted})
            return step("review", f"{event.author} writes", event.text, facts=facts, blocks=blocks)
        case ev.Message():
            return None  # It repeats the reply of the turn before it.
        case ev.FilesInspected():
            blocks = _texts({file.path: file.preview or "" for file in event.files})
            blocks += _texts({f"{it.home}/": it.overview for it in event.projects})
            return step("note", "Files are described", _paths(event.files), blocks=blocks)
        case ev.Notice():
            blocks = _texts({"Notice": event.text, "Advice to the agents": event.advice})
            return step("note", "Notice", event.text, blocks=blocks)
        case ev.Queued():
            return step("note", "Queued", f"Every place for a {event.waiting_for} is taken.")
        case ev.TurnStarted():
            title, facts = f"{event.agent} {_DOING[event.purpose]}", {"Why this speaker": event.why}
            return step("agent", title, "No reply.", facts=facts, has_prompt=True)
        case ev.TurnFinished(usage=usage):
            split = f"{usage.prompt_tokens:,} in, {usage.completion_tokens:,} out"
            facts = {"Model": event.model, "Tokens": split if usage.tokens else ""}
            texts = {"Reasoning": event.reasoning, "Reply": event.reply, "Error": event.error or ""}
            trouble = event.setback and f"Unusable: {event.setback.replace('_', ' ')}"
            return step(
                "agent",
                f"{event.agent} {_DOING[event.purpose]}",
                event.error or trouble or _gist(event),
                tone="bad" if event.error or trouble else "plain",
                facts=facts,
                blocks=[*_texts(texts), *_calls(event.tool_calls, "Call to")],
                tokens=usage.tokens,
                cached_tokens=usage.cached_tokens,
                unpriced_tokens=usage.unpriced_tokens,
                usd=usage.usd,
            )
        case ev.HistorySummarised():
            return step("note", "The history is shortened", blocks=_texts({"Summary": event.text}))
        case ev.SpeakerChosen():
            return step("selector", f"{event.name} is chosen", event.why, facts={"Why": event.why})
        case ev.ApprovalRequested(proposal=proposal, tool_call=call):
            facts = {
                "Digest": event.digest,
                "Inputs": ", ".join(wording.input_names(event)),
                "Checks": "\n".join(event.checks),
                "Network": ", ".join(event.hosts),
                "Edited": ", ".join(event.edited),
                **event.terms,
            }
            files = proposal.files if proposal else event.listings
            blocks = [Block(label=f.path, text=f.code, language=f.language) for f in files]
            changes = {f"Changes to {path}": it for path, it in changes_on(event).items()}
            blocks += _texts(changes, "diff")
            blocks += _calls([call] if call and not event.terms else [], "Call to")
            what = shlex.join(proposal.command) if proposal else ""
            what = event.title or call.name if call else what
            title = wording.step_name(event) if event.step else f"{event.author} asks to run"
            note = "the checks" if only_checks_run(event) else what
            return step("audit", title, note, facts=facts, blocks=blocks)
        case ev.ApprovalSettled():
            tone = {"approve": "good", "deny": "bad"}.get(event.decision, "plain")
            facts = {"Person": event.person_id, "Reason": event.reason}
            note = f"by {event.by}{', for the rest of the run' if event.rest_of_run else ''}"
            return step("audit", _DECIDED[event.decision], note, tone=tone, facts=facts)
        case ev.ExecutionStarted():
            facts = {"Digest": event.digest, "Network": ", ".join(event.hosts)}
            return step("code", "The code runs", "No result.", facts=facts)
        case ev.ExecutionFinished():
            facts = {
                "Limit reached": event.limit,
                "Needs": event.needs,
                "Files": _paths(kept_files(event)),
                "Deleted": ", ".join(event.deleted),
                "Notes": "\n".join(event.notes),
            }
            return step(
                "code",
                f"{f'Step {event.step}' if event.step else 'The code'} exits {event.exit_code}",
                "".join((event.stderr or event.stdout).strip().splitlines()[-1:]),
                tone="bad" if event.exit_code else "good",
                facts=facts,
                blocks=_texts({"Output": event.stdout, "Errors": event.stderr}),
            )
        case ev.FilesWritten():
            return step("output", f"{event.author} saves files", _paths(event.files))
        case ev.CheckStarted():
            return step("check", "A check runs", event.name)
        case ev.CheckFinished():
            return step(
                "check",
                f"A check {'passes' if event.passed else 'fails'}",
                event.name,
                tone="good" if event.passed else "bad",
                facts={"Supplied by": event.supplied_by},
                blocks=_texts({"Detail": event.detail}),
            )
        case ev.ToolStarted():
            return step("tool", f"{event.name} is called", "No result.")
        case ev.ToolFinished():
            return step(
                "tool",
                f"{event.name} {'fails' if event.failed else 'answers'}",
                event.text,
                tone="bad" if event.failed else "good",
                facts={"Files": _paths(event.files)},
                blocks=_texts({"Result": event.text}),
            )
        case ev.ActionFinished():
            return step(
                "tool",
                action_line(event),
                tone="bad" if event.failed else "plain",
                facts={"Agent": event.author, "Problem": event.failed and event.summary},
                blocks=_texts({"Result": event.text}) + _texts({"Changes": event.diff}, "diff"),
            )
        case ev.InputRequested():
            facts = {"Question": event.text, "Choices": ", ".join(event.choices)}
            return step("review", "A person is asked", event.text, facts=facts)
        case ev.InputGiven():
            facts = {"Person": event.person_id}
            return step("review", f"{event.by} answers", event.choice or "", facts=facts)
        case ev.PredicatesTested():
            return step("check", "Predicates are tested", f"Met: {', '.join(event.met) or 'none'}")
        case ev.TeamEntered():
            return step("selector", f"Team {event.name} takes over")
        case ev.TeamLeft():
            return step("selector", f"Team {event.name} hands back", event.reason)
        case ev.RunFinished():
            return step(
                "output",
                event.outcome.capitalize(),
                event.reason,
                tone={"failed": "bad", "stopped": "plain"}.get(event.outcome, "good"),
                facts={
                    "Reason": event.reason,
                    "Files": _paths(event.files),
                    "Delivered": _paths(event.delivered or ()),
                    "Figures that no output shows": "; ".join(event.receipt.unsupported_figures),
                },
                blocks=_texts({"Answer": event.answer}) + _texts({"Changes": event.diff}, "diff"),
            )
        case ev.RunRated():
            return step(
                "review",
                f"{event.by} rated it {event.rating}",
                event.comment,
                tone=event.rating,
                facts={"By": f"{event.by} ({event.person_id})"},
                blocks=_texts({"Comment": event.comment}),
            )
        case ev.HandoffRequested():
            return step("review", f"{event.agent or event.visitor} calls staff", event.reason)
        case ev.HandoffMissed():
            return step("review", "Outside the hours" if event.opens_at else "Nobody came in time")
        case ev.HandoffTaken():
            return step("review", f"{event.by} takes it", facts={"Person": event.person_id})
        case ev.HandoffMessage():
            facts = {"Person": event.person_id, "Files": _paths(event.files)}
            reader = "the visitor" if event.role == "staff" else "staff"
            title, blocks = f"{event.author} writes to {reader}", _texts({"Text": event.text})
            return step("review", title, event.text, facts=facts, blocks=blocks)
        case ev.HandoffAddress():
            return step("review", "The visitor leaves an address")
        case ev.HandoffEnded():
            title = f"{event.how.replace('_', ' ').capitalize()} by {event.by}"
            return step("review", title, facts={"Person": event.person_id})
        case _:
            assert_never(event)


def _gist(turn: ev.TurnFinished) -> str:
    if turn.untraced:
        return f"Sent back, since no output shows {'; '.join(turn.untraced)}"
    return turn.reply if turn.submits else ", ".join(call.name for call in turn.tool_calls)


def _texts(texts: dict[str, str], language: str | None = None) -> list[Block]:
    return [Block(label=name, text=text, language=language) for name, text in texts.items() if text]


def _calls(calls: Iterable[ToolCall], label: str) -> list[Block]:
    return [Block(label=f"{label} {c.name}", text=c.arguments, language="json") for c in calls]


def _paths(files: Iterable[ev.File]) -> str:
    return ", ".join(file.path for file in files)
