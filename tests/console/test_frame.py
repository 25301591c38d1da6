"""What all pages share: the session, the menu, search boxes and tables."""

import pytest
from playwright.async_api import expect

from tests.console.driver import Console, signed_in
from tests.web.harness import ADMIN_TOKEN, python
from threadcrew import Person
from threadcrew.crew.crew import internals

pytestmark = pytest.mark.asyncio(loop_scope="module")

ADA = Person(id="slack:U1", name="Ada Lovelace (she/her)")


async def test_a_dialog_outlasts_its_session_and_a_failed_sign_out_says_so(launch, page):
    site = await launch()
    console = await Console.open(page, site.url, "notes")
    await console.click("New note")
    await console.dialog.locator("[name=text]").fill("Totals are net.")
    await page.context.clear_cookies()
    await console.click("Save")
    await page.get_by_label("Admin token").click()
    await page.keyboard.insert_text(ADMIN_TOKEN)
    await console.click("Sign in")
    await expect(console.dialog).to_be_visible()
    await expect(console.dialog.get_by_role("alert")).to_have_count(0)
    await console.click("Save")
    await expect(page.get_by_role("row").last).to_contain_text("Totals are net.")

    await page.context.set_offline(True)
    await console.click("Sign out")
    await expect(console.dialog).to_contain_text("You are still signed inThe server cannot be")
    await page.context.set_offline(False)
    await console.click("Try again")
    await expect(page.get_by_label("Admin token")).to_be_visible()


async def test_a_whole_name_is_found_and_a_late_address_drops_no_letters(launch, page):
    site = await launch("Hello.", "Hello.")
    await site.crew.start(None, "Hers", by=ADA)
    await site.crew.start(None, "His", by=Person(id="slack:U2", name="Ada Byron"))
    await page.add_init_script(
        "addEventListener('hashchange', (it) => window.isBusy && it.stopImmediatePropagation())"
    )
    await Console.open(page, site.url)
    tasks = page.get_by_role("table").get_by_role("link")
    for box in (page.get_by_label("Search messages"), page.get_by_label("Person")):
        await page.evaluate("window.isBusy = true")
        await box.fill("Ada")
        await page.wait_for_url("**=Ada")
        await box.fill("Ada Lovelace")
        await page.evaluate("window.isBusy = false; dispatchEvent(new Event('hashchange'))")
        await page.wait_for_url("**=Ada+Lovelace")
        await expect(tasks).to_have_text(["Hers"])
        await expect(box).to_have_value("Ada Lovelace")
        await box.fill("")
        await expect(tasks).to_have_count(2)


async def test_long_names_and_a_phone_keep_all_in_view_and_the_trace_follows(launch, page):
    site = await launch(python("print(1)"), "It is 1.", "Hello again.")
    long = Person(id=f"slack:{'U' * 60}", name=f"Ada Lovelace {'W' * 80}")
    id = await site.crew.start(None, "Print " * 40, by=long)
    card = await site.admin.until(f"/conversations/{id}", "approval_requested")
    await site.crew.decide(id, card["approval_id"], "approve", by=long)
    await site.admin.until(f"/conversations/{id}", "run_finished")
    await internals(site.crew).notes.add("everywhere", "x" * 200, by=long)
    console = await Console.open(page, site.url)
    await page.set_viewport_size({"width": 1280, "height": 800})
    for where in ("conversations", "notes", "audit?person=ada+lovelace"):
        await console.go(where)
        await expect(page).to_have_title(f"{where.partition('?')[0].capitalize()} · Threadcrew")
        await expect(page.get_by_role("table")).to_contain_text("WWW")
        assert await page.locator(".sheet").evaluate("it => it.scrollWidth - it.clientWidth") == 0
    await expect(page.get_by_role("row")).to_have_count(3)

    await page.get_by_role("table").get_by_role("link").click()
    await expect(page.get_by_label("Trace")).to_contain_text("Completed")
    await site.crew.say(id, "And again", by=long)
    await expect(page.get_by_label("Run", exact=True)).to_have_value("2")

    await page.set_viewport_size({"width": 360, "height": 700})
    for item in await page.get_by_role("navigation").locator("a, button").all():
        await expect(item).to_be_in_viewport(ratio=1)
    for where in ("conversations", "notes", "audit", "people", "usage"):
        await console.go(where)
        await expect(page).to_have_title(f"{where.capitalize()} · Threadcrew")
        assert await page.locator(".sheet").evaluate("it => it.scrollWidth - it.clientWidth") == 0
        cell = await page.locator(".sheet td:last-child:not(:empty)").first.bounding_box()
        assert cell["width"] > 300


async def test_every_wrong_field_is_named_in_words(launch):
    operator = await signed_in(await launch())
    for path, body, message in [
        ("/schedules", {"cron": "soon", "task": "x"}, "cron: write the minute, hour, day, month"),
        ("/schedules", {"cron": "@daily"}, "The request: give either a task (with any team) or"),
        ("/schedules", {"cron": "@daily", "catch_up": 1}, "catch_up must be at least 60."),
        ("/keys", {"name": "", "scopes": 1}, "name must not be empty. scopes must be a list"),
        ("/session", {"token": "x", "name": "a\nb"}, "name: write it on one line"),
        ("/search?since=May", None, "since must be a date or a time, such as"),
    ]:
        answer = await (operator.post(path, json=body) if body else operator.get(path))
        assert answer.json()["error"]["message"].startswith(message)
