"""Has Matplotlib draw a label as it was typed: in any script, and with prices left as prices."""

import logging
import re
import sys
from contextvars import ContextVar
from functools import cache
from typing import Any

from threadcrew_fonts import fallbacks

# Up to Armenian, and in punctuation and the minus sign, Matplotlib's own fonts will do.
_NEEDS_MORE_FONTS = re.compile("[^\x00-\u058f\u2010-\u2027\u2212]")
_DOLLARS = re.compile(
    r"""(?ax)
      \\\$                                        # Already escaped.
    | \$ (?= _ | [^$]*? (?: \\[a-zA-Z,] | [\^{] ) ) [^$]++ \$ (?!\d)   # Holds TeX.
    | (?<![\w$]) \$ [\w(|+-] [^$]*+ (?<![\s(/-]) \$ (?![\w$^\\])       # Set off, as in $x = 2$.
    | (?P<currency> \$ )
    """
)

_being_drawn = ContextVar("being_drawn", default="")


def with_currency_escaped(text: str) -> str:
    return _DOLLARS.sub(lambda match: r"\$" if match["currency"] else match[0], text)


def draw_as_typed(text_module: Any) -> None:
    matplotlib = sys.modules["matplotlib"]
    fonts = matplotlib.font_manager
    preprocess = getattr(text_module.Text, "_preprocess_math", None)
    find = getattr(fonts.FontManager, "_find_fonts_by_props", None)
    if not (preprocess and find):  # An operator's image may have any version.
        return

    def preprocess_math(label: Any, text: str) -> Any:
        """Each measuring and drawing of a text begins here."""
        _being_drawn.set(text)
        if "$" in text and label.get_parse_math() and not label.get_usetex():
            text = with_currency_escaped(text)
        return preprocess(label, text)

    def find_fonts(manager: Any, *arguments: Any, **options: Any) -> Any:
        found, text = find(manager, *arguments, **options), _being_drawn.get()
        # Opening two dozen fonts takes time, which a chart in English is spared.
        if not (_NEEDS_MORE_FONTS.search(text) and hasattr(fonts, "FontPath")):
            return found
        more = (fonts.FontPath(str(path), face) for path, face in fallbacks(text))
        return [*found, *more, manager.findfont("DejaVu Sans")]

    text_module.Text._preprocess_math = preprocess_math
    fonts.FontManager._find_fonts_by_props = find_fonts
    helpers: Any = sys.modules.get("matplotlib._text_helpers")
    if helpers:
        helpers.warn_on_missing_glyph = lambda *_: _say_that_glyphs_are_missing()
    logging.getLogger(fonts.__name__).addFilter(_is_first_of_its_kind)


@cache
def _say_that_glyphs_are_missing() -> None:
    print("No font here has some of the chart's characters: they show as boxes.", file=sys.stderr)


_warned: set[str] = set()


def _is_first_of_its_kind(record: logging.LogRecord) -> bool:
    """A font that is not there is reported for every label."""
    is_first = record.levelno < logging.WARNING or record.getMessage() not in _warned
    if record.levelno >= logging.WARNING:
        _warned.add(record.getMessage())
    return is_first
