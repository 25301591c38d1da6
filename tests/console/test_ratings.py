"""From a visitor's thumb down to a note, in a browser."""

import pytest
from playwright.async_api import expect

from tests.console.driver import Console
from tests.web.chat import Chat
from tests.web.harness import PAUSE
from threadcrew.crew.crew import internals

pytestmark = pytest.mark.asyncio(loop_scope="module")

CORRECTION = "Refunds take <b>14</b> days."


async def test_a_visitors_correction_reaches_the_console_and_becomes_their_sites_note(launch, page):
    team = {"participants": ["ConversationAgent"]}
    site = await launch("In 30 days.", f"We ship{PAUSE} on Mondays.", team=team)
    chat = await Chat.open(page, site.page)
    await chat.say("When is my refund due?")
    await chat.press("Good answer")
    await expect(chat.button("Good answer")).to_have_attribute("aria-pressed", "true")
    await chat.say("And shipping?")
    await expect(chat.log).to_contain_text("We ship")
    await chat.press("Bad answer")
    await page.get_by_label("What was wrong?").fill(CORRECTION)
    await chat.press("Send feedback")
    await expect(chat.button("Bad answer")).to_be_focused()
    await expect(chat.log).to_contain_text("We ship")
    site.model.go_on()
    await expect(chat.button("Bad answer")).to_have_count(2)
    await page.reload()
    await expect(page.get_by_role("button", pressed=True)).to_have_accessible_name("Bad answer")

    console = await Console.open(page, site.url, "ratings")
    await expect(page.get_by_role("row").filter(has_text="0%")).to_contain_text("custom")
    await expect(page.get_by_role("row").filter(has_text=CORRECTION)).to_contain_text("In 30 days.")
    await console.click("Make a note")
    await expect(console.dialog.get_by_label("Note")).to_have_value(CORRECTION)
    await console.dialog.get_by_label("For").select_option("everywhere")
    await expect(console.dialog.get_by_role("alert")).to_contain_text("in private")
    await console.click("Cancel")
    await console.confirm("Make a note", "Save", text="Refunds take 14 days.")
    await expect(page.get_by_role("heading", name="Notes")).to_be_visible()
    [note] = await internals(site.crew).notes.all()
    assert (note.scope, note.text) == ("site:demo", "Refunds take 14 days.")
