"""There is no screen, so a figure that the code shows, or just leaves open, becomes a PNG."""

import atexit
import io
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from threadcrew_display import MAX_FIGURES, WORKSPACE, unused_path

Figure = Any  # Matplotlib is installed in the sandbox, not where this file is type-checked.


class Saved(NamedTuple):
    """Noted on a figure, so that the same picture does not come back twice."""

    marks: list[object]
    our_file: Path | None


class Figures:
    def __init__(self, pyplot: Any) -> None:
        self._pyplot = pyplot
        self._savefig = pyplot.Figure.savefig
        self._count = 0
        self.last_shown: Figure | None = None

    def show(self, *, block: bool | None = None) -> None:
        self.keep_all()
        if block is not False and self._pyplot.get_fignums():
            # As when the windows are closed, what is plotted next goes into a new figure.
            self.last_shown = self._pyplot.gcf()
            self._pyplot.close("all")

    def keep_all(self) -> None:
        for number in self._pyplot.get_fignums():
            self.keep(self._pyplot._pylab_helpers.Gcf.figs[number].canvas.figure)

    def keep(self, figure: Figure) -> None:
        if _is_blank(figure) or _saved(figure):
            return
        self._count += 1
        if self._count <= MAX_FIGURES:
            path = unused_path(".png")
            self._savefig(figure, path, bbox_inches="tight")
            figure.threadcrew_saved = Saved(_marks(figure), path)
        elif self._count == MAX_FIGURES + 1:
            print(f"Only the first {MAX_FIGURES} figures were kept.", file=sys.stderr)


def keep_figures(pyplot: Any) -> None:
    figures = Figures(pyplot)
    real_savefig = pyplot.Figure.savefig

    def savefig(figure: Figure, fname: object, **options: object) -> None:
        # `plt.show()` and then `plt.savefig()` means the figure just shown, not a blank one.
        if _is_blank(figure) and figures.last_shown:
            figure = figures.last_shown
        try:
            real_savefig(figure, fname, **options)
        except Exception as error:
            # The traceback is to lead from the code straight into Matplotlib.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        _note_saved_by_the_code(figure, fname)

    def keep_what_is_left_open() -> None:
        if not hasattr(sys, "last_value") and "_pytest" not in sys.modules:
            figures.keep_all()

    pyplot.show = lambda block=None: figures.show(block=block)
    pyplot.Figure.show = lambda figure, warn=True: figures.keep(figure)
    pyplot.Figure.savefig = savefig
    atexit.register(keep_what_is_left_open)


def _note_saved_by_the_code(figure: Figure, target: object) -> None:
    path = Path(target).resolve() if isinstance(target, str | os.PathLike) else None
    if isinstance(target, io.BytesIO) or (path and not path.is_relative_to(WORKSPACE)):
        return  # Nobody will get to see that.
    if (saved := _saved(figure)) and saved.our_file and saved.our_file != path:
        saved.our_file.unlink(missing_ok=True)
    figure.threadcrew_saved = Saved(_marks(figure), None)


def _saved(figure: Figure) -> Saved | None:
    saved: Saved | None = getattr(figure, "threadcrew_saved", None)
    return saved if saved and saved.marks == _marks(figure) else None


def _marks(figure: Figure) -> list[object]:
    """What is plotted. A new title or layout does not make it another picture."""
    return [
        mark
        for axes in figure.axes
        for mark in (*axes.lines, *axes.collections, *axes.patches, *axes.images, *axes.tables)
    ]


def _is_blank(figure: Figure) -> bool:
    texts = figure.texts or any(axes.texts for axes in figure.axes)
    return not (_marks(figure) or texts or figure.images)
