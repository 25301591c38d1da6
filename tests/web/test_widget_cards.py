"""The less common things that a run can show, in Chromium."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.support.projects import SHOP, under, zipped
from tests.web.chat import Chat
from tests.web.harness import python
from threadcrew.testing import tool_call

pytestmark = pytest.mark.asyncio(loop_scope="module")

WRITER = {"name": "Writer", "type": "ConversationAgent"}


async def test_feedback_takes_a_message_or_a_click(launch, page):
    team = {"participants": [WRITER, {**WRITER, "name": "Editor"}], "human_input_mode": "ALWAYS"}
    site = await launch("Draft.", "Too long.", "Agreed.", team=team)
    chat = await Chat.open(page, site.page)
    await chat.say("Write a headline")
    await expect(chat.cards("Request")).to_contain_text(re.compile("Your turn.*steer the team"))
    await chat.say("Mention roses")
    await expect(chat.log).to_contain_text(re.compile("Too long.*Your turn"))
    await expect(chat.cards("Request")).to_have_count(1)
    assert "Mention roses" in site.model.requests[1].messages[-1].content

    await chat.press("Continue")
    await expect(chat.cards("Request")).to_contain_text(["You chose Continue", "Your turn"])
    await expect(chat.messages("Writer").last).to_contain_text("Agreed.")


async def test_a_tool_call_cut_short_by_a_restart_is_left_to_the_person(launch, page):
    calls = []

    async def send_invoice() -> str:
        """Sends the invoice."""
        calls.append("sent")
        if len(calls) == 1:
            await asyncio.Event().wait()
        return "Invoice 7 went out."

    team = {"participants": [{**WRITER, "tools": ["send_invoice"]}]}
    site = await launch(tool_call("send_invoice"), "Done.", team=team, tools=[send_invoice])
    chat = await Chat.open(page, site.page)
    await chat.say("Send the invoice")
    await chat.press("Approve")
    await expect(chat.log).to_contain_text("Calling send_invoice")
    await site.stop()
    await site.start()

    await expect(chat.cards("Request")).to_contain_text("may have taken effect")
    await expect(chat.cards("Request").get_by_role("button")).to_have_text(["Retry", "Skip"])
    assert len(calls) == 1
    await chat.press("Retry")
    await expect(chat.cards("Tool result")).to_contain_text("Invoice 7 went out.")
    await expect(chat.cards("Request")).to_contain_text("You chose Retry")


async def test_code_with_a_network_that_a_restart_cut_short_can_be_called_off(launch, page):
    hosts = ["api.shop.example"]
    team, settings = {"sandbox": {"hosts": hosts}}, {"sandbox_hosts": hosts}
    site = await launch(python("import time; time.sleep(60)"), team=team, settings=settings)
    chat = await Chat.open(page, site.page)
    await chat.say("Fetch the orders")
    await expect(chat.cards("Approval")).to_contain_text(re.compile(r"Network.?api\.shop\.example"))
    await chat.press("Approve")
    await site.admin.until(f"/conversations/{await chat.conversation()}", "execution_started")
    await site.stop()
    await site.start()

    choices = chat.cards("Request").get_by_role("button")
    await expect(choices).to_have_text(["Retry", "Stop"])
    await choices.last.click()
    await expect(chat.cards("Outcome")).to_contain_text("You chose not to run the code again.")


async def test_an_expired_card_can_no_longer_be_approved(launch, page):
    site = await launch(python("print(1)"), team={"approvers": {"expires_after": 0.01}})
    chat = await Chat.open(page, site.page)
    await chat.say("Print a number")
    await expect(chat.cards("Approval")).to_contain_text("Expired before anyone decided")
    await expect(chat.cards("Outcome")).to_contain_text(re.compile("Stopped.*Nobody answered"))
    await expect(chat.button("Approve")).to_have_count(0)


async def test_a_written_file_can_be_downloaded(launch, page):
    site = await launch("# Usage\n\nCall it.", team={"participants": ["DocGenAgent"]})
    chat = await Chat.open(page, site.page)
    await chat.say("Write a README")
    await expect(chat.cards("Files")).to_contain_text("Written by DocGenAgent")
    async with page.expect_download() as started:
        await chat.cards("Files").get_by_role("button", name="Download README.md").click()
    assert (await (await started.value).path()).read_text() == "# Usage\n\nCall it.\n"


async def test_a_question_after_other_words_is_shown_once_also_after_a_reload(launch, page):
    team = {"participants": [{**WRITER, "asks_questions": True}]}
    site = await launch("I need one fact.\n\nQUESTION: For whom?", "Roses!", team=team)
    chat = await Chat.open(page, site.page)
    await chat.say("Write a headline")
    await expect(chat.log).to_contain_text(re.compile("one fact.*For whom.*Write your answer"))
    await expect(page.get_by_text("For whom?")).to_have_count(1)
    await chat.say("Gardeners")
    await page.reload()
    await expect(chat.cards("Outcome")).to_be_visible()
    await expect(page.get_by_text("For whom?")).to_have_count(1)


async def test_a_card_counts_the_files_of_a_project(launch, page):
    chat = await Chat.open(page, (await launch(python("print(1)"))).page)
    await chat.attach("shop.zip", zipped(under("shop", SHOP)))
    await chat.say("Mend it")
    await expect(chat.cards("Approval")).to_contain_text(f"shop/ ({len(SHOP)} files)")
