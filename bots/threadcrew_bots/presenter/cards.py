"""The posts at which a run waits for a person: approvals and requests."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from threadcrew.conversation import events as ev
from threadcrew.conversation import wording
from threadcrew.display import changes_on, files_on, only_checks_run, printable
from threadcrew_bots.actions import Action, Verb
from threadcrew_bots.outgoing import MAX_BUTTONS, MAX_LABEL_CHARACTERS, Button, Post
from threadcrew_bots.presenter.layout import Layout, as_upload, names
from threadcrew_bots.presenter.markdown import (
    code_block,
    code_span,
    literal,
    one_line,
    paragraphs,
    split,
)

_MARKS = {"approve": "✅", "deny": "🚫", "superseded": "✏️", "expired": "⌛", "cancelled": "⏹️"}
_LABELS = {
    "accept": "Accept",
    "changes": "Ask for changes",
    "reject": "Reject",
    "continue": "Continue",
    "retry": "Try again",
    "skip": "Skip it",
    "stop": "Leave it",
}
_OPEN_CHOICES = ("speaker", "question")
"""Their choices are names or a model's words, and none is the usual one."""
_UNSEEN = "Not all of the code could be posted, so it cannot be approved here."


def approval(
    layout: Layout, card: ev.ApprovalRequested, settled: ev.ApprovalSettled | None
) -> Iterator[Post]:
    key, files = str(card.seq), files_on(card)
    heading, terms = _heading(card), _terms(card)
    changes = changes_on(card)
    whole = paragraphs(heading, *(_listing(file, changes) for file in files), terms)
    # Some platforms end a block at any three backticks, and would show the rest as prose.
    has_a_fence = "```" in card.diff or any("```" in file.code for file in files)
    if not has_a_fence and len(split(whole, layout.platform.fits, 2)) == 1:
        posts, is_seen = _code_apart(layout, key, [file for file in files if file.path in changes])
        yield from posts
        text = whole if is_seen else paragraphs(whole, _UNSEEN)
    else:
        diffs = [
            ev.CodeFile(path=f"{path}.diff", language="diff", code=hunks)
            for path, hunks in changes.items()
        ]
        posts, is_seen = _code_apart(layout, key, [*files, *diffs])
        yield from posts
        where = f"The whole code is above, in {names([file.path for file in files])}."
        text = paragraphs(heading, where if is_seen else _UNSEEN, terms)
    if settled:
        footer = f"{_MARKS[settled.decision]} {wording.settlement(settled)}"
        yield from layout.text(Post(key=key, text=text, footer=footer), max_parts=None)
        return
    expiry = f" · Expires {card.expires_at:%Y-%m-%d %H:%M} UTC" if card.expires_at else ""
    footer = f"Waiting for approval · Digest {card.digest[:12]}{expiry}"
    buttons = tuple(_approval_buttons(layout, card, is_seen=is_seen))
    yield from layout.text(Post(key=key, text=text, footer=footer, buttons=buttons), max_parts=None)


def request(
    layout: Layout, asked: ev.InputRequested, given: ev.InputGiven | None, *, is_said: bool
) -> Iterator[Post]:
    """`is_said`: the question stands in the agent's message just above."""
    text = "**The team has a question.**" if is_said else f"**{literal(asked.text)}**"
    if any(len(choice) > MAX_LABEL_CHARACTERS for choice in asked.choices):
        text = paragraphs(text, "\n".join(f"- {literal(choice)}" for choice in asked.choices))
    post = Post(key=str(asked.seq), text=text)
    if given:
        return layout.text(post.model_copy(update={"footer": _answered(asked, given)}))
    buttons = (*list(_request_buttons(layout, asked))[: MAX_BUTTONS - 1], layout.stop)
    footer = "You can also reply here." if asked.kind in ("question", "feedback") else ""
    return layout.text(post.model_copy(update={"footer": footer, "buttons": buttons}))


def _heading(card: ev.ApprovalRequested) -> str:
    author = literal(card.author)
    if card.terms:
        return f"**{literal(card.title)}**"
    if card.tool_call:
        return f"**{author} wants to call** {code_span(card.tool_call.name)}"
    verb = "edited this, to run" if card.replaces else "wants to run"
    if only_checks_run(card):
        return f"**{author} {verb} the checks.** {wording.ONLY_CHECKS}"
    command = code_span(shlex.join(card.proposal.command if card.proposal else ()))
    step = f"**{literal(wording.step_name(card))}**\n" if card.step else ""
    return f"{step}**{author} {verb}** {command}"


def _listing(file: ev.CodeFile, changes: Mapping[str, str] | None = None) -> str:
    if hunks := (changes or {}).get(file.path):
        return (
            f"Changes to {code_span(file.path)}, which is whole above\n{code_block(hunks, 'diff')}"
        )
    return f"{code_span(file.path)}\n{code_block(file.code, file.language)}"


def _terms(card: ev.ApprovalRequested) -> str:
    facts = {
        "Files": names([file.path for file in card.inputs]),
        "Checks": ", ".join(map(code_span, card.checks)),
        "Sandbox": card.sandbox and literal(wording.sandbox_terms(card.sandbox)),
    }
    if card.terms:
        facts = {label: literal(text) for label, text in card.terms.items()}
    return "\n".join(f"**{name}:** {value}" for name, value in facts.items() if value)


def _code_apart(layout: Layout, key: str, files: Sequence[ev.CodeFile]) -> tuple[list[Post], bool]:
    """Attached, or else spelled out. And whether all of it is there to be read."""
    uploads = [as_upload(file.path, printable(file.code)) for file in files if file.code]
    posts = list(layout.uploads(f"{key}.code", uploads))
    if sum(len(post.uploads) for post in posts if post.key not in layout.refused) == len(uploads):
        return posts, True
    listing = Post(key=f"{key}.listing", text=paragraphs(*map(_listing, files)))
    spelled = list(layout.text(listing, max_parts=None))
    return posts + spelled, not any(post.key in layout.refused for post in spelled)


def _approval_buttons(
    layout: Layout, card: ev.ApprovalRequested, *, is_seen: bool
) -> Iterator[Button]:
    def value(verb: Verb) -> str:
        return str(Action(verb, layout.conversation, card.approval_id))

    if is_seen:
        yield Button(label="Approve", value=value("approve"), style="primary")
    if is_seen and card.proposal and card.proposal.files:
        yield Button(label="Edit", value=value("edit"))
    yield Button(label="Deny", value=value("deny"), style="danger")
    yield Button(label="Ask for changes", value=value("revise"))
    if is_seen and card.offers_rest_of_run:
        yield Button(label="Approve all steps", value=value("rest"))


def _request_buttons(layout: Layout, asked: ev.InputRequested) -> Iterator[Button]:
    if asked.kind == "question":
        value = str(Action("write", layout.conversation, asked.request_id))
        label = "Write an answer" if asked.choices else "Answer"
        yield Button(label=label, value=value, style="primary")
    for number, choice in enumerate(asked.choices):
        verb: Verb = "write" if (asked.kind, choice) == ("sign_off", "changes") else "choose"
        yield Button(
            label=_label(asked, choice),
            value=str(Action(verb, layout.conversation, asked.request_id, number)),
            style="primary" if number == 0 and asked.kind not in _OPEN_CHOICES else "plain",
        )


def _label(asked: ev.InputRequested, choice: str) -> str:
    label = printable(choice) if asked.kind in _OPEN_CHOICES else _LABELS.get(choice, choice)
    return one_line(label, MAX_LABEL_CHARACTERS)


def _answered(asked: ev.InputRequested, given: ev.InputGiven) -> str:
    if given.choice:
        return f"{given.by} chose: {_label(asked, given.choice)}"
    return f"Closed by {given.by}" if given.person_id else "No longer waiting"
