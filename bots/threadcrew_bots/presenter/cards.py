"""The posts at which a run waits for a person: approvals and requests."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence

from threadcrew.agent.replies.fences import split_fences
from threadcrew.conversation import events as ev
from threadcrew.conversation import wording
from threadcrew.display import changes_on, files_on, printable
from threadcrew_bots.actions import Action, Verb
from threadcrew_bots.outgoing import MAX_BUTTONS, MAX_LABEL_CHARACTERS, Button, Post
from threadcrew_bots.presenter.layout import Layout, as_upload, names
from threadcrew_bots.presenter.markdown import (
    code_block,
    code_span,
    gist,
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
_ALL_STEPS = "“Approve all steps” also lets the rest of this run's code run unseen, in this sandbox"
_MAX_PURPOSE_CHARACTERS = 300
_MAX_SPAN_CHARACTERS = 80


def approval(
    layout: Layout, card: ev.ApprovalRequested, settled: ev.ApprovalSettled | None, said: str
) -> Iterator[Post]:
    """`said` is what the agent wrote in asking for it."""
    key, files, changes = str(card.seq), _files(card), changes_on(card)
    heading, terms = _heading(card, said), _terms(card)
    text, is_seen = paragraphs(heading, contents(card, changes), terms), True
    # Some platforms end a block at any three backticks, and would show the rest as prose.
    has_a_fence = any("```" in changes.get(file.path, file.code) for file in files)
    if has_a_fence or len(split(text, layout.platform.fits, 2)) > 1:
        diffs = [
            ev.CodeFile(path=f"{path}.diff", language="diff", code=hunks)
            for path, hunks in changes.items()
        ]
        posts, is_seen = _code_apart(layout, key, [*files, *diffs])
        yield from posts
        where = f"The whole code is above, in {names([file.path for file in files])}."
        text = paragraphs(heading, where if is_seen else _UNSEEN, terms)
    if settled:
        footer, buttons = f"{_MARKS[settled.decision]} {wording.settlement(settled)}", []
    else:
        footer = _waiting(card, is_seen=is_seen)
        buttons = list(_approval_buttons(layout, card, is_seen=is_seen))
    post = Post(key=key, text=text, footer=footer, buttons=tuple(buttons))
    yield from layout.text(post, max_parts=None)


def request(
    layout: Layout,
    asked: ev.InputRequested,
    given: ev.InputGiven | None,
    said: ev.Message | None,
    changes: str,
) -> Iterator[Post]:
    """`said` is the agent's message that holds the question, if one does."""
    text = said.text if said else paragraphs(changes, f"**{literal(asked.text)}**")
    is_cut = any(len(choice) > MAX_LABEL_CHARACTERS for choice in asked.choices)
    choices = "\n".join(f"- {literal(choice)}" for choice in asked.choices if is_cut)
    if given:
        footer, buttons = _answered(asked, given), []
    else:
        footer = "You can also reply here." if asked.kind in ("question", "feedback") else ""
        buttons = [*list(_request_buttons(layout, asked))[: MAX_BUTTONS - 1], layout.stop]
    author = said.author if said else None
    post = Post(key=str(asked.seq), text=text, author=author, footer=footer, buttons=tuple(buttons))
    return layout.text(post, under=choices)


def name(card: ev.ApprovalRequested) -> str:
    if card.tool_call:
        return card.title or f"Call {card.tool_call.name}"
    if card.step:
        return wording.step_name(card)
    command = card.proposal.command if card.proposal else ()
    return f"Run {shlex.join(command) or 'the checks'}"


def contents(card: ev.ApprovalRequested, changes: Mapping[str, str]) -> str:
    """Its code or arguments as they were written, with `changes` in place of those files."""
    if card.tool_call and not card.terms:
        return paragraphs(*map(_argument, _files(card)))
    listings = [_listing(file, changes.get(file.path)) for file in _files(card)]
    if card.step:  # Its own code has no name that anyone chose.
        listings[0] = listings[0].partition("\n")[2]
    return paragraphs(*listings)


def says_it_all(card: ev.ApprovalRequested) -> bool:
    """It is for no step of the work, so the progress would only repeat it."""
    call = card.tool_call if card.terms else None
    return call is not None and call.name in ("schedule", "hand_over", "remember")


def holds_whole(said: str) -> bool:
    return not split_fences(said)[0] and len(said) <= _MAX_PURPOSE_CHARACTERS


def _files(card: ev.ApprovalRequested) -> Sequence[ev.CodeFile]:
    """For a tool call, one for each argument."""
    if not card.tool_call or card.terms:
        return [
            file.model_copy(update={"code": _spelled_out(file.code)})
            if file.language == "sql"
            else file
            for file in files_on(card)
        ]
    arguments = json.loads(card.tool_call.arguments).items()
    files = [_as_file(name, value) for name, value in arguments]
    return sorted(files, key=lambda file: file.language == "json")


def _as_file(name: str, value: object) -> ev.CodeFile:
    """Text that JSON would escape, and any query, is given as it was written."""
    as_json = json.dumps(value, ensure_ascii=False, indent=2)
    if isinstance(value, str) and value.strip() and (name == "sql" or as_json != f'"{value}"'):
        language, suffix = ("sql", "sql") if name == "sql" else ("", "txt")
        return ev.CodeFile(path=f"{name}.{suffix}", language=language, code=_spelled_out(value))
    return ev.CodeFile(path=f"{name}.json", language="json", code=_spelled_out(as_json))


def _spelled_out(text: str) -> str:
    """Odd spaces and joiners too, since a tool may tell apart what a reader cannot."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def _argument(file: ev.CodeFile) -> str:
    label = f"**{literal(file.path.rpartition('.')[0])}:**"
    if file.language == "json" and one_line(file.code, _MAX_SPAN_CHARACTERS) == file.code:
        return f"{label} {code_span(file.code)}"
    return f"{label}\n{code_block(file.code, file.language)}"


def _listing(file: ev.CodeFile, hunks: str | None = None) -> str:
    if hunks:
        return f"Changes to {code_span(file.path)}\n{code_block(hunks, 'diff')}"
    return f"{code_span(file.path)}\n{code_block(file.code, file.language)}"


def _heading(card: ev.ApprovalRequested, said: str) -> str:
    """What it is for, and then who wants what."""
    title = wording.step_name(card) if card.step else card.title
    lines = [title and f"**{literal(title)}**", literal(gist(said, _MAX_PURPOSE_CHARACTERS))]
    return paragraphs("\n".join(filter(None, lines)), "" if card.terms else _wish(card))


def _wish(card: ev.ApprovalRequested) -> str:
    author, verb = literal(card.author), "edited this, to run" if card.replaces else "wants to run"
    if card.tool_call:
        return f"{author} wants to call {code_span(card.tool_call.name)}, outside the sandbox."
    if card.proposal and card.proposal.command:
        return f"{author} {verb} {code_span(shlex.join(card.proposal.command))}"
    return f"{author} {verb} the checks. {wording.ONLY_CHECKS}"


def _terms(card: ev.ApprovalRequested) -> str:
    facts = {label: literal(text) for label, text in card.terms.items()} or {
        "Files it can touch": names(wording.input_names(card)),
        "Checks": ", ".join(map(code_span, card.checks)),
        "Sandbox": literal(wording.sandbox_terms(card.sandbox)) if card.sandbox else "",
    }
    return "\n".join(f"**{label}:** {value}" for label, value in facts.items() if value)


def _waiting(card: ev.ApprovalRequested, *, is_seen: bool) -> str:
    covers = _ALL_STEPS if is_seen and card.offers_rest_of_run and not card.terms else ""
    expiry = f"Expires {card.expires_at:%Y-%m-%d %H:%M} UTC" if card.expires_at else ""
    parts = ["Waiting for approval", covers, f"Digest {card.digest[:12]}", expiry]
    return " · ".join(filter(None, parts))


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

    if is_seen and card.offers_rest_of_run:
        yield Button(label="Approve all steps", value=value("rest"), style="primary")
        yield Button(label="Approve", value=value("approve"))
    elif is_seen:
        yield Button(label="Approve", value=value("approve"), style="primary")
    if is_seen and card.proposal and card.proposal.files:
        yield Button(label="Edit", value=value("edit"))
    yield Button(label="Deny", value=value("deny"), style="danger")
    yield Button(label="Ask for changes", value=value("revise"))
    if _is_abridged(card):
        yield layout.show_work


def _is_abridged(card: ev.ApprovalRequested) -> bool:
    """Show work has each file whole, every name, and the terms as they were written."""
    paths, terms = wording.input_names(card), [*card.checks, *card.terms.values()]
    lacks_a_name = names(paths) != ", ".join(map(code_span, paths))
    return lacks_a_name or bool(changes_on(card)) or any(one_line(it) != it for it in terms)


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
