"""The built-in search of the operator's own pages, and the form that its answers take."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Annotated

from pydantic import Field

from threadcrew.models.tool_names import wire_name
from threadcrew.settings import Settings
from threadcrew.settings.tools import Knowledge
from threadcrew.tools.interface import Tool, tool
from threadcrew.tools.knowledge.index import Index

NAME = "knowledge"

# A small model answers by copying a passage. Given none, it copies the label around the data.
_NOTHING = (
    "Found in our pages: nothing about this.\n\n"
    "Text: Sorry, I do not know the answer to that. Please contact us, and a person will help."
)
_LINK = re.compile(r"^(Source|Contact): \[(.*)\]\((\S+)\)$", re.MULTILINE)


@dataclass(frozen=True)
class Links:
    sources: list[dict[str, str]]
    """Each with its `title` and `url`, the best first."""
    contact: str | None


def search_tools(settings: Settings) -> dict[str, Tool]:
    return {name: _search_tool(name, pages) for name, pages in settings.knowledge.items()}


def tool_name(name: str) -> str:
    return wire_name(f"search_{name}")


async def search(pages: Knowledge, query: str) -> str:
    """The passages that best match, as a model should read them."""
    passages = await _index(pages).search(query)
    # A passage is one line behind a label, so that no page can forge a source.
    found = [f"Source: {_link(each.title, each.url)}\nText: {each.text}" for each in passages]
    contact = [f"Contact: {_link('Contact us', pages.contact)}"] if pages.contact else []
    return "\n\n".join(["Found in our pages:", *found, *contact] if found else [_NOTHING, *contact])


def links_in(answer: str) -> Links:
    """What an answer of `search` points to."""
    links = _LINK.findall(answer)
    titles = {url: title for label, title, url in links if label == "Source"}
    contact = next((url for label, _, url in links if label == "Contact"), None)
    return Links([{"title": title, "url": url} for url, title in titles.items()], contact)


def _search_tool(name: str, pages: Knowledge) -> Tool:
    async def run(query: Annotated[str, Field(description="A few keywords.")]) -> str:
        return await search(pages, query)

    run.__doc__ = f"Search the {name} pages by keyword. Gives passages with their links."
    return tool(run, name=tool_name(name), safe=True)


def _link(title: str, url: str | None) -> str:
    title = re.sub(r"[\[\]]", "", title)
    return f"[{title}]({url})" if url else title


@cache
def _index(pages: Knowledge) -> Index:
    return Index(pages)
