"""Markdown as Discord reads it, which is not quite as everyone else does."""

import re

from threadcrew_bots.outgoing import Post
from threadcrew_bots.platform import units
from threadcrew_bots.presenter.markdown import literal

MAX_MESSAGE_UNITS = 2000
_AUTHOR_UNITS, _FOOTER_UNITS = 100, 260
_UNSEEN = "\u200b"

_FENCE = re.compile(
    r"^(?P<fence>`{3,})(?P<language>[^`\n]*)\n(?P<code>.*?)\n(?P=fence)$", re.M | re.S
)
_IN_PROSE = re.compile(
    r"""
      (?P<escaped>\\[^\w\s])
    | (?<!`)(?P<ticks>`+)(?!`)(?P<span>[^\n]+?)(?<!`)(?P=ticks)(?!`)
    | (?P<link>!?\[(?P<label>[^\[\]\n]*)\]\( | \]\()
    | (?P<wrapped><https?://[^\s<>]+>)
    | (?P<url>https?://(?:[^\s<>()\[\]`]|\([^\s<>()]*\))*(?:[^\s<>()\[\]`.,:;!?"'*\\]|\([^\s<>()]*\)))
    | ^[ ]{0,3}(?P<rule>(?P<mark>[-*_])(?:[ ]*(?P=mark)){2,})[ ]*$
    | ^(?P<small_heading>\#{4,6})(?=[ ])
    | (?P<special>`+ | \|\| | <(?=[@\#/:]|[at]:|id:) | ^[ ]*-\# | ^[ ]*>>>)
    """,
    re.M | re.X,
)


def cut(text: str, limit: int) -> str:
    if units(text) <= limit:
        return text
    return text.encode("utf-16-le", "replace")[: 2 * limit - 2].decode("utf-16-le", "ignore") + "…"


def fits(text: str) -> bool:
    room = MAX_MESSAGE_UNITS - _AUTHOR_UNITS - _FOOTER_UNITS
    return len(text) <= room and units(convert(text)) <= room


def content(post: Post) -> str:
    """A bot has one name, so an agent's stands on the first line."""
    author = post.author and f"**{cut(convert(literal(post.author)), _AUTHOR_UNITS - 5)}**"
    footer = post.footer and f"-# {cut(convert(literal(post.footer)), _FOOTER_UNITS - 4)}"
    return "\n".join(filter(None, (author, convert(post.text), footer))).strip()


def convert(text: str) -> str:
    parts, done = [], 0
    for block in _FENCE.finditer(text):
        parts.append(_IN_PROSE.sub(_in_prose, text[done : block.start()]))
        # Any three backticks end a block, and there are no longer fences.
        code = re.sub(r"`{3,}", lambda run: _UNSEEN.join(run[0]), block["code"])
        parts.append(f"```{block['language']}\n{code}\n```")
        done = block.end()
    return "".join(parts) + _IN_PROSE.sub(_in_prose, text[done:])


def _in_prose(found: re.Match[str]) -> str:
    if span := found["span"]:
        if "`" not in span:
            return f"`{span}`"
        return f"`` {re.sub('`(?=`)', '`' + _UNSEEN, span.strip())} ``"
    if url := found["url"]:
        # A private reply cannot carry the flag against previews, and brackets do as well.
        return "<" + url.replace("\\", "") + ">"
    if special := found["special"]:  # Spoilers, mentions, small print and the endless quote.
        return re.sub(r"\S", r"\\\g<0>", special)
    if found["rule"]:
        return "─" * 12
    if found["small_heading"]:
        return "###"
    if found["link"]:  # Its words could hide where it leads.
        return "] (" if found["label"] is None else f"{_IN_PROSE.sub(_in_prose, found['label'])} ("
    return found[0]
