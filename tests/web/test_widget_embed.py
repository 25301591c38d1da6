"""The tag and the element on someone else's page."""

import json
import re
import time
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.web.chat import Chat
from tests.web.harness import HELP_PAGES, JWT_SECRET, signed

pytestmark = pytest.mark.asyncio(loop_scope="module")

EVERY_PAGE_BYTES = 7_000
FIRST_ANSWER_BYTES = 62_000
SOURCE = Path(__file__).parents[2] / "widget/ui/src"


async def test_the_chat_loads_only_when_opened_and_asks_no_third_party(launch, host, page):
    site = await launch("Within **five** days.", shop={}, settings=HELP_PAGES)
    answers = []
    page.on("response", lambda answer: answers.append(answer))
    chat = await Chat.open(page, host.page(site.url))
    await expect(chat.button("Open chat")).to_be_visible()
    assert await page.evaluate("localStorage.length") == 0
    tag, look = answers[1:]
    assert (tag.url, look.url) == (f"{site.url}/widget.js", f"{site.url}/widget/shop/look")
    assert int(tag.headers["content-length"]) <= EVERY_PAGE_BYTES
    await chat.press("Open chat")
    await chat.say("How long does a refund take?")
    await expect(page.get_by_role("link", name="Refunds")).to_be_visible()

    assert all(each.url.startswith((site.url, host.origin)) for each in answers)
    scripts = {each.url: each for each in answers if each.url.endswith(".js")}.values()
    assert {each.headers["content-encoding"] for each in scripts} == {"gzip"}
    assert sum(int(each.headers["content-length"]) for each in scripts) <= FIRST_ANSWER_BYTES


async def test_the_page_drives_the_element_and_hears_from_it(launch, host, page):
    site = await launch("Hello.", shop={"heading": "Shop", "color": "#fff"}, settings=HELP_PAGES)
    body = """<threadcrew-chat site="shop" greeting="Welcome"></threadcrew-chat><script>
        chat = document.querySelector("threadcrew-chat");
        chat.texts = { Send: "Go" };
        heard = [];
        for (const name of ["open", "close", "message", "finish"]) {
            addEventListener(`threadcrew-${name}`, ({ detail }) => heard.push([name, detail]));
        }</script>"""
    chat = await Chat.open(page, host.page(site.url, body, site="", strict=False))
    await page.evaluate("customElements.whenDefined('threadcrew-chat').then(() => chat.open())")
    await expect(page.get_by_role("heading")).to_have_text(["A shop", "Shop", "Welcome"])
    await expect(chat.button("Go")).to_have_css("color", "color(srgb-linear 0 0 0)")

    await page.evaluate("chat.send('Hi')")
    await page.wait_for_function("heard.length === 4")
    await page.evaluate("chat.close()")
    assert await page.evaluate("heard") == [
        ["open", None],
        ["message", {"role": "user", "author": "Visitor", "text": "Hi"}],
        ["message", {"role": "agent", "author": "Helpdesk", "text": "Hello."}],
        ["finish", {"outcome": "completed", "answer": "Hello."}],
        ["close", None],
    ]

    await page.evaluate("chat.remove()")
    await page.evaluate("chat.setAttribute('mode', 'inline'); document.body.append(chat)")
    await expect(chat.messages("Helpdesk")).to_contain_text("Hello.")
    await page.evaluate("chat.newConversation()")
    await expect(page.get_by_role("heading", name="Welcome")).to_be_visible()
    assert await page.evaluate("heard.length") == 5


async def test_a_token_is_fetched_again_and_users_of_one_browser_stay_apart(
    launch, host, page, monkeypatch
):
    shop = {"jwt_secret": JWT_SECRET, "anonymous": False}
    site = await launch("Hello, Ada.", "Again.", shop=shop, settings=HELP_PAGES)
    chat = await Chat.open(page, site.page)
    await expect(chat.alert).to_contain_text("signed-in users")

    element = page.locator("threadcrew-chat")
    tokens = [signed("ada", exp=time.time() - 1), signed("ada")]
    monkeypatch.setattr("threadcrew_web.sites.visitors.CLOCK_SKEW", 3600)
    await element.evaluate("(it, tokens) => { it.token = async () => tokens.shift() }", tokens)
    await expect(chat.alert).to_be_hidden()
    await chat.say("Hi")
    await expect(chat.log).to_contain_text("Hello, Ada.")
    monkeypatch.setattr("threadcrew_web.sites.visitors.CLOCK_SKEW", 0)
    await chat.say("More")
    await expect(chat.log).to_contain_text("Again.")

    await element.evaluate("(it, token) => { it.token = token }", signed("bob"))
    await expect(page.get_by_text("How can we help?")).to_be_visible()
    await chat.press("Past conversations")
    await expect(page.get_by_text("There are none yet.")).to_be_visible()
    assert "eyJ" not in await page.evaluate("JSON.stringify(localStorage)")


async def test_a_page_that_is_refused_shows_nothing_and_logs_why(launch, host, page):
    site = await launch(shop={"origins": []}, settings=HELP_PAGES)
    for name, remedy in ("shop", "`origins`"), ("shpo", "[sites.NAME]"):
        async with page.expect_console_message(lambda it: it.text.startswith("Threadcrew")) as log:
            await page.goto(host.page(site.url, site=name))
        assert remedy in (await log.value).text
        await expect(page.get_by_role("button")).to_have_text(["Basket"])


async def test_it_speaks_the_pages_language_or_else_english(launch, host, page):
    site = await launch(shop={}, settings=HELP_PAGES)
    for lang, label, direction in [
        ("de_AT", "Chat öffnen", "ltr"),
        ("ar-EG", "فتح الدردشة", "rtl"),
        ("he", "Open chat", "ltr"),
        ("not a language", "Open chat", "ltr"),
    ]:
        chat = await Chat.open(page, host.page(site.url, lang=lang))
        await expect(chat.button(label)).to_have_css("direction", direction)


async def test_every_translation_has_every_text_with_its_placeholders():
    source = "".join(path.read_text() for path in SOURCE.rglob("*.ts*"))
    used = set(re.findall(r'\bt\(\s*"([^"]+)"', source))
    translations = [json.loads(path.read_text()) for path in SOURCE.glob("words/*.json")]
    assert len(used) > 100 and len(translations) == 4
    for texts in translations:
        assert used - texts.keys() == set() and texts.keys() == translations[0].keys()
        for english, translated in texts.items():
            assert set(re.findall(r"\{\d\}", english)) == set(re.findall(r"\{\d\}", translated))
