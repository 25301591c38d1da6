"""Page loads, changes of user and failed requests lose nothing, and the messages say what to do."""

import json
import re
import time
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.web.chat import Chat, hurry
from tests.web.harness import HELP_PAGES, JWT_SECRET, PAUSE, python, signed
from threadcrew.testing import ModelError, tool_call

pytestmark = pytest.mark.asyncio(loop_scope="module")

TALKER = {"participants": [{"name": "Writer", "type": "ConversationAgent"}]}
MEMBERS = {"teams": ["custom"], "jwt_secret": JWT_SECRET, "uploads": "everyone"}
WORDS = Path(__file__).parents[2] / "widget/ui/src/words"
CHART_AND_TABLES = """from PIL import Image
Image.new('RGB', (7, 7)).save('chart.png')
for it in ('cp1252', 'utf-16', 'utf-8-sig'):
    open(it + '.csv', 'w', encoding=it).write('Stadt;Preis\\r\\nKöln;5 €\\r\\n')"""
DROP = """(box, count) => {
    const dataTransfer = new DataTransfer();
    for (let n = 0; n < count; n++) dataTransfer.items.add(new File(["x"], `${n}.txt`));
    box.dispatchEvent(new DragEvent("drop", { bubbles: true, dataTransfer }));
}"""


async def sign_in(page, token):
    await page.locator("threadcrew-chat").evaluate("(it, token) => { it.token = token }", token)


async def test_what_was_typed_outlasts_a_page_load_and_stays_with_its_conversation(launch, page):
    chat = await Chat.open(page, (await launch(python("print(1)"))).page)
    await chat.say("Print one")
    await chat.press("Edit")
    await page.get_by_label("Code of main.py").fill("print(2)")
    await chat.box.fill("And then")
    await chat.box.evaluate(DROP, 2)
    await page.reload()
    await expect(chat.alert).to_contain_text(re.compile("No longer attached.*: 0.txt, 1.txt"))
    await chat.box.evaluate(DROP, 1)
    await expect(chat.alert).to_contain_text("anew: 1.txt")
    await chat.press("Remove 0.txt")
    await expect(chat.box).to_have_value("And then")
    await expect(page.get_by_label("Code of main.py")).to_have_value("print(2)")

    await chat.press("Cancel")
    await chat.press("Deny")
    await page.get_by_label("Reason").fill("Too odd")
    await chat.press("New conversation")
    await expect(chat.box).to_have_value("")
    await chat.press("Past conversations")
    await page.get_by_role("button", name="Print one").click()
    await expect(page.get_by_label("Reason")).to_have_value("Too odd")
    await expect(chat.box).to_have_value("And then")

    await chat.press("Send")
    await expect(chat.log).to_contain_text(re.compile("And then.*once the card above is decided"))
    await page.reload()
    await expect(chat.messages("You")).to_have_count(2)
    await expect(chat.box).to_have_value("")
    await chat.box.fill("Something else")
    await expect(chat.alert).to_be_hidden()


async def test_the_next_user_gets_nothing_of_the_last_ones(launch, page):
    site = await launch(f"Well{PAUSE}", team=TALKER, shop=MEMBERS)
    chat = await Chat.open(page, site.page)
    await sign_in(page, signed("ann", name="Ann"))
    await chat.say("Hi")
    await chat.press("Stop")
    await expect(chat.cards("Outcome")).to_contain_text("You stopped it.")
    await chat.attach("payslip.txt", b"1")
    await chat.box.fill("My salary")

    await sign_in(page, signed("bob"))
    await expect(page.get_by_text("How can we help?")).to_be_visible()
    await expect(chat.box).to_have_value("")
    await expect(page.get_by_text("payslip.txt")).to_be_hidden()
    await sign_in(page, signed("ann", name="Ann B."))
    await expect(chat.box).to_have_value("My salary")
    await expect(page.get_by_text("payslip.txt")).to_be_visible()
    await expect(chat.box).to_be_focused()


async def test_stop_keeps_what_was_on_screen(launch, page):
    counting = python("import time\nprint('Batch 1', flush=True)\ntime.sleep(60)")
    site = await launch(f"Let me **think**{PAUSE}", counting, team={"approval": "never"})
    chat = await Chat.open(page, site.page)
    for task, shown in ("Think", ".markdown strong"), ("Count", ".output"):
        await chat.say(task)
        await expect(chat.log.locator(shown)).to_be_visible()
        await chat.press("Stop")
        await expect(chat.button("Stop")).to_be_hidden()
    await page.reload()
    await expect(chat.log).to_contain_text(re.compile("Let me think.?Stopped here"))
    await expect(chat.log.locator(".output")).to_have_text("Batch 1")
    await expect(page.get_by_text("Stopped here")).to_have_count(2)
    assert "Let me" not in "".join(it.content for it in site.model.requests[1].messages)


async def test_each_request_that_fails_is_made_again_and_tables_keep_their_letters(
    launch, host, page
):
    await hurry(page)
    site = await launch(python(CHART_AND_TABLES), "Fertig.", team={"approval": "never"})
    failed = set()

    async def fail_once(route):
        address = route.request.url.partition("?")[0]
        is_new = address not in failed
        failed.add(address)
        await (route.abort() if is_new else route.continue_())

    await page.route(re.compile("/look$|/widget-parts/|/files/"), fail_once)
    chat = await Chat.open(page, host.page(site.url, site="demo", lang="de"))
    await chat.press("Chat öffnen")
    await page.get_by_role("textbox", name="Nachricht").fill("Zeichne")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("img", name="chart.png")).to_have_js_property("naturalWidth", 7)
    await expect(page.locator("th, td")).to_have_text(["Stadt", "Preis", "Köln", "5 €"] * 3)
    await expect(page.locator("[data-token=keyword]").first).to_be_visible()
    await expect(chat.alert).to_be_hidden()


async def test_an_expired_sign_in_is_named_and_nobody_becomes_anonymous(launch, page, monkeypatch):
    await hurry(page)
    site = await launch("Hello.", "Again.", team=TALKER, shop=MEMBERS)
    chat = await Chat.open(page, site.page)
    monkeypatch.setattr("threadcrew_web.sites.visitors.CLOCK_SKEW", 3600)
    await page.evaluate("(token) => { given = token }", signed("ann", exp=time.time() - 1))
    await page.locator("threadcrew-chat").evaluate("(it) => { it.token = () => given }")
    await chat.say("Hi")
    await expect(chat.button("Good answer")).to_be_visible()

    monkeypatch.setattr("threadcrew_web.sites.visitors.CLOCK_SKEW", 0)
    await page.evaluate("dispatchEvent(new Event('online'))")
    await expect(chat.status).to_have_text("Signed out")
    await page.evaluate("given = ''")
    await chat.box.fill("More")
    await chat.press("Send")
    await expect(chat.alert).to_contain_text("Sign in again")
    await page.evaluate("(token) => { given = token }", signed("ann"))
    await chat.press("Send")
    await expect(chat.messages("Writer")).to_contain_text(["Hello.", "Again."])

    await page.evaluate("(token) => { given = token }", signed("bob"))
    expired = {"status": 401, "json": {"error": {"message": "Expired."}}}
    await page.route("**/messages", lambda route: route.fulfill(**expired), times=1)
    await chat.box.fill("From Ann")
    await chat.press("Send")
    await expect(page.get_by_text("How can we help?")).to_be_visible()
    await expect(chat.box).to_have_value("")


async def test_the_error_that_is_shown_is_the_latest_and_still_true(launch, page):
    async def lose_answer(route):
        await route.fetch()
        await route.abort()

    chat = await Chat.open(page, (await launch("One.", "Two.", team=TALKER)).page)
    await chat.say("Hi")
    await expect(chat.cards("Outcome")).to_be_visible()
    await page.route("**/messages", lose_answer, times=1)
    await chat.box.fill("More")
    await chat.press("Send")
    await expect(chat.log).to_contain_text("Two.")
    await expect(chat.alert).to_be_hidden()
    await expect(chat.box).to_have_value("")

    await chat.box.evaluate(DROP, 101)
    await expect(chat.alert).to_have_text("A message can bring 100 files.")
    await page.route("**/messages", lambda route: route.abort(), times=1)
    await chat.box.fill("Once more")
    await chat.press("Send")
    await expect(chat.alert).to_contain_text("Could not reach the server")


async def test_an_outage_offers_a_retry_and_a_contact_and_a_budget_its_reset(launch, host, page):
    replies = ModelError("Secret."), tool_call("search_shop", query="refund")
    shop = {"limits": {"visitor": {"tokens_per_day": 1}}}
    site = await launch(*replies, shop=shop, settings=HELP_PAGES)
    chat = await Chat.open(page, site.page)
    await page.route("**/conversations", lambda route: route.abort(), times=1)
    await chat.box.fill("When do I get my refund?")
    await chat.press("Send")
    for notice in (chat.alert, chat.cards("Outcome")):
        contact = notice.get_by_role("link", name="Contact us")
        await expect(contact).to_have_attribute("href", "mailto:help@shop.example")
        await notice.get_by_role("button", name="Try again").click()
    await expect(chat.messages("You")).to_have_text(["When do I get my refund?"] * 2)
    await expect(chat.cards("Outcome").last).to_contain_text(
        re.compile("limit.*go on from \\w+day")
    )
    await expect(chat.button("Try again")).to_be_hidden()


async def test_a_mistyped_team_is_named_for_the_pages_author(launch, host, page):
    site = await launch(shop={}, settings=HELP_PAGES)
    async with page.expect_console_message(lambda it: it.text.startswith("Threadcrew")) as log:
        chat = await Chat.open(page, host.page(site.url, mode="page", team="helpdsk"))
    assert re.search('"helpdsk".*helpdesk', (await log.value).text)
    await chat.box.fill("Hi")
    await chat.press("Send")
    await expect(chat.alert).to_contain_text("a team that the site does not have")


async def test_every_placeholder_fits_the_narrowest_phone(launch, host, page):
    fits = """(box, texts) => texts.filter((text) => {
        box.value = text;
        return box.scrollHeight > box.clientHeight;
    })"""
    site = await launch(f"Well{PAUSE}", team=TALKER)
    await page.set_viewport_size({"width": 320, "height": 568})
    chat = await Chat.open(page, site.page)
    await chat.box.evaluate("(box) => { box.style.fontSize = '16px' }")  # As on a touch screen.
    languages = [json.loads(path.read_text()) for path in WORDS.glob("*.json")]
    assert await chat.box.evaluate(fits, [it["Write a message"] for it in languages]) == []
    await chat.say("Hi")
    await expect(chat.button("Stop")).to_be_visible()
    texts = [it[key] for it in languages for key in ("Add to the task", "Your answer")]
    assert await chat.box.evaluate(fits, texts) == []


async def test_a_reply_that_runs_out_of_time_is_kept_within_a_bound(launch):
    site = await launch("word " * 20_000 + f"end.{PAUSE}", team={**TALKER, "timeout": 1})
    visitor = await site.visitor()
    finished = await visitor.until(await visitor.start(), "run_finished")
    text = finished["unfinished"]["text"]
    assert (finished["outcome"], finished["answer"]) == ("stopped", "")
    assert text.startswith("word word") and text.endswith("end.") and len(text) <= 32_000
