"""Cuts a Markdown or HTML page into passages, each under its heading and with its link."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import PurePath
from urllib.parse import quote

from markdown_it import MarkdownIt

MARKDOWN = (".md", ".markdown", ".mdx")
HTML = (".html", ".htm")
PASSAGE_CHARACTERS = 900
MAX_TITLE_CHARACTERS = 150

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(.*?)\n\1[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE_FIELD = re.compile(r"""^title\s*[:=]\s*["']?(.*?)["']?\s*$""", re.MULTILINE)
_DRAFT_FIELD = re.compile(r"^draft\s*[:=]\s*true\b", re.MULTILINE)
_HEADINGS = {"h1", "h2", "h3", "h4"}
_NOT_CONTENT = {"script", "style", "nav", "footer", "template", "noscript", "svg", "button"}
_INLINE = {"a", "abbr", "b", "code", "em", "i", "kbd", "mark", "s", "span", "strong", "sub", "sup"}


@dataclass(frozen=True)
class Passage:
    title: str
    url: str | None
    text: str


def passages_of(path: PurePath, text: str, published_at: str | None) -> Iterator[Passage]:
    """`path` is relative to the folder."""
    page, is_markdown = _Page(), path.suffix.lower() in MARKDOWN
    if is_markdown:
        if front := _FRONT_MATTER.match(text):
            page.is_unlisted = bool(_DRAFT_FIELD.search(front[2]))
            page.title, text = _TITLE_FIELD.findall(front[2])[:1], text[front.end() :]
        text = MarkdownIt("commonmark").enable("table").render(text)
    page.feed(text)
    page.close()
    if page.is_unlisted:
        return
    first = next((_words(each.heading) for each in page.sections if each.tag == "h1"), "")
    title = first or _words(page.title) or path.stem
    address = published_at and _address(path, published_at)
    for section in page.sections:
        heading = _words(section.heading)
        is_part = heading not in ("", title)
        anchor = section.id or (_slug(heading) if is_markdown else "")
        url = f"{address}#{quote(anchor)}" if address and is_part and anchor else address
        name = (f"{title}: {heading}" if is_part else title)[:MAX_TITLE_CHARACTERS]
        for part in textwrap.wrap(_words(section.text), PASSAGE_CHARACTERS):
            yield Passage(name, url, part)


def _address(path: PurePath, published_at: str) -> str:
    page = quote(path.with_suffix("").as_posix())
    if "{page}" in published_at:
        return re.sub(r"(?<=/)index/?$", "", published_at.replace("{page}", page))
    name = page if path.suffix.lower() in MARKDOWN else quote(path.as_posix())
    name = re.sub(r"(^|/)(index(\.html?)?|README)$", r"\1", name)
    return f"{published_at.rstrip('/')}/{name}"


def _slug(heading: str) -> str:
    """The anchor that most site generators give a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _words(parts: list[str]) -> str:
    return " ".join("".join(parts).split()).strip("¶# ")


@dataclass
class _Section:
    tag: str = ""
    id: str | None = None
    heading: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)


class _Page(HTMLParser):
    """Keeps what a reader came for: `main` where there is one, and no menus or scripts."""

    def __init__(self) -> None:
        super().__init__()
        self.title: list[str] = []
        self.sections = [_Section()]
        self.is_unlisted = False
        self._into = self.sections[0].text
        self._skipping: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if tag in _NOT_CONTENT:
            self._skipping.append(tag)
        elif self._skipping:
            pass
        elif tag == "meta" and attributes.get("name", "").lower() == "robots":
            self.is_unlisted |= "noindex" in attributes.get("content", "").lower()
        elif tag == "title":
            self._into = self.title
        elif tag == "main":
            self.sections = [_Section()]
            self._into = self.sections[0].text
        elif tag in _HEADINGS:
            self.sections.append(_Section(tag, attributes.get("id")))
            self._into = self.sections[-1].heading
        elif tag not in _INLINE:
            self._into.append(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag in self._skipping:
            del self._skipping[self._skipping.index(tag) :]
        elif self._skipping:
            pass
        elif tag == "main":
            self._skipping.append("")  # Nothing closes this, so the rest is left out.
        elif tag in _HEADINGS or tag == "title":
            self._into = self.sections[-1].text
        elif tag not in _INLINE:
            self._into.append(" | " if tag in ("td", "th") else " ")

    def handle_data(self, data: str) -> None:
        if not self._skipping:
            self._into.append(data)
