"""What a person sees before they decide, and that a click decides nothing else."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.console.driver import Console, signed_in
from tests.support.projects import SHOP, zipped
from tests.support.threads import edit_file
from tests.web.chat import Chat
from tests.web.harness import python
from threadcrew import Person
from threadcrew_web.console import overview

pytestmark = pytest.mark.asyncio(loop_scope="module")

ADA = Person(id="slack:U1", name="Ada Lovelace")


async def waiting(site, task):
    id = await site.crew.start(None, task, by=ADA)
    await site.admin.until(f"/conversations/{id}", "approval_requested")
    return id


async def aimed_at(button):
    await expect(button).to_be_enabled()
    await button.hover()
    box = await button.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def decisions_sent(page):
    sent = []
    page.on("request", lambda it: "/approvals/" in it.url and sent.append(it.url))
    return sent


async def stop_the_clock(page):
    """So that the second click comes at once, however busy the machine is."""
    await page.clock.pause_at(await page.evaluate("Date.now() / 1000") + 5)


async def test_a_card_that_slides_under_the_pointer_is_not_decided(launch, page):
    site = await launch(*[python("print(1)")] * 2, "It is 1.", "It is 1.", team={"max_rounds": 9})
    await waiting(site, "Unread")
    first = await waiting(site, "Wanted")
    await page.clock.install()
    await Console.open(page, site.url, "inbox")
    sent, approve = decisions_sent(page), page.get_by_role("button", name="Approve", exact=True)
    place = await aimed_at(approve.first)
    await stop_the_clock(page)
    await page.mouse.click(*place)
    while await approve.count() > 1:
        await page.clock.run_for(20)
    await page.mouse.click(*place)
    await expect(page.get_by_role("alert")).to_contain_text("too soon to count")
    await page.clock.resume()
    assert await aimed_at(approve) == place
    await page.mouse.down(click_count=2)  # A slow double click.
    await page.mouse.up(click_count=2)
    await expect(approve).to_be_enabled()
    assert [first in url for url in sent] == [True]

    # It stood still when it was pressed, so a nudge before the release takes nothing away.
    await stop_the_clock(page)
    await page.mouse.down()
    await approve.evaluate("(it) => { it.style.translate = '12px' }")
    await expect(approve).to_be_disabled()
    await page.mouse.up()
    await page.clock.resume()
    await expect(page.get_by_text("Nothing is waiting")).to_be_visible()


async def test_the_widgets_next_card_takes_no_second_tap_and_no_held_key(launch, browser):
    site = await launch(python("1 / 0"), python("print(2)"), "It is 2.")
    async with await browser.new_context(has_touch=True, reduced_motion="reduce") as context:
        page = await context.new_page()
        await page.clock.install()
        chat = await Chat.open(page, site.page)
        await chat.say("Divide")
        sent, approve = decisions_sent(page), chat.button("Approve")
        place = await aimed_at(approve)
        await stop_the_clock(page)
        await page.keyboard.down("Enter")  # And it stays down.
        await page.touchscreen.tap(*place)
        while (
            not await chat.log.get_by_text("The code failed").count() or not await approve.count()
        ):
            await page.clock.run_for(20)
            await asyncio.sleep(0.05)
        await approve.tap(force=True)
        await expect(chat.alert).to_contain_text("too soon to count")
        await page.clock.resume()
        await expect(approve).to_be_enabled()
        await approve.focus()
        await page.keyboard.down("Enter")
        await page.keyboard.up("Enter")
        await expect(approve).to_be_enabled()
        assert len(sent) == 1
        await approve.press("Enter")
        await expect(chat.log).to_contain_text("It is 2.")


async def test_a_sign_off_comes_with_its_evidence(launch, page):
    team = {
        "pattern": "sequential",
        "participants": ["CodeGenAgent", {"name": "Reviewer", "type": "CriticAgent"}],
        "checks": [{"file": "total.txt", "name": "Has a total"}],
        "human_input_mode": "TERMINATE",
        "approval": "never",
    }
    code = "open('total.txt', 'w').write('saved')\nprint(6 * 7)"
    site = await launch(
        python("1 / 0"), python(code), *["The sum is right.\nAPPROVE"] * 2, team=team
    )
    id = await site.crew.start(None, "Add it up", by=ADA)
    await site.admin.until(f"/conversations/{id}", "input_requested")
    console = await Console.open(page, site.url, "inbox")
    for where, more in (("inbox", ["Reviewer approved"]), (f"conversation?id={id}", [])):
        await console.go(where)
        main = page.locator(".waiting, .talk")
        for shown in ("print(6 * 7)", "Check passed: Has a total", "The sum is right.", *more):
            await expect(main.get_by_text(shown).filter(visible=True).first).to_be_visible()
        await expect(main.get_by_text("42", exact=True)).to_be_visible()
        async with page.expect_download() as download:
            await main.get_by_role("button", name="Download total.txt").click()
        assert (await (await download.value).path()).read_text() == "saved"
    await console.go("inbox")
    await expect(page.get_by_role("button", name="Accept")).to_be_visible()
    await expect(page.get_by_text("ZeroDivisionError")).to_be_hidden()
    await page.get_by_text("Earlier in this run").click()
    await expect(page.get_by_text("ZeroDivisionError")).to_be_visible()


async def test_a_sign_off_of_words_shows_the_words_and_not_only_their_critic(launch, page):
    team = {"participants": ["ConversationAgent", "CriticAgent"], "human_input_mode": "TERMINATE"}
    site = await launch("Roses are red.", "APPROVED", team=team)
    await site.admin.start()
    await Console.open(page, site.url, "inbox")
    for shown in ("Roses are red.", "No checks ran", "CriticAgent approved"):
        await expect(page.get_by_text(shown, exact=True)).to_be_visible()


async def test_whoever_may_not_approve_their_own_run_is_told_who_may_and_can_deny(launch, page):
    site = await launch(python("print(1)"), team={"approvers": {"not_requester": True}})
    conversation = await (await signed_in(site, "Grace")).start()
    console = await Console.open(page, site.url, "inbox")
    for where in ("inbox", f"conversation?id={conversation.rpartition('/')[2]}"):
        await console.go(where)
        card = page.get_by_role("group", name="Approval")
        await expect(card).to_contain_text("custom, but not by Grace (admin), who asked.")
        await expect(card.locator(".actions button")).to_have_text(["Deny"])
    await console.click("Deny")
    await console.click("Deny")
    await expect(card).to_contain_text("Denied by Grace")


async def test_settling_all_of_an_older_page_leads_back_to_what_still_waits(
    launch, page, monkeypatch
):
    monkeypatch.setattr(overview, "INBOX_PAGE", 1)
    site = await launch(*[python("print(1)")] * 2)
    older = await waiting(site, "The older")
    await waiting(site, "The newer")
    console = await Console.open(page, site.url, "inbox")
    await console.click("Older")
    await expect(page.get_by_role("article", name="The older")).to_be_visible()
    await site.crew.stop(older, by=ADA)
    await expect(page.get_by_role("article", name="The newer")).to_be_visible()


async def test_a_sign_off_of_a_project_shows_what_changed(launch, page):
    team = {"human_input_mode": "TERMINATE", "approval": "never"}
    edit = edit_file("shop/src/shop/price.py", "net * 2", "net * 3")
    site = await launch(edit, *["It is mended."] * 3, team=team, actions=True)
    files = {"shop.zip": zipped({path: SHOP[path] for path in SHOP if "test" not in path})}
    id = await site.crew.start(None, "Mend the price", by=ADA, files=files)
    await site.admin.until(f"/conversations/{id}", "input_requested")
    await Console.open(page, site.url, "inbox")
    card = page.get_by_role("group").filter(has=page.get_by_role("button", name="Accept")).last
    for line in ("return net * 2", "return net * 3"):
        await expect(card.get_by_text(line)).to_be_visible()
    await expect(page.get_by_role("button", name="Download shop.zip")).to_be_hidden()
