"""The terminal: its two streams, text made safe for it, progress bars and typed lines."""

import asyncio
import io
import os
import select
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from threadcrew.display import printable
from threadcrew.progress import Progress

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(text: str) -> None:
    out.print(printable(text), soft_wrap=True)


def tolerate_narrow_encodings() -> None:
    """Under an ASCII locale, other characters are spelled out rather than crashing the command."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


async def read_line(prompt: str) -> str | None:
    """A typed line, or None at the end of input. Cancelling it leaves nothing reading."""
    err.print(prompt, style="bold", end="")
    line = b""
    while not line.endswith(b"\n"):
        if not select.select([sys.stdin], [], [], 0)[0]:
            await asyncio.sleep(0.05)
        elif byte := os.read(sys.stdin.fileno(), 1):
            line += byte
        else:
            break
    return line.decode(errors="replace").strip() if line else None


class TerminalProgress(Progress):
    def note(self, text: str) -> None:
        err.print(printable(text), style="dim")

    def warn(self, text: str) -> None:
        err.print(printable(text), style="yellow")

    @contextmanager
    def task(self, title: str, total_bytes: int | None = None) -> Iterator[Callable[[int], None]]:
        self.note(title)
        columns: tuple[bars.ProgressColumn, ...] = (bars.SpinnerColumn(), bars.TimeElapsedColumn())
        if total_bytes:
            columns = (bars.BarColumn(), bars.DownloadColumn(), bars.TimeRemainingColumn())
        with bars.Progress(
            *columns, console=err, transient=not total_bytes, disable=not err.is_terminal
        ) as display:
            bar = display.add_task(title, total=total_bytes)
            yield lambda done: display.update(bar, completed=done)
