"""Markdown as a rich text block.

Slack reads mentions and links out of every other kind of text. In this kind they are elements of
their own, so text that is only text can neither ping nor be unfurled, and code needs no escaping.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from markdown_it.tree import SyntaxTreeNode as Node

from threadcrew_bots.presenter.parser import PARSER

Json = dict[str, Any]

_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}
_MAX_INDENT = 6
_MAX_URL_CHARACTERS = 3000
_ADDRESS = re.compile(r"(https?://[^\s<>]*[^\s<>.,;:!?)\]'\"])")


def rich_text(markdown: str, *, links: bool) -> Json:
    """Without `links`, addresses stay text: an edit has no way to forbid their unfurling."""
    try:
        elements = _joined(list(_blocks(Node(PARSER.parse(markdown)).children, depth=0)))
    except RecursionError:  # A row of asterisks nests as deep as it is long.
        elements = []
    for element in elements if links else ():
        _link_addresses(element)
    return {"type": "rich_text", "elements": elements or [_section([_text(markdown or "…")])]}


def rich_cell(markdown: str, *, links: bool) -> Json:
    """For a table, in whose cells nothing starts a list or a heading."""
    try:
        words = list(_inline(Node(PARSER.parseInline(markdown)), {}))
    except RecursionError:
        words = [_text(markdown)]
    section = _section(words or [_text(" ")])
    if links:
        _link_addresses(section)
    return {"type": "rich_text", "elements": [section]}


def plain_words(block: Json) -> str:
    if "elements" in block:
        gap = "\n" if block["type"] in ("rich_text", "rich_text_list") else ""
        return gap.join(map(plain_words, block["elements"]))
    return str(block.get("text") or block.get("url", ""))


def _blocks(nodes: Sequence[Node], depth: int) -> Iterator[Json]:
    for node in nodes:
        match node.type:
            case "fence" | "code_block" if node.content.strip():
                language = {"language": node.info.strip()} if node.info.strip().isalnum() else {}
                code = [_text(node.content.removesuffix("\n"))]
                yield {"type": "rich_text_preformatted", "elements": code, **language}
            case "bullet_list" | "ordered_list":
                yield from _list(node, depth)
            case "blockquote" if words := list(_inline(node, {})):
                yield {"type": "rich_text_quote", "elements": words}
            case "hr":
                yield _section([_text("⎯⎯⎯")])
            case _ if words := list(
                _inline(node, {"bold": True} if node.type == "heading" else {})
            ):
                yield _section(words)
            case _:
                pass


def _list(node: Node, depth: int) -> Iterator[Json]:
    """A list cannot hold another, so one that is nested follows its item with a deeper indent."""
    style = "ordered" if node.type == "ordered_list" else "bullet"
    number, items = max(int(node.attrs.get("start", 1)) - 1, 0), list[Json]()
    for item in node.children:
        nested = [child for child in item.children if child.type.endswith("_list")]
        own = _paragraphs([child for child in item.children if child not in nested], {})
        items.append(_section(list(own) or [_text(" ")]))
        if nested or item is node.children[-1]:
            offset = {"offset": number} if style == "ordered" and number else {}
            shape = {"style": style, "indent": min(depth, _MAX_INDENT), **offset}
            yield {"type": "rich_text_list", **shape, "elements": items}
            number, items = number + len(items), []
            yield from _blocks(nested, depth + 1)


def _paragraphs(nodes: Sequence[Node], style: Json) -> Iterator[Json]:
    for position, node in enumerate(nodes):
        if position:
            yield _text("\n")
        yield from _inline(node, style)


def _inline(node: Node, style: Json) -> Iterator[Json]:
    match node.type:
        case "softbreak" | "hardbreak":
            yield _text("\n")
        case "text" | "code_inline" | "fence" | "code_block":
            if node.content:
                yield _text(node.content, style if node.type == "text" else {**style, "code": True})
        case "link" | "image":
            # A label could hide where a link leads, so the address is always shown.
            address = str(node.attrs.get("href") or node.attrs.get("src") or "")
            label = [word for child in node.children for word in _inline(child, style)]
            is_bare = not label or "".join(word["text"] for word in label) == address
            yield from [] if is_bare else label
            if address:
                yield _text(address if is_bare else f" ({address})", style)
        case "blockquote" | "bullet_list" | "ordered_list" | "list_item":
            yield from _paragraphs(node.children, style)
        case _:
            inner = {**style, _STYLES[node.type]: True} if node.type in _STYLES else style
            for child in node.children:
                yield from _inline(child, inner)


def _joined(elements: list[Json]) -> list[Json]:
    """Paragraphs in a row become one section, with an empty line between them."""
    joined: list[Json] = []
    for is_prose, run in groupby(elements, key=lambda each: each["type"] == "rich_text_section"):
        if is_prose:
            words = [word for each in run for word in (_text("\n\n"), *each["elements"])]
            joined.append(_section(words[1:]))
        else:
            joined += run
    return joined


def _link_addresses(element: Json) -> None:
    if element["type"] == "rich_text_list":
        for item in element["elements"]:
            _link_addresses(item)
    elif element["type"] != "rich_text_preformatted":
        element["elements"] = [part for word in element["elements"] for part in _linked(word)]


def _linked(word: Json) -> Iterator[Json]:
    style = word.get("style", {})
    parts = [word["text"]] if style.get("code") else _ADDRESS.split(word["text"])
    for position, part in enumerate(parts):
        if position % 2 and len(part) <= _MAX_URL_CHARACTERS:
            yield {"type": "link", "url": part}
        elif part:
            yield _text(part, style)


def _section(words: list[Json]) -> Json:
    return {"type": "rich_text_section", "elements": words}


def _text(text: str, style: Json | None = None) -> Json:
    return {"type": "text", "text": text, **({"style": style} if style else {})}
