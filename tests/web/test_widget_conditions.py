"""The widget in hard conditions: hostile text, other people's pages and bad connections."""

import asyncio
import re
from contextlib import asynccontextmanager

import httpx
import pytest
from playwright.async_api import expect

from tests.web.chat import Chat
from tests.web.harness import PAUSE, python

pytestmark = pytest.mark.asyncio(loop_scope="module")

TALKER = {"participants": [{"name": "Writer", "type": "ConversationAgent"}]}
HOST_PAGE = """<!doctype html><meta name="viewport" content="width=device-width">
<style>* {{ font-size: 40px !important; letter-spacing: 9px !important }}</style>
<script>keys = []; addEventListener("keydown", (event) => keys.push(event.key))</script>
<h1>A shop</h1><script src="{}/widget.js" data-site="demo" async></script>"""


@asynccontextmanager
async def loopback_server(handle):
    async with await asyncio.start_server(handle, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def host_page(site):
    """A page on another origin, with the widget's tag."""

    async def handle(reader, writer):
        await reader.read(2**16)
        writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n")
        writer.write(HOST_PAGE.format(site.url).encode())
        writer.close()

    return loopback_server(handle)


def proxy(site, prefix):
    """Serves the site under a path prefix, and nothing outside it."""
    target = httpx.URL(site.url)

    async def pipe(reader, writer, change=lambda data: data):
        while data := await reader.read(2**16):
            writer.write(change(data))
        writer.close()

    def strip_prefix(data):
        data = re.sub(rb"^(GET|POST) /", rb"\1 /outside/", data)
        return data.replace(f" /outside{prefix}/".encode(), b" /", 1)

    async def handle(reader, writer):
        answers, requests = await asyncio.open_connection(target.host, target.port)
        directions = pipe(reader, requests, strip_prefix), pipe(answers, writer)
        await asyncio.gather(*directions, return_exceptions=True)

    return loopback_server(handle)


async def test_a_reload_mid_answer_has_no_gap_and_no_repeat(launch, page):
    site = await launch(f"One 🙂 two {PAUSE}three {PAUSE}four.", team=TALKER)
    chat = await Chat.open(page, site.url)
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
    chat = await Chat.open(page, site.url)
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


async def test_a_message_whose_answer_was_lost_is_not_posted_twice(launch, page):
    async def lose_answer(route):
        await route.fetch()
        await route.abort()

    site = await launch("Hello.", team=TALKER)
    chat = await Chat.open(page, site.url)
    await page.route("**/conversations", lose_answer, times=1)
    await chat.box.fill("Hi")
    await chat.press("Send")
    await expect(chat.alert).to_be_visible()
    await chat.press("Send")
    await expect(chat.cards("Outcome")).to_contain_text("Completed")
    assert len(site.model.requests) == 1


async def test_a_conversation_that_is_gone_makes_way_for_a_new_one(launch, page):
    old = await launch("Hello.", team=TALKER)
    chat = await Chat.open(page, old.url)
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
    chat = await Chat.open(page, site.url)
    await chat.say("<i>Hi</i>")
    await expect(chat.cards("Outcome")).to_be_visible()

    await expect(chat.log).to_contain_text("<img src=x onerror=alert(1)> <script>alert(2)</script>")
    await expect(chat.log).to_contain_text("Keep snake_case_name, 2*3*4, $HOME and [1, 2] as")
    await expect(chat.log.locator("img, script, b, i")).to_have_count(0)
    await expect(chat.log.locator("a")).to_have_attribute("href", "https://docs.example/a_b")
    await expect(chat.log.locator("th")).to_have_text(["Name", "Size"])
    await expect(chat.log.locator("td")).to_have_text(["a_b", "2"])
    assert [url for url in requested if not url.startswith(site.url)] == []


async def test_invisible_characters_in_code_are_spelled_out(launch, page):
    code = "role = 'user\u202e \u2066# admin\u2069'\nprint(role, 'a\u200bb')"
    chat = await Chat.open(page, (await launch(python(code))).url)
    await chat.say("Check the role")
    card = chat.cards("Approval")
    await expect(card.locator("mark")).to_have_text(["U+202E", "U+2066", "U+2069", "U+200B"])
    assert "\u202e" not in await card.inner_text()


async def test_only_a_plain_enter_sends(launch, page):
    chat = await Chat.open(page, (await launch("Hello.", team=TALKER)).url)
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
    chat = await Chat.open(page, site.url)
    await chat.say("Write a lot")
    await expect(page.get_by_text("Line 59.")).to_be_in_viewport()
    await chat.log.evaluate("log => log.scrollTo(0, 100)")
    await expect(chat.button("Jump to the latest")).to_be_visible()
    site.model.go_on()
    await expect(page.get_by_text("Line 119.")).to_be_attached()
    await expect(chat.log).to_have_js_property("scrollTop", 100)
    await chat.press("Jump to the latest")
    await expect(page.get_by_text("Line 119.")).to_be_in_viewport()


async def test_it_streams_under_a_path_prefix_with_storage_that_throws(launch, page):
    site = await launch(f"So far{PAUSE}", team=TALKER)
    await page.add_init_script(
        "Object.defineProperty(window, 'localStorage', { get() { throw new Error('blocked') } })"
    )
    async with proxy(site, "/tools/crew") as url:
        chat = await Chat.open(page, f"{url}/tools/crew/")
        await chat.say("Hi")
        await expect(chat.log).to_contain_text("So far")
        await page.context.close()


async def test_the_launcher_and_its_host_page_leave_each_other_alone(launch, page):
    site = await launch(python("print(1)"))
    async with host_page(site) as url:
        chat = await Chat.open(page, url)
        await chat.press("Open chat")
        await expect(chat.box).to_be_focused()
        await page.keyboard.type("Print one\n")
        await expect(chat.cards("Approval").locator("[data-token=number]")).to_have_text("1")
        await expect(chat.box).to_have_css("font-size", "14.5px")
        await expect(chat.messages("You")).to_have_css("letter-spacing", "normal")
        assert await page.evaluate("keys") == []

        await page.keyboard.press("Escape")
        await expect(chat.button("Open chat")).to_be_focused()
        await expect(chat.log).to_be_hidden()
        await page.set_viewport_size({"width": 360, "height": 400})
        await page.keyboard.press("Enter")
        await expect(chat.box).to_be_in_viewport(ratio=1)
        await expect(chat.button("Approve")).to_be_in_viewport()


async def test_two_tabs_opened_before_the_first_message_are_one_visitor(launch, page):
    site = await launch("One.", "Two.", "Three.", team=TALKER)
    first = await Chat.open(page, site.url)
    second = await Chat.open(await page.context.new_page(), site.url)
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
