"""Queues and refusals, over HTTP and in the widget."""

import re
from datetime import UTC, datetime, time, timedelta

import pytest
from playwright.async_api import expect

from tests.web.chat import Chat
from tests.web.harness import PAUSE

pytestmark = pytest.mark.asyncio(loop_scope="module")

ONE_REPLY_A_DAY = {"limits": {"person": {"tokens_per_day": 1}}}


async def test_a_refusal_says_when_to_come_back(launch):
    visitor = await (await launch("Hello.", settings=ONE_REPLY_A_DAY)).visitor()
    conversation = await visitor.start()
    await visitor.until(conversation, "run_finished")

    answer = await visitor.post(f"{conversation}/messages", json={"text": "More"})
    error = answer.json()["error"]
    assert (answer.status_code, error["code"]) == (429, "over_limit")
    retry_at = datetime.fromisoformat(error["retry_at"])
    assert retry_at.timetz() == time(0, tzinfo=UTC)
    after_waiting = datetime.now(UTC) + timedelta(seconds=int(answer.headers["Retry-After"]))
    assert timedelta(0) <= after_waiting - retry_at < timedelta(minutes=1)


async def test_the_widget_keeps_a_refused_message_and_gives_the_local_time(launch, page):
    site = await launch("Hello.", settings=ONE_REPLY_A_DAY)
    devtools = await page.context.new_cdp_session(page)
    await devtools.send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Kolkata"})
    chat = await Chat.open(page, site.page)
    await chat.say("Hi")
    await expect(chat.cards("Outcome")).to_be_visible()

    await chat.box.fill("One more thing")
    await chat.press("Send")
    await expect(chat.alert).to_contain_text(re.compile(r"budget.*used up.*5:30.*your time"))
    await expect(chat.box).to_have_value("One more thing")


async def test_the_widget_shows_a_run_as_queued_until_it_has_a_place(launch, page):
    site = await launch(f"First{PAUSE}", f"Second{PAUSE}", settings={"limits": {"runs": 1}})
    await site.admin.until(await site.admin.start(), "delta")
    chat = await Chat.open(page, site.page)
    await chat.say("Hi")
    await chat.say("Still there?")
    await expect(chat.log).to_contain_text(re.compile(r"Still there\?.*Queued until another task"))
    await expect(chat.status).to_have_text("Queued")

    site.model.go_on()
    await expect(chat.log).to_contain_text("Second")
    await expect(chat.status).to_have_text("Working")
    await expect(chat.log).not_to_contain_text("Queued")
