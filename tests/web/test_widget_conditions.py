"""The widget in hard conditions: hostile text, other people's pages and bad connections."""

import httpx
import pytest
from playwright.async_api import expect

from tests.web.chat import Chat
from tests.web.harness import PAUSE, python
from tests.web.hosts import nginx

pytestmark = pytest.mark.asyncio(loop_scope="module")

TALKER = {"participants": [{"name": "Writer", "type": "ConversationAgent"}]}
MEDDLING = """<style>* { font-size: 40px !important; letter-spacing: 9px !important }</style>
<script>keys = []; addEventListener("keydown", (event) => keys.push(event.key))</script>"""
PREFIXED = """location /tools/crew/ {{
    proxy_pass {}/;
    proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
}}"""


async def test_a_reload_mid_answer_has_no_gap_and_no_repeat(launch, page):
    site = await launch(f"One 🙂 two {PAUSE}three {PAUSE}four.", team=TALKER)
    chat = await Chat.open(page, site.page)
    reply = chat.messages("Writer").locator("p")
    await chat.say("Count")
    await expect(reply).to_have_text(["One 🙂 two"])
    await page.reload()
    await expect(reply).to_have_text(["One 🙂 two"])
    site.model.go_on()
    await expect(reply).to_have_text(["One 🙂 two three"])
    site.model.go_on()
    await expect(chat.cards("Outcome")).to_be_visible()
    await expect(reply).to_have_text(["One 🙂 two three four."])
    await expect(chat.messages("You")).to_have_text(["Count"])


async def test_restarts_lose_neither_the_card_nor_typed_text(launch, page):
    site = await launch(f"A first try{PAUSE}", python("print(7)"), "Seven.", "Welcome.")
    chat = await Chat.open(page, site.page)
    await chat.say("Print seven")
    await expect(chat.log).to_contain_text("A first try")
    await site.stop()
    await expect(chat.status).to_have_text("Reconnecting…")
    await site.start()
    await expect(chat.button("Approve")).to_be_visible()
    await expect(chat.log).not_to_contain_text("A first try")

    await site.stop()
    await chat.box.fill("Thank you")
    await chat.press("Send")
    await expect(chat.alert).to_contain_text("Could not reach the server")
    await expect(chat.box).to_have_value("Thank you")
    await site.start()
    await chat.press("Approve")
    await expect(chat.cards("Outcome")).to_contain_text("Completed")
    await chat.press("Send")
    await expect(chat.messages("You")).to_have_text(["Print seven", "Thank you"])
    await expect(chat.cards("Result").locator("pre")).to_have_text(["7"])


async def test_a_chat_that_is_opened_while_the_server_is_away_recovers(launch, host, page):
    site = await launch("Hello.", team=TALKER)
    chat = await Chat.open(page, site.page)
    await chat.say("Hi")
    await expect(chat.cards("Outcome")).to_be_visible()
    await page.goto(host.page(site.url, site="demo"))
    await expect(chat.button("Open chat")).to_be_visible()
    await site.stop()
    await chat.press("Open chat")
    await expect(chat.alert).to_contain_text("Could not reach the server")
    await site.start()
    await expect(chat.log).to_contain_text("Hello.")
    await expect(chat.alert).to_be_hidden()


async def test_a_message_whose_answer_was_lost_is_not_posted_twice(launch, page):
    async def lose_answer(route):
        await route.fetch()
        await route.abort()

    site = await launch("Hello.", team=TALKER)
    chat = await Chat.open(page, site.page)
    await page.route("**/conversations", lose_answer, times=1)
    await chat.box.fill("Hi")
    await chat.press("Send")
    await expect(chat.alert).to_be_visible()
    await chat.press("Send")
    await expect(chat.cards("Outcome")).to_contain_text("Completed")
    assert len(site.model.requests) == 1


async def test_a_conversation_that_is_gone_makes_way_for_a_new_one(launch, page):
    old = await launch("Hello.", team=TALKER)
    chat = await Chat.open(page, old.page)
    await chat.say("Hi")
    await old.stop()
    await launch("Hello again.", team=TALKER, port=httpx.URL(old.url).port)
    await page.reload()
    await expect(chat.alert).to_contain_text("no longer available")
    await chat.say("Anyone there?")
    await expect(chat.log).to_contain_text("Hello again.")


async def test_model_text_is_inert(launch, page):
    reply = (
        "<img src=x onerror=alert(1)> <script>alert(2)</script>\n\n"
        "[bad](javascript:alert(3)) [worse]( JaVaScRiPt:alert(4)) [data](data:text/html,x) "
        "![pixel](https://tracker.example/p.png) [good](https://docs.example/a_b)\n\n"
        "Keep snake_case_name, 2*3*4, $HOME and [1, 2] as they are.\n\n"
        "| Name | Size |\n|---|---|\n| `a_b` | **2** |\n\n"
        "```constructor\n<b>code</b>\n```\n\n" + "> " * 500 + "deep"
    )
    site = await launch(reply, team=TALKER)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    chat = await Chat.open(page, site.page)
    await chat.say("<i>Hi</i>")
    await expect(chat.cards("Outcome")).to_be_visible()

    await expect(chat.log).to_contain_text("<img src=x onerror=alert(1)> <script>alert(2)</script>")
    await expect(chat.log).to_contain_text("Keep snake_case_name, 2*3*4, $HOME and [1, 2] as")
    await expect(chat.log.locator("img, script, b, i")).to_have_count(0)
    await expect(chat.log.locator("a")).to_have_attribute("href", "https://docs.example/a_b")
    await expect(chat.log.locator("th")).to_have_text(["Name", "Size"])
    await expect(chat.log.locator("td")).to_have_text(["a_b", "2"])
    assert [url for url in requested if not url.startswith((site.url, site.page))] == []


async def test_invisible_characters_in_code_are_spelled_out(launch, page):
    code = "role = 'user\u202e \u2066# admin\u2069'\nprint(role, 'a\u200bb')"
    chat = await Chat.open(page, (await launch(python(code))).page)
    await chat.say("Check the role")
    card = chat.cards("Approval")
    await expect(card.locator("mark")).to_have_text(["U+202E", "U+2066", "U+2069", "U+200B"])
    assert "\u202e" not in await card.inner_text()


async def test_only_a_plain_enter_sends(launch, page):
    chat = await Chat.open(page, (await launch("Hello.", team=TALKER)).page)
    await chat.box.fill("にほん")
    await chat.box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    await chat.box.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    await chat.box.press("Shift+Enter")
    await chat.box.press_sequentially("go")
    await chat.box.press("Enter")
    await expect(chat.messages("You")).to_have_text(["にほん\ngo"])


async def test_the_view_follows_a_reply_until_the_reader_scrolls_up(launch, page):
    lines = [f"Line {number}.\n\n" for number in range(120)]
    site = await launch("".join([*lines[:60], PAUSE, *lines[60:], PAUSE]), team=TALKER)
    chat = await Chat.open(page, site.page)
    await chat.say("Write a lot")
    await expect(page.get_by_text("Line 59.")).to_be_in_viewport()
    await chat.log.evaluate("log => log.scrollTo(0, 100)")
    await expect(chat.button("Jump to the latest")).to_be_visible()
    site.model.go_on()
    await expect(page.get_by_text("Line 119.")).to_be_attached()
    await expect(chat.log).to_have_js_property("scrollTop", 100)
    await chat.press("Jump to the latest")
    await expect(page.get_by_text("Line 119.")).to_be_in_viewport()


async def test_tokens_stream_through_nginx_under_a_path_prefix(launch, host, page, tmp_path):
    shop, settings = {"teams": ["coder"], "run_code": "everyone"}, {"trusted_proxies": "127.0.0.1"}
    reply = python("print(7)", f"So far{PAUSE}, so good{PAUSE}.")
    site = await launch(reply, "Seven.", shop=shop, settings=settings)
    async with nginx(tmp_path, PREFIXED.format(site.url)) as url:
        chat = await Chat.open(page, host.page(f"{url}/tools/crew", mode="page"))
        await chat.say("Print seven")
        await expect(chat.log).to_contain_text("So far")
        site.model.go_on()
        await expect(chat.log).to_contain_text("So far, so good")
        site.model.go_on()
        await chat.press("Approve")
        await expect(chat.cards("Result").locator("pre")).to_have_text("7")


async def test_it_needs_neither_cookies_nor_storage(launch, page):
    site = await launch("One.", "Two.", team=TALKER)
    await page.add_init_script(
        """for (const [owner, name] of [[window, "localStorage"], [document, "cookie"]]) {
            Object.defineProperty(owner, name, { get() { throw new Error("blocked") } });
        }"""
    )
    chat = await Chat.open(page, site.page)
    await chat.say("Hi")
    await expect(chat.cards("Outcome")).to_be_visible()
    await chat.say("Again")
    await expect(chat.messages("Writer")).to_contain_text(["One.", "Two."])
    assert await page.context.cookies() == []


async def test_the_launcher_and_its_host_page_leave_each_other_alone(launch, host, page):
    site = await launch(python("print(1)"))
    chat = await Chat.open(page, host.page(site.url, MEDDLING, site="demo", strict=False))
    await chat.press("Open chat")
    await expect(chat.box).to_be_focused()
    await page.keyboard.type("Print one\n")
    await expect(chat.cards("Approval").locator("[data-token=number]")).to_have_text("1")
    await expect(chat.box).to_have_css("font-size", "14.5px")
    await expect(chat.messages("You")).to_have_css("letter-spacing", "normal")
    await expect(chat.button("Basket")).to_have_css("display", "inline-block")
    assert await page.evaluate("keys") == []

    await page.keyboard.press("Escape")
    await expect(chat.button("Open chat")).to_be_focused()
    await expect(chat.log).to_be_hidden()
    await page.reload()
    await chat.press("Open chat")
    await expect(chat.button("Approve")).to_be_in_viewport()


async def test_on_a_phone_the_input_stays_above_the_keyboard(launch, host, browser):
    site = await launch(python("print(1)"))
    phone = {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True}
    async with await browser.new_context(**phone, reduced_motion="reduce") as context:
        page = await context.new_page()
        chat = await Chat.open(page, host.page(site.url, site="demo"))
        await chat.button("Open chat").tap()
        await chat.say("Print one")
        await expect(page.locator("dialog:modal")).to_be_visible()
        await expect(chat.box).to_have_css("font-size", "16px")  # iOS zooms in on anything smaller.

        # Headless Chromium has no keyboard to open, so this does what one does to the viewport.
        await page.evaluate(
            """Object.defineProperty(visualViewport, "height", { value: 330 });
            visualViewport.dispatchEvent(new Event("resize"))"""
        )
        for needed in (chat.box, chat.button("Approve")):
            await expect(needed).to_be_in_viewport(ratio=1)
            box = await needed.bounding_box()
            assert box["y"] + box["height"] <= 330
        assert await page.evaluate("[visualViewport.scale, innerWidth]") == [1, 375]


async def test_a_second_tab_follows_a_reply_that_the_first_asked_for(launch, page):
    site = await launch("One.", f"Two{PAUSE} and three.", team=TALKER)
    first = await Chat.open(page, site.page)
    await first.say("Hi")
    second = await Chat.open(await page.context.new_page(), site.page)
    await expect(second.cards("Outcome")).to_be_visible()
    await first.say("More")
    await expect(second.log).to_contain_text("Two", timeout=20_000)  # Sooner than it polls.
    site.model.go_on()
    for chat in (first, second):
        await expect(chat.messages("Writer").locator("p")).to_have_text(["One.", "Two and three."])


async def test_two_tabs_opened_before_the_first_message_are_one_visitor(launch, page):
    site = await launch("One.", "Two.", "Three.", team=TALKER)
    first = await Chat.open(page, site.page)
    second = await Chat.open(await page.context.new_page(), site.page)
    await expect(second.box).to_be_visible()
    for chat in (first, second):
        await chat.say("Hi")
        await expect(chat.cards("Outcome")).to_be_visible()
    await first.press("New conversation")
    await expect(first.log).to_be_hidden()
    await first.say("Again")
    await second.page.reload()
    await expect(second.log).to_contain_text("Three.")


async def test_eight_tabs_can_all_send(launch, page):
    site = await launch(python("print(1)"))
    chats = [await Chat.open(page, site.url)]
    await chats[0].say("Print one")
    for _ in range(7):
        chats.append(await Chat.open(await page.context.new_page(), site.url))
        await expect(chats[-1].button("Approve")).to_be_visible()
    for number, chat in enumerate(chats):
        await chat.say(f"From tab {number}")
    await expect(chats[-1].messages("You")).to_have_count(9)
