"""The README and the docs, as a Markdown parser sees them."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Block:
    page: "Page"
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


@dataclass
class Page:
    path: Path
    blocks: list[Block] = field(default_factory=list)
    spans: list[str] = field(default_factory=list)
    """The code within sentences and tables."""
    links: list[str] = field(default_factory=list)
    anchors: set[str] = field(default_factory=set)

    def __str__(self):
        return str(self.path.relative_to(ROOT))


@cache
def pages():
    paths = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
    return [_read(path) for path in paths]


def blocks(page=None):
    return [block for each in pages() if page in (None, str(each)) for block in each.blocks]


def _read(path):
    page, tokens = Page(path), MarkdownIt().enable("table").parse(path.read_text())
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "fence":
            page.blocks.append(Block(page, token.map[0] + 1, token.info, token.content))
        if before and before.type == "heading_open":  # As GitHub makes them.
            words = "".join(child.content for child in token.children).lower()
            page.anchors.add(re.sub(r"[^\w -]", "", words).replace(" ", "-"))
        for child in token.children or ():
            if child.type == "code_inline":
                page.spans.append(child.content)
            elif target := child.attrs.get("href") or child.attrs.get("src"):
                page.links.append(target)
    return page
