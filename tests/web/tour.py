"""Takes the widget through each of its states, for axe-core and for screenshots to look at."""

import re

from playwright.async_api import expect

from tests.web.chat import Chat
from tests.web.harness import HELP_PAGES, PAUSE, python
from threadcrew import Person
from threadcrew.testing import ModelError, tool_call

SALES = "month,sales\n" + "".join(f"{month},{month * 37 % 90 + 40}\n" for month in range(1, 13))
ANALYSIS = """\
import pandas as pd

sales = pd.read_csv("sales.csv")
sales["share"] = (sales.{0} / sales.{0}.sum()).round(3)
sales.to_csv("shares.csv", index=False)
sales.plot.bar(x="month", y="sales", figsize=(6, 3)).figure.savefig("sales.png")
print("Best month:", sales.month[sales.sales.idxmax()])"""
COUNTING = "import time\nfor n in range(1, 4):\n    print(f'Batch {n} done')\ntime.sleep(60)"
STAFF = Person(id="slack:U1", name="Dana", channel="slack:C1")
LOOK = {
    "heading": "Fernhill Plants",
    "greeting": "Hello!\nAsk us about orders, delivery or looking after your plants.",
    "suggestions": ["How long does a refund take?", "What does delivery cost?"],
    "color": "#0f766e",
}


async def _open(page, url):
    chat = await Chat.open(page, url)
    await chat.press("Open chat")
    return chat


async def helpdesk(launch, host, page, visit):
    answer = (
        f"A refund reaches your card within **five working days**{PAUSE} of the parcel's arrival."
        "\n\n| Step | Takes |\n|---|---|\n| The parcel | 2 to 3 days |\n| The refund | 5 days |"
    )
    replies = answer, tool_call("search_shop", query="bicycles"), "I do not know, sorry."
    shop = {**LOOK, "limits": {"visitor": {"messages_per_minute": 3}}}
    site = await launch(*replies, ModelError("Secret."), shop=shop, settings=HELP_PAGES)
    chat = await Chat.open(page, host.page(site.url))
    await expect(chat.button("Open chat")).to_be_visible()
    await visit("closed")
    await chat.press("Open chat")
    await expect(chat.button(LOOK["suggestions"][0])).to_be_visible()
    await visit("welcome")
    await chat.press(LOOK["suggestions"][0])
    await expect(chat.log).to_contain_text("five working days")
    await visit("streaming")
    await chat.press("Minimise")
    site.model.go_on()
    await chat.press("Open chat, which has news")
    await chat.say("Do you repair bicycles?")
    await expect(page.get_by_role("link", name="Contact us")).to_be_visible()
    await chat.button("Good answer").first.click()
    await expect(chat.log).to_contain_text("Thank you.")
    await chat.button("Bad answer").last.click()
    await expect(page.get_by_label("What was wrong?")).to_be_focused()
    await visit("answers")
    await chat.press("New conversation")
    await chat.say("Can I pay by invoice?")
    await expect(chat.cards("Outcome")).to_contain_text("Something went wrong")
    await chat.box.fill("Hello?")
    await chat.press("Send")
    await expect(chat.alert).to_contain_text("usage limit")
    await visit("failure-and-limit")
    await chat.press("Past conversations")
    await expect(page.get_by_role("button", name=re.compile("refund take"))).to_be_visible()
    await visit("history")


async def analysis(launch, host, page, visit):
    shop = {"teams": ["custom", "devops"], "run_code": "everyone", "uploads": "everyone"}
    team = {
        "description": "Give it a data file. It reports findings and draws charts.",
        "participants": [{"name": "Analyst", "type": "CodeGenAgent"}],
        "checks": [{"file": "*.png"}],
    }
    first = python(ANALYSIS.format("total"), "I will work out each month's share, and chart it.")
    second = python(ANALYSIS.format("sales"), "The column is called `sales`.")
    site = await launch(
        first, second, python(COUNTING), team=team, shop={**shop, "show_cost": "everyone"}
    )
    chat = await _open(page, host.page(site.url))
    await expect(page.get_by_role("radio")).to_have_count(2)
    await chat.attach("sales.csv", SALES.encode())
    await chat.box.fill("Which month was best?")
    await visit("teams-and-upload")
    await chat.press("Send")
    await expect(chat.cards("Approval").locator("[data-token]").first).to_be_visible()
    await visit("approval")
    await chat.press("Edit")
    await visit("editor")
    await chat.press("Approve")
    await expect(chat.log).to_contain_text("Changes since the last attempt")
    await visit("failed", chat.cards("Result"))
    await visit("repair")
    await chat.press("Deny")
    await visit("deny")
    await chat.press("Cancel")
    await chat.press("Approve")
    await expect(chat.cards("Outcome")).to_contain_text("Verified")
    await expect(page.get_by_role("table", name="shares.csv")).to_be_visible()
    await visit("result", chat.cards("Result").last)
    await visit("receipt")
    await chat.say("Now process the batches")
    await chat.press("Approve")
    await expect(chat.log).to_contain_text("Batch 3 done")
    await visit("live-output")
    await chat.press("Stop")
    await expect(chat.cards("Outcome").last).to_contain_text("You stopped it.")
    await site.stop()
    await page.evaluate("dispatchEvent(new Event('online'))")
    await expect(chat.status).to_have_text("Reconnecting…")
    await visit("stopped-and-offline")


async def discussion(launch, host, page, visit):
    team = {
        "participants": [{"name": "Writer"}, {"name": "Critic", "type": "CriticAgent"}],
        "speaker_selection": "manual",
        "human_input_mode": "TERMINATE",
    }
    replies = (
        "QUESTION: Who is the headline for?",
        "Plants for people who like plants.",
        "It says nothing. Name a benefit.\n\nNOT APPROVED",
        "## Plants that forgive you\n\n- Short\n- Speaks to beginners",
        "Clear and warm.\n\nAPPROVED",
    )
    site = await launch(*replies, team=team, shop={"teams": ["custom"], "color": "#facc15"})
    chat = await _open(page, host.page(site.url))
    await chat.say("Write a headline for our shop")
    await expect(chat.button("Writer")).to_be_visible()
    await visit("speaker")
    await chat.press("Writer")
    await expect(chat.box).to_have_attribute("placeholder", "Your answer")
    await visit("question")

    team["speaker_selection"] = "round_robin"
    site = await launch(*replies[1:], team=team, shop={"teams": ["custom"]})
    chat = await _open(page, host.page(site.url))
    await chat.say("Write a headline for our shop")
    await expect(chat.button("Accept")).to_be_visible()
    await visit("discussion", page.locator(".discussion").first)
    await visit("sign-off")
    await chat.press("Accept")
    await expect(chat.cards("Outcome")).to_be_visible()
    await page.goto(host.page(site.url, mode="page"))
    await expect(chat.cards("Outcome")).to_be_visible()
    await visit("full-page-folded")


async def staff_and_arabic(launch, host, page, visit):
    shop = {**LOOK, "teams": ["coder"], "run_code": "everyone", "staff_channel": "slack:C1"}
    site = await launch(python("print(6 * 7)", "سأحسب الناتج."), "الناتج هو 42.", shop=shop)
    chat = await _open(page, host.page(site.url))
    await chat.say("ما ناتج ضرب ستة في سبعة؟")
    await expect(chat.cards("Approval")).to_contain_text("Waiting for approval")
    await visit("waiting-for-staff")
    id = await chat.conversation()
    card = await site.admin.until(f"/conversations/{id}", "approval_requested")
    await site.crew.decide(id, card["approval_id"], "approve", by=STAFF)
    await page.goto(host.page(site.url, lang="ar"))
    await expect(chat.cards("الحصيلة")).to_be_visible()
    await visit("right-to-left")


TOURS = (helpdesk, analysis, discussion, staff_and_arabic)
