"""What becomes of a model's Markdown, whole and half written."""

import re

import pytest
from playwright.async_api import expect

from tests.web.chat import Chat
from tests.web.harness import HELP_PAGES, PAUSE

pytestmark = pytest.mark.asyncio(loop_scope="module")

TALKER = {"participants": [{"name": "Writer", "type": "ConversationAgent"}]}
RETURNS = "https://shop.example/returns"
AROUND_AN_ADDRESS = (
    "See {}.",
    "{}, or",
    "見て{}。次に",
    "({})",
    "<{}>",
    "**{}**",
    "**{}**です",
    "\uff08{}\uff09と",
)
LINKS = {
    **{written.format(RETURNS): RETURNS for written in AROUND_AN_ADDRESS},
    '[a](https://x.example/a "Title")': "https://x.example/a",
    "[m](mailto:first_last@x.example)": "mailto:first_last@x.example",
    "[f](https://x.example/Fern_(plant))": "https://x.example/Fern_(plant)",
    "https://x.example/_a_?b=1&amp=2": "https://x.example/_a_?b=1&amp=2",
}
AS_WRITTEN = (
    *("(3+4)*(5+6)*2", "(a+b)*(c+d)*(e+f)", "2*3*4 = 24", "x**2 + y**2", "$5 and $6"),
    *("_private", "__init__.py", "main.py and README.md", "[1, 2]", "R&D; AT&T"),
    *(r"C:\Users\ann\_data", r"\\server\share\_old", r"src\app\_x and .\_y"),
)
TASK = "- [x] Caf&eacute; &mdash; 5 &euro; &le; &frac12; &odd;"
BOLD = {
    "结论\uff1a**北区最高。**其余较低。": "北区最高。",
    "**Note**(s)": "Note",
    "__Yes__.": "Yes",
}


async def test_links_work_and_no_character_vanishes(launch, page):
    site = await launch("\n\n".join([*LINKS, *AS_WRITTEN, *BOLD, TASK]), team=TALKER)
    chat = await Chat.open(page, site.page)
    await chat.say("Write")
    await expect(chat.cards("Outcome")).to_be_visible()
    reply = chat.log.locator(".markdown")
    addresses = await reply.locator("a").evaluate_all("(all) => all.map((it) => it.href)")
    assert addresses == list(LINKS.values())
    assert (await reply.locator("p").all_inner_texts())[len(LINKS) : -len(BOLD)] == [*AS_WRITTEN]
    await expect(reply.locator("strong:not(:has(a))")).to_have_text(list(BOLD.values()))
    await expect(reply.locator("li")).to_have_text("☑ Café — 5 € ≤ ½ &odd;")


async def test_related_pages_make_way_only_for_a_link_that_works(launch, page):
    address = "https://shop.example/help/orders/returns#refunds"
    site = await launch(f"See {address}.", f"See `{address}`.", shop={}, settings=HELP_PAGES)
    chat = await Chat.open(page, site.page)
    for count in (1, 2):
        await chat.say("When do I get my refund?")
        await expect(chat.button("Good answer")).to_have_count(count)
        await expect(chat.messages("Helpdesk").last.locator(f'[href="{address}"]')).to_be_visible()
        await expect(page.get_by_text("Related pages")).to_have_count(count - 1)


async def test_no_mark_shows_while_a_reply_is_half_written(launch, page):
    parts = {
        "one **bo": "one bo",
        "ld** two*": "one bold two",
        "*b** `co": "one bold twob co",
        "de` [li": "one bold twob code li",
        "nk](https://x.exa": "one bold twob code link",
        "mple) end\n-": "one bold twob code link end",
        " item\n\n| a | b |\n|--": "one bold twob code link end item",
        "-|---|\n| c": "one bold twob code link end item a b c",
    }
    site = await launch(PAUSE.join([*parts, " | d |"]), team=TALKER)
    chat = await Chat.open(page, site.page)
    await chat.say("Write")
    reply = chat.log.locator(".markdown")
    for shown in parts.values():
        await expect(reply).to_have_text(re.compile(f"^{shown.replace(' ', ' ?')}$"))
        await expect(reply.locator("h3")).to_have_count(0)
        site.model.go_on()
