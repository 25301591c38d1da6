"""Reads Markdown as a model meant it, which is not always as CommonMark has it."""

import re
from unicodedata import east_asian_width

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token

_MARKS = re.compile(
    r"""
      (?P<path>(?:\\\\[\w.-]+)?\\[^\W_](?:[\w.$~-]|\\\*(?!\*)|\\(?=[\w.~-]))*)
    | \\. | (?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`) | https?://[^\s*]+
    | (?P<name>(?<!\w)\w*?__[^\W_]\w*)
    | (?P<stars>\*+)
    | (?P<line_end>\n)
    """,
    re.X,
)
_OPERATOR = re.compile(
    r"""
      (?<=[\w)\]])\*(?=[\w(])
    | (?<=[0-9A-Za-z)\]])\*\*(?=[0-9A-Za-z(])  # Between Chinese words, two mean bold.
    | (?<=\()\*(?=\))
    """,
    re.X,
)


def as_meant(prose: str) -> str:
    """Escapes the marks in `2*3*4`, `COUNT(*)` and `__init__.py`, which are not emphasis.

    A backslash before a letter escapes nothing, so it begins a path, whose others are kept too.
    """
    opened: set[str] = set()

    def escaped(found: re.Match[str]) -> str:
        if path := found["path"]:
            return re.sub(r"[\\_*]", r"\\\g<0>", path)
        if (name := found["name"]) and name.count("__") > 1:
            return name.replace("_", r"\_")
        if found["line_end"]:
            opened.clear()
        elif stars := found["stars"]:
            if stars not in opened and _OPERATOR.match(prose, found.start()):
                return r"\*" * len(stars)
            if stars in opened or prose[found.end() : found.end() + 1].strip():
                opened.symmetric_difference_update({stars})
        return found[0]

    return _MARKS.sub(escaped, prose)


def plain(prose: str) -> str:
    """Its words without their markup. A link keeps its address."""
    return "".join(map(_words, PARSER.parseInline(prose)[0].children or ()))


def _words(token: Token) -> str:
    if token.type == "link_open":
        return f"({token.attrs['href']}) "
    return " " if token.type.endswith("break") else token.content


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space beside `。**`, and Chinese and Japanese have no spaces."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    end = state.pos
    before, after = state.src[start - 1 : start] or " ", state.src[end : end + 1] or " "
    if state.src[start] == "*" and {east_asian_width(before), east_asian_width(after)} & {"W", "F"}:
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True


PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
PARSER.disable("reference")  # Or a list of sources such as `[1]: https://…` would vanish.
PARSER.inline.ruler.at("emphasis", _emphasis)
