"""Building teams on the canvas, in a real browser."""

from itertools import pairwise

import pytest
import yaml
from playwright.async_api import expect

from tests.bots.office import Office
from tests.bots.slack.driver import Driver
from tests.console.driver import Console
from tests.web.harness import ADMIN_TOKEN, PAUSE, PausingModel, python
from threadcrew.crew.crew import internals
from threadcrew.teams.files.folder import BUILT_IN

pytestmark = pytest.mark.asyncio(loop_scope="module")

SQUARE = python("def square(n):\n    return n * n\n\nprint(square(7))")
TESTS = python("from main import square\n\ndef test_square():\n    assert square(3) == 9")


async def test_a_team_is_dragged_together_tried_saved_and_started_from_slack(
    page, sandbox_settings
):
    async with Driver("http") as slack:
        office = Office(slack, sandbox_settings)
        model = PausingModel(f"One moment.{PAUSE} {SQUARE}", TESTS, SQUARE, TESTS)
        try:
            await office.open(model=model, admin_token=ADMIN_TOKEN)
            console = await Console.open(page, office.url, "team")
            await console.panel.get_by_label("Name").fill("squares")
            await console.panel.get_by_label("Running code").select_option("Once a run")
            chain = ["Task", "Coder", "Tester", "Tests pass", "Human review", "Output"]
            for row, piece in enumerate(chain[1:]):
                await console.drag_in(piece, 130 + 380 * (row % 2), 130 + 125 * row)
            await console.confirm("Save", "Save version")
            await expect(console.dialog).to_contain_text("not connected")
            await console.click("Cancel")
            for source, target in pairwise(chain):
                await console.connect(source, target)
                await expect(console.edge(f"{source} to {target}")).to_be_attached()
            await console.piece("Coder").click()
            await console.panel.get_by_label("Prompt").fill("You write tiny functions.")

            await console.click("Test run")
            await page.get_by_placeholder("A task to try").fill("Square seven")
            await page.keyboard.press("Enter")
            await expect(console.panel).to_contain_text("One moment.")
            await expect(console.piece("Coder")).to_have_attribute("aria-current", "step")
            model.go_on()
            await console.click("Approve")
            await expect(console.piece("Human review")).to_have_attribute("aria-current", "step")
            await console.click("Accept")
            await expect(console.piece("Output")).to_have_attribute("aria-current", "step")
            await expect(console.panel).to_contain_text("Verified")

            await console.confirm("Save", "Save version")
            await expect(page.locator(".about")).to_have_text("Version 1")
            await office.ada.command("Square seven", team="squares")
            thread = await office.thread()
            await office.card(thread, r"n \* n")
            assert "You write tiny functions." in office.prompt()

            await console.go("inbox")
            await console.click("Approve")
            await office.sees(thread, r"Approved by Grace \(admin\)")
            await office.ada.click(await office.sees(thread, button="Accept"), "Accept")
            assert "Verified" in (await office.ending(thread)).text
            await expect(page.get_by_text("Nothing is waiting")).to_be_visible()
        finally:
            await office.close()
        assert slack.mischief == []


async def test_every_built_in_team_goes_from_yaml_to_canvas_and_back_unchanged(launch, page):
    site = await launch()
    console = await Console.open(page, site.url, "teams")
    files = sorted(BUILT_IN.glob("*.yaml"))
    assert len(files) >= 8
    for file in files:
        original, team = file.read_text(), internals(site.crew).teams.get(file.stem)
        await console.go(f"team?name={file.stem}")
        await expect(page.get_by_role("heading", level=1)).to_have_text(team.name)
        for member in team.members:
            await expect(console.piece(member.name)).to_be_visible()
        assert await console.yaml() == original

        # An edit and its opposite make the canvas write all of the YAML out itself.
        await console.piece(team.members[0].name).click()
        await console.panel.get_by_label("Temperature").fill("0.5")
        assert (
            internals(site.crew).teams.read(await console.yaml(), team.name).agents[0].temperature
            == 0.5
        )
        await console.panel.get_by_label("Temperature").fill("")
        written = await console.yaml()
        assert internals(site.crew).teams.read(written, team.name) == team
        assert written.count("#") == original.count("#")


async def test_edges_set_the_order_and_the_rules_and_every_step_can_be_undone(launch, page):
    site = await launch()
    console = await Console.open(page, site.url, "team?name=pipeline")
    await console.connect("Coder", "Repairer")
    await expect(console.edge("Repairer to Tester")).to_be_attached()
    await console.connect("Tester", "Coder")
    await expect(console.edge("Tester to Coder, if it fails")).to_be_attached()
    await console.piece("Coder").click()
    await console.panel.get_by_label("Name").fill("Author")
    await page.keyboard.press("Enter")
    team = internals(site.crew).teams.read(await console.yaml(), "pipeline")
    assert [each.name for each in team.members][1:4] == ["Author", "Repairer", "Tester"]
    assert [dict(rule) for rule in team.rules] == [
        {"after": "Tester", "when": "fail", "next": "Author"}
    ]

    await console.piece("Tester").click()
    await page.keyboard.press("Delete")
    team = internals(site.crew).teams.read(await console.yaml(), "pipeline")
    assert (len(team.members), team.rules) == (4, ())
    for _ in range(4):
        await page.keyboard.press("Control+z")
    assert await console.yaml() == (BUILT_IN / "pipeline.yaml").read_text()
    await console.click("Redo")
    await expect(console.edge("Coder to Repairer")).to_be_attached()


async def test_mistakes_show_in_place_and_other_yaml_is_never_misdrawn(launch, page):
    site = await launch()
    console = await Console.open(page, site.url, "team?name=review")
    await console.piece("Reviewer").click()
    # Unquoted, the server would take either of these for a slip in the YAML.
    for prompt in ("Rules:\nBe brief.", "Is it right?"):
        await console.panel.get_by_label("Prompt").fill("Plain")
        await console.panel.get_by_label("Prompt").fill(prompt)
        team = internals(site.crew).teams.read(await console.yaml(), "review")
        assert team.agents[1].system_message == prompt
    await console.panel.get_by_label("Tools").fill("shell")
    await expect(console.piece("Reviewer")).to_contain_text("no tool called 'shell'")
    await expect(console.piece("Coder")).to_have_attribute("data-wrong", "false")
    await console.confirm("Save", "Save version")
    await expect(console.dialog).to_contain_text("no tool called 'shell'")
    await console.click("Cancel")

    await console.type_yaml("name: [review")
    await expect(page.get_by_role("alert")).to_contain_text("Line 1: this [ or { is not closed")
    anchored = "name: review\nparticipants:\n- &a {name: 'no', temperature: 1}\n- {<<: *a, name: B}"
    await console.type_yaml(anchored)
    await console.click("Rewrite it in the plain form")
    await expect(console.edge("no to B")).to_be_attached()
    teams = internals(site.crew).teams
    assert teams.read(await console.yaml(), "") == teams.read(anchored, "")


async def test_unsaved_work_outlasts_another_page_and_an_old_version_is_restored(launch, page):
    site = await launch()
    console = await Console.open(page, site.url, "team?name=coder")
    for number, turns in enumerate(("3", "4"), start=1):
        await console.panel.get_by_label("Turns").fill(turns)
        await page.get_by_role("link", name="Teams").click()
        await console.go("team?name=coder")
        await console.confirm("Save", "Save version", note=f"{turns} turns")
        await expect(page.locator(".about")).to_have_text(f"Version {number}")
    await console.click("Versions")
    await console.confirm("Restore", "Restore")
    await expect(page.locator(".about")).to_have_text("Version 3")
    assert yaml.safe_load(await console.yaml())["max_rounds"] == 3
    assert internals(site.crew).teams.get("coder").max_rounds == 3
    await console.confirm("Withdraw", "Withdraw")
    await expect(page.locator(".about")).to_have_text("Built in")
    assert internals(site.crew).teams.get("coder").max_rounds == 10


async def test_the_canvas_loses_no_move_no_test_run_and_no_withdrawn_team(launch, page):
    site = await launch("Hello there.", "APPROVE")
    console = await Console.open(page, site.url, "team")
    await console.type_yaml(
        "name: own\npattern: sequential\nchecks: [{file: a.txt}]\nparticipants:\n"
        "- {name: Coder, type: CodeGenAgent}\n- {name: Reviewer, type: CriticAgent}"
    )
    for edge in ("Coder to File exists", "File exists to Reviewer"):
        await expect(console.edge(edge)).to_be_attached()
    await console.confirm("Save", "Save version")
    about = page.locator(".about")
    await expect(about).to_have_text("Version 1")

    await console.click("Test run")
    await page.get_by_placeholder("A task to try").fill("Greet me")
    await page.keyboard.press("Enter")
    await page.get_by_role("link", name="Open the trace").click()
    await expect(page.get_by_label("Trace")).to_be_visible()
    await page.go_back()
    await expect(console.panel.get_by_text("Greet me")).to_be_visible()

    async def move():
        await console.piece("Coder").hover()
        box = await console.piece("Coder").bounding_box()
        await page.mouse.down()
        await page.mouse.move(box["x"] + 40, box["y"], steps=3)
        await page.mouse.up()
        await expect(about).to_contain_text("Not saved")

    await move()
    await console.confirm("Save", "Save version")
    await expect(about).to_have_text("Version 2")
    await move()
    await console.click("Versions")
    await console.confirm("Restore", "Restore")
    await console.click("Cancel")
    await console.confirm("Withdraw", "Withdraw")
    await console.dialog.get_by_label("Discard my unsaved changes").check()
    assert len(await internals(site.crew).saved_teams.versions("own")) == 2
    await console.click("Withdraw", console.dialog)
    await expect(about).to_have_text("Withdrawn")

    await console.go("teams")
    await page.get_by_role("link", name="own Withdrawn").click()
    await console.click("Versions")
    await console.confirm(
        "Restore", "Restore", page.get_by_role("listitem").filter(has_text="Version 1")
    )
    await expect(about).to_have_text("Version 4")


async def test_around_a_manager_the_checks_follow_whoever_writes_code(launch, page):
    team = {
        "pattern": "hierarchical",
        "participants": ["SupervisorAgent", "CodeGenAgent", "CriticAgent"],
        "checks": [{"lint": True}],
    }
    console = await Console.open(page, (await launch(team=team)).url, "team?name=custom")
    await expect(console.piece("Lint")).to_be_visible()
    assert [edge for edge in await console.edges() if "Lint" in edge] == ["CodeGenAgent to Lint"]
