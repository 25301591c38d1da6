"""A visitor in the widget, and a member of staff in the console. SCREENSHOTS saves both sides."""

import os
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.console.driver import WINDOW, Console
from tests.web.chat import Chat, hurry
from tests.web.test_widget_accessibility import AXE, VIOLATIONS, photograph
from threadcrew.crew.crew import YOU, internals
from threadcrew.testing import tool_call

pytestmark = pytest.mark.asyncio(loop_scope="module")

TALKER = {"participants": ["ConversationAgent"]}
SHOP = {"teams": ["custom"], "uploads": "everyone", "handoff": {"wait_minutes": 0.001}}


async def look_at(page, state):
    await page.evaluate(AXE.read_text())
    assert await page.evaluate(VIOLATIONS, {}) == []
    if folder := os.environ.get("SCREENSHOTS"):
        await photograph(page, Path(folder, state), None)


async def test_a_reply_from_the_console_waits_for_a_visitor_who_returns(
    launch, host, page, company
):
    site = await launch("You are welcome.", team=TALKER, shop=SHOP, settings=company.settings)
    await hurry(page)
    asked = []
    page.on("request", lambda request: asked.append(request.url.removeprefix(site.url)))
    chat = await Chat.open(page, shop := host.page(site.url))
    await chat.press("Open chat")
    await chat.box.fill("I was charged twice")
    await chat.button("Talk to a person").click()
    await chat.button("Stop waiting for staff").dispatch_event("click", {"detail": 2})
    await expect(chat.messages("You")).to_have_text("I was charged twice")
    await page.get_by_label("Your email").fill("ann")
    await chat.press("Leave address")
    await expect(chat.alert).to_contain_text("no email address")
    await look_at(page, "handoff-missed")
    await page.get_by_label("Your email").fill("ann@example.com")
    await chat.press("Leave address")
    await expect(chat.log).to_contain_text("Staff have the email address")
    await chat.say("Order 1042")
    await chat.press("New conversation")
    await chat.press("Minimise")
    await page.goto("about:blank")

    desk = await page.context.new_page()
    await desk.set_viewport_size(WINDOW)
    console, talk = Console(desk, site.url), Chat(desk)
    await console.go("inbox")
    await desk.get_by_role("link", name="Sign in with your company account").click()
    await console.click("ada")
    await expect(desk.get_by_role("link", name="Inbox")).to_have_text("Inbox1")
    await console.go("inbox")
    await expect(desk.get_by_role("article")).to_contain_text("Waits for a person Order 1042")
    await look_at(desk, "handoff-inbox")
    await desk.get_by_role("link", name="I was charged twice").click()
    await expect(talk.log).to_contain_text("ann@example.com")
    await talk.attach("credit.txt", b"12")

    async def lose_the_answer(route):
        await route.fetch()
        await route.abort()

    await desk.route("**/replies", lose_the_answer, times=1)
    await talk.box.fill("I have refunded it.")
    await talk.press("Send")
    await expect(talk.alert).to_be_visible()
    await talk.press("Send")
    await expect(talk.box).to_have_value("")
    [id] = await internals(site.crew).store.ids("", 2)
    assert [it.text for it in await site.crew.events(id) if it.type == "handoff_message"].count(
        "I have refunded it."
    ) == 1
    await expect(talk.messages("Ada Lovelace")).to_contain_text("I have refunded it.")
    await look_at(desk, "handoff-console")

    for once in ("**/widget-parts/app-*", "**/shop/session"):
        await page.route(once, lambda route: route.abort(), times=1)
    for _ in range(2):  # The mark stays until the reply has been seen.
        await page.goto(shop)
        await expect(chat.button("Open chat, which has news")).to_be_visible()
    await chat.press("Open chat, which has news")
    await expect(chat.messages("Ada Lovelace")).to_contain_text("credit.txt")
    await expect(chat.status).to_have_text("With Ada Lovelace")

    await talk.box.fill("One more thing")
    await talk.press("Hand back")
    await expect(talk.log).to_contain_text("handed back")
    await talk.box.press("Enter")
    await expect(talk.alert).to_contain_text("nothing was sent")
    await page.reload()
    await expect(chat.log).to_contain_text("Ada Lovelace handed back to the assistant")
    await chat.say("Thanks")
    await expect(chat.log).to_contain_text("You are welcome.")
    await expect(chat.status).to_have_text("AI can make mistakes")

    await chat.press("Minimise")
    asked.clear()
    await page.reload(wait_until="networkidle")
    assert [path for path in asked if path.startswith("/")] == ["/widget.js", "/widget/shop/look"]


async def test_an_agent_calls_staff_and_a_closed_chat_hears_the_reply_and_can_leave(
    launch, host, page
):
    call = tool_call("call_staff", reason="A refund, which is only for staff to read")
    shop = SHOP | {"handoff": True}
    site = await launch(call, call, team=TALKER, shop=shop, actions=True)
    await hurry(page)
    chat = await Chat.open(page, host.page(site.url))
    await page.evaluate(
        "heard = []; addEventListener('threadcrew-message', (it) => heard.push(it))"
    )
    await chat.press("Open chat")
    await chat.say("Refund me")
    await chat.press("Stop waiting for staff")
    await chat.say("Refund me after all")
    await expect(chat.status).to_have_text("Waiting for staff")
    await expect(chat.log).not_to_contain_text("only for staff")
    await expect(chat.cards("Outcome")).to_have_count(0)
    await chat.press("Minimise")
    id, parts = await chat.conversation(), internals(site.crew)
    number = (await parts.log.state(id)).handoff.request.seq
    await parts.handoffs.reply(id, number, "Done.", {}, YOU.model_copy(update={"admin": True}))
    await chat.press("Open chat, which has news")
    assert await page.evaluate("heard.at(-1).detail.role") == "staff"

    await look_at(page, "handoff-taken")
    await chat.press("Leave an email address")
    await page.get_by_label("Your email").fill("ann@example.com")
    await chat.press("Leave address")
    await expect(chat.log).to_contain_text("Staff have the email address")
    await chat.press("Back to the assistant")
    await expect(chat.button("Talk to a person")).to_be_visible()
