"""The console's other pages, in a real browser."""

import pytest
from playwright.async_api import expect

from tests.bots.discord.driver import Driver
from tests.bots.office import Office
from tests.console.driver import Console, signed_in
from tests.web.chat import Chat
from tests.web.harness import ADMIN_TOKEN, python
from threadcrew import Person
from threadcrew.crew.crew import internals
from threadcrew.testing import Completion, ScriptedModel, tool_call

pytestmark = pytest.mark.asyncio(loop_scope="module")

ADA = Person(id="slack:U1", name="Ada")
MARKUP = "<img src=x onerror=alert(1)> totals"


async def test_a_run_from_the_live_list_to_its_trace_the_audit_a_recipe_and_a_schedule(
    launch, page
):
    thought = Completion(text=python("print(6 * 7)"), reasoning="Six sevens, surely.")
    site = await launch(thought, "It is 42.")
    console = await Console.open(page, site.url)
    await expect(page.get_by_text("No conversations yet")).to_be_visible()
    await site.crew.start("coder", MARKUP, by=ADA)
    row = page.get_by_role("row").filter(has_text=MARKUP)
    await expect(row).to_contain_text("Waiting")
    await page.get_by_label("Search messages").fill("invoices")
    await expect(page.get_by_text("Nothing matches")).to_be_visible()
    await page.get_by_label("Search messages").fill("Totals")
    await row.get_by_role("link").click()

    await console.click("Approve")
    trace = page.get_by_label("Trace")
    await expect(trace).to_contain_text("Completed")
    await trace.get_by_text("CodeGenAgent takes a turn").click()
    await expect(trace).to_contain_text("Six sevens, surely.")
    await trace.get_by_text("The prompt, as it was sent").click()
    await expect(trace).to_contain_text(site.model.requests[0].messages[0].content)
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Export Markdown").click()
    assert "Six sevens" in (await (await download.value).path()).read_text()

    await console.confirm("Save as recipe", "Save", name="answer")
    await expect(page.get_by_role("row").last).to_contain_text("answer")
    await console.confirm("Open", "Run now")
    await expect(page.get_by_label("Trace")).to_contain_text("Completed")

    await console.go("audit?person=grace")
    await expect(page.get_by_role("table")).to_contain_text("Grace (admin) adminApproved")
    await console.go("usage")
    await expect(page.get_by_role("figure", name="Runs").locator("strong")).to_have_text("2")
    await expect(page.get_by_role("figure", name="Cost").locator("strong")).to_have_text("unknown")

    await console.go("schedules")
    await console.confirm("New schedule", "Add", task="Report", cron="mondays")
    await expect(console.dialog).to_contain_text("When: write the minute, hour")
    await console.dialog.get_by_label("When").fill("0 9 1 1 *")
    await console.dialog.get_by_label("Runs").select_option("The recipe answer")
    await console.click("Add")
    await console.click("Pause")
    await expect(page.get_by_role("row").last).to_contain_text("Paused")
    [listed] = await internals(site.crew).schedules.all()
    assert (listed.state.schedule.recipe, listed.state.is_paused) == ("answer", True)
    await console.confirm("Remove", "Remove")
    await expect(page.get_by_text("No schedules")).to_be_visible()


async def test_deciding_in_the_inbox_updates_the_card_in_discord(
    page, sandbox_settings, monkeypatch
):
    async with Driver() as discord:
        discord.hurry(monkeypatch)
        discord.needs_web = True
        office = Office(discord, sandbox_settings)
        try:
            await office.open(python("print(1)"), "It is 1.", admin_token=ADMIN_TOKEN)
            await office.ada.command("Print one")
            thread = await office.thread()
            await office.card(thread)
            console = await Console.open(page, office.url, "inbox")
            await console.click("Approve")
            assert not (await office.sees(thread, r"Approved by Grace \(admin\)")).buttons
        finally:
            await office.close()
        assert discord.mischief == []


async def test_the_inbox_shows_a_schedule_in_words(page, sandbox_settings, monkeypatch):
    call = tool_call("schedule", name="Monday poem", cron="0 9 * * MON", task="Write a haiku")
    async with Driver() as discord:
        discord.hurry(monkeypatch)
        discord.needs_web = True
        office = Office(discord, sandbox_settings)
        try:
            model = ScriptedModel(call, "That is set.", actions=True)
            await office.open(model=model, admin_token=ADMIN_TOKEN)
            await office.card(thread := await office.ada.ask("A haiku every Monday"))
            console = await Console.open(page, office.url, "inbox")
            for words in ("Schedule: Monday poem", "Write a haiku", "At 09:00 on Monday"):
                await expect(page.get_by_role("main")).to_contain_text(words)
            await expect(page.get_by_role("main")).not_to_contain_text("cron")
            await console.click("Approve")
            await office.sees(thread, "That is set")
            assert len(await internals(office.crew).schedules.all()) == 1
        finally:
            await office.close()


async def test_deciding_in_the_inbox_updates_the_card_in_the_widget(launch, page):
    site = await launch(python("print(1)"), "It is 1.")
    chat = await Chat.open(page, site.page)
    await chat.say("Print one")
    await expect(chat.button("Approve")).to_be_visible()
    operator = await signed_in(site)
    [waiting] = (await operator.get("/inbox")).json()["waiting"]
    await operator.approve(f"/conversations/{waiting['conversation']['id']}")
    await expect(chat.log).to_contain_text("Approved")
    await expect(chat.button("Approve")).to_have_count(0)


async def test_a_note_is_added_linked_from_a_run_corrected_and_deleted(launch, page):
    site = await launch("Hello.")
    notes, console = internals(site.crew).notes, await Console.open(page, site.url, "notes")
    await console.confirm("New note", "Save", text=MARKUP)
    await expect(page.get_by_role("row").last).to_contain_text(MARKUP)
    await notes.add("channel:slack:C9", "Elsewhere", by=ADA)
    await console.go(f"conversation?id={await site.crew.start('coder', 'Hi', by=ADA)}")
    await page.get_by_role("link", name="1 note").click()
    await expect(page.get_by_role("row")).to_have_count(2)
    await console.confirm("Correct", "Save", text="Totals are net.")
    await page.get_by_role("link", name="Show all notes").click()
    row = page.get_by_role("row").filter(has_text="Totals are net.")
    await expect(row).to_contain_text("Grace")
    await console.confirm("Delete", "Delete", row)
    await expect(row).to_have_count(0)
    assert [note.text for note in await notes.all()] == ["Elsewhere"]


async def test_a_key_is_shown_once_and_revoked_and_signing_out_closes_the_console(launch, page):
    site = await launch()
    console = await Console.open(page, site.url, "keys")
    await console.confirm("New key", "Create", name="nightly", teams="coder", days="7")
    token = (await console.dialog.locator("pre").inner_text()).strip()
    key = await internals(site.crew).keys.verify(token)
    assert (key.name, key.scopes, key.teams) == ("nightly", ("ask",), ("coder",))
    await console.click("Close")
    await console.confirm("Revoke", "Revoke")
    await expect(page.get_by_role("row").last).to_contain_text("Revoked")
    assert token not in await page.content()
    assert await internals(site.crew).keys.verify(token) is None

    assert await page.evaluate("document.cookie") == ""
    await console.click("Sign out")
    await expect(page.get_by_label("Admin token")).to_be_visible()
    await expect(page.get_by_role("navigation")).to_have_count(0)


async def test_a_schedule_keeps_a_recipes_file_and_a_repair_takes_the_recipes_name(launch, page):
    shout, mended = (
        python(f"print(open('in.txt').read().{it}") for it in ("split()[1])", "upper())")
    )
    site = await launch(shout, "Done.", mended, "Done.", team={"max_rounds": 9})
    parts, id = internals(site.crew), await site.crew.start(None, "Go", files={"in.txt": b"a b"})
    await site.admin.approve(f"/conversations/{id}")
    await site.admin.until(f"/conversations/{id}", "run_finished")
    await parts.recipes.save(id, "shout", by=Person(id="admin", name="Admin", admin=True))

    console = await Console.open(page, site.url, "schedules")
    await console.click("New schedule")
    await console.dialog.get_by_label("Runs").select_option("The recipe shout")
    await expect(console.dialog).to_contain_text("For fresh input")
    file = {"name": "march.txt", "mimeType": "text/plain", "buffer": b"kept"}
    await console.dialog.get_by_label("in.txt").set_input_files(file)
    await console.dialog.get_by_label("Post to").fill("slack:C1")
    await console.click("Add")
    await expect(console.dialog).to_contain_text("Post to: No Slack bot is running")
    await parts.store.take_slot("duty:slack", "a bot elsewhere", limit=1, seconds=600)
    await console.click("Add")
    await expect(page.get_by_role("row").last).to_contain_text("With its copy of in.txt")
    await parts.store.free_slot("duty:slack", "a bot elsewhere")
    await console.click("Pause")
    await expect(page.get_by_role("row").last).to_contain_text("No Slack bot is running")
    await console.click("Resume")
    await expect(page.get_by_role("button", name="Pause")).to_be_visible()

    await parts.schedules.fire_due((await parts.schedules.all())[0].next_tick)
    [fired] = await parts.schedules.all()
    await console.go(f"conversation?id={fired.state.last_conversation}")
    await console.click("Approve")
    await expect(page.get_by_role("log")).to_contain_text("KEPT")
    await console.click("Save as recipe")
    await console.dialog.get_by_label("Replace shout").check()
    await console.click("Save")
    await expect(page.get_by_role("heading", name="Recipes")).to_be_visible()
    assert "upper" in (await parts.recipes.get("shout")).recipe.proposal.files[0].code
