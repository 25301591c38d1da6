"""There is no screen and no terminal, so what a library would show there is printed or saved."""

import itertools
import os
import sys
from pathlib import Path
from typing import Any

WORKSPACE = Path("/workspace")
MAX_FIGURES = 20

_shown = itertools.count(1)


def unused_path(suffix: str) -> Path:
    names = (WORKSPACE / f"figure-{number}{suffix}" for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def set_up_pandas(pandas: Any) -> None:
    # With pyarrow's strings, `\w` would match only ASCII, and a step would be slower to start.
    pandas.options.mode.string_storage = "python"
    display = pandas.options.display  # A model that is shown `...` answers from the rest.
    display.max_columns, display.width, display.max_colwidth = 500, 200, 200
    display.max_rows, display.max_info_columns, display.max_seq_items = 200, 500, 500


def keep_shown_images(image_module: Any) -> None:
    def show(image: Any, title: str | None = None) -> None:
        if _has_room():
            fits_png = image.mode in ("1", "L", "LA", "P", "RGB", "RGBA")
            (image if fits_png else image.convert("RGB")).save(unused_path(".png"))

    image_module.Image.show = show


def keep_shown_pages(renderers: Any) -> None:
    """With plotly.js inside, so that the page opens offline."""

    def show(figure: Any, *_: object, **__: object) -> None:
        if _has_room():
            sys.modules["plotly.io"].write_html(figure, unused_path(".html"), include_plotlyjs=True)

    renderers.show = show


def _has_room() -> bool:
    count = next(_shown)
    if count == MAX_FIGURES + 1:
        print(f"Only the first {MAX_FIGURES} figures were kept.", file=sys.stderr)
    return count <= MAX_FIGURES
