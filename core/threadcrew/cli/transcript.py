"""Draws a conversation in the terminal."""

import shlex

from rich.console import Console, Group, RenderableType
from rich.filesize import decimal
from rich.live import Live
from rich.markdown import Markdown
from rich.padding import Padding
from rich.panel import Panel
from rich.spinner import Spinner
from rich.syntax import Syntax
from rich.text import Text

from threadcrew import display
from threadcrew.conversation import events as ev
from threadcrew.conversation import wording
from threadcrew.display import printable
from threadcrew.effects.drafts import WAITING
from threadcrew.text import clip

_THEME = "ansi_dark"
_SHOWN_CHARACTERS = 10_000
_OUTCOME_STYLES = {"verified": "green", "completed": "green", "failed": "red", "stopped": "yellow"}


class Transcript:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._live: Live | None = None
        self._spinner = Spinner("dots", style="dim")
        self._draft = ""
        self._turn: ev.TurnFinished | None = None

    def show(self, event: ev.Event | ev.Delta) -> None:
        if isinstance(event, ev.Delta):
            self._draft = self._draft[: event.offset] + event.text
            if self._draft == WAITING and not self._live:
                self._console.print(_text(WAITING, "dim"))
            return
        self.pause()
        if isinstance(event, ev.TurnFinished):
            self._turn = event
        if isinstance(event, ev.Started):
            self._start_waiting(display.activity(event))
        elif (drawn := self._draw(event)) is not None:
            self._console.print(drawn)

    def pause(self) -> None:
        if self._live:
            self._live.stop()
        self._live, self._draft = None, ""

    def _start_waiting(self, doing: str) -> None:
        if self._console.is_terminal:
            self._spinner.text = _text(doing, "dim")
            self._live = Live(console=self._console, transient=True, get_renderable=self._so_far)
            self._live.start()

    def _so_far(self) -> RenderableType:
        """Only the draft's tail, since what scrolls off the screen cannot be redrawn."""
        lines = _text(self._draft[-4000:]).wrap(self._console, self._console.width)
        return Group(*lines[-max(self._console.height - 4, 1) :], self._spinner)

    def _draw(self, event: ev.Event) -> RenderableType | None:
        match event:
            case ev.Message(role="agent"):
                proposal = self._turn.proposal if self._turn else None
                words = display.without_code(event.text, proposal)
                body = Markdown(printable(words), code_theme=_THEME, hyperlinks=False)
                return Group("", _text(event.author, "bold cyan"), *([body] if words else []))
            case ev.Notice():
                return _text(event.text, "yellow")
            case ev.Queued():
                return _text(f"{display.activity(event)}.", "dim")
            case ev.ApprovalRequested():
                return card_panel(event)
            case ev.ApprovalSettled():
                return _text(wording.settlement(event), "dim")
            case ev.ExecutionFinished():
                return _execution(event)
            case ev.CheckFinished():
                detail = [_text(event.detail, "dim")] if event.detail else []
                return Group(_mark(event.name, passed=event.passed), *detail)
            case ev.ToolFinished():
                body_text = _text(clip(event.text, _SHOWN_CHARACTERS))
                return _panel([body_text, *_files(event.files)], event.name, failed=event.failed)
            case ev.ActionFinished():
                return _text(display.action_line(event), "dim")
            case ev.FilesWritten():
                return Group(*_files(event.files))
            case ev.InputRequested(kind="question", choices=choices):
                lines = [f"  [{n}] {choice}" for n, choice in enumerate(choices, start=1)]
                return _text("\n".join(lines)) if lines else None
            case ev.InputRequested():
                changes = [_code(event.diff, "diff")] if event.diff else []
                return Group(*changes, "", _text(event.text, "bold"))
            case ev.TeamEntered():
                return _text(f"\nTeam {event.name} takes over.", "dim")
            case ev.TeamLeft():
                return _text(f"Team {event.name} is done. {event.reason}", "dim")
            case ev.RunFinished():
                return _ending(event)
            case _:
                return None


def card_panel(card: ev.ApprovalRequested, *, whole_files: bool = False) -> RenderableType:
    parts: list[RenderableType] = []
    if display.only_checks_run(card):
        parts.append(_text(wording.ONLY_CHECKS))
    changes = {} if whole_files else display.changes_on(card)
    for file in display.files_on(card):
        parts += [""] if parts else []
        if file.path in changes:
            parts += [_text(f"Changes to {file.path}", "bold"), _code(changes[file.path], "diff")]
        else:
            parts += [_text(file.path, "bold"), _code(file.code, file.language, numbered=True)]
    parts += [_text(f"{name}: {value}", "dim") for name, value in wording.card_terms(card).items()]
    return Panel(Group(*parts), title=_text(_title(card)), title_align="left", border_style="cyan")


def _title(card: ev.ApprovalRequested) -> str:
    if card.tool_call:
        return card.title or f"Call {card.tool_call.name}"
    if card.step:
        return wording.step_name(card)
    return f"Run {shlex.join(card.proposal.command if card.proposal else ()) or 'the checks'}"


def _execution(event: ev.ExecutionFinished) -> RenderableType:
    streams = ((event.stdout, ""), (event.stderr, "red"))
    parts = [
        _text(clip(text.rstrip(), _SHOWN_CHARACTERS), style) for text, style in streams if text
    ]
    parts += _files(display.kept_files(event))
    parts += [_text(note, "yellow") for note in event.notes]
    status = wording.execution_status(event)
    if not parts or event.needs:
        return Group(*parts, _text(status, "yellow" if event.needs else "dim"))
    return _panel(parts, status, failed=bool(event.exit_code))


def _ending(event: ev.RunFinished) -> RenderableType:
    headline = _text(f"\n{event.outcome.capitalize()}. ", f"bold {_OUTCOME_STYLES[event.outcome]}")
    checks = [
        _mark(f"{check.name} (from {wording.SUPPLIERS[check.supplied_by]})", passed=check.passed)
        for check in event.receipt.checks
    ]
    figures = wording.figures_to_check(event.receipt)
    delivered = ", ".join(file.path for file in event.delivered or ())
    return Group(
        *([_text(f"\n{figures}", "yellow")] if figures else []),
        *([Padding(_code(event.diff, "diff"), (1, 0, 0, 0))] if event.diff else []),
        Text.assemble(headline, printable(event.reason)),
        *checks,
        *([_text(f"Delivered: {delivered}")] if delivered else []),
        _text(wording.spending(event.receipt), "dim"),
    )


def _panel(parts: list[Text], title: str, *, failed: bool) -> Panel:
    style = "red" if failed else "green"
    return Panel(Group(*parts), title=_text(title), title_align="left", border_style=style)


def _mark(name: str, *, passed: bool) -> Text:
    return _text(f"✓ {name}", "green") if passed else _text(f"✗ {name}", "red")


def _files(files: tuple[ev.File, ...]) -> list[Text]:
    return [_text(f"Saved {file.path} ({decimal(file.size)})", "dim") for file in files]


def _code(code: str, language: str, *, numbered: bool = False) -> Syntax:
    text = printable(code.rstrip())
    return Syntax(text, language or "text", theme=_THEME, word_wrap=True, line_numbers=numbered)


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)
