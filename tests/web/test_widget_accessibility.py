"""axe-core on every state, and what it cannot judge. Set SCREENSHOTS to a folder to see them."""

import os
from datetime import timedelta
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.support.services import unavailable
from tests.web.chat import Chat
from tests.web.harness import PAUSE, python
from tests.web.tour import TOURS
from threadcrew.access import quotas

pytestmark = pytest.mark.asyncio(loop_scope="module")

AXE = Path(__file__).parents[2] / "widget/ui/node_modules/axe-core/axe.min.js"
VIOLATIONS = """async (options) => (await axe.run(document, options)).violations.flatMap(
    (rule) => rule.nodes.map((node) => `${rule.id} at ${node.target}: ${node.failureSummary}`))"""
SCREENS = {"phone": {"width": 390, "height": 780}, "desktop": {"width": 1100, "height": 840}}
CODERS = {"teams": ["coder"], "run_code": "everyone"}


@pytest.mark.parametrize("tour", TOURS)
async def test_axe_finds_no_violation_in_any_state(tour, launch, host, page, monkeypatch):
    if not AXE.exists():
        unavailable("axe-core is not installed. Run `npm ci` in widget/ui.")
    monkeypatch.setattr(quotas, "RATE_PERIOD", timedelta(days=365))
    await page.set_viewport_size(SCREENS["desktop"])
    violations = {}

    async def visit(state, subject=None):
        if not await page.evaluate("'axe' in window"):
            await page.evaluate(AXE.read_text())
        if folder := os.environ.get("SCREENSHOTS"):
            await photograph(page, Path(folder, state), subject)
        # Only colours differ between the themes.
        for theme, options in ("dark", {"runOnly": ["color-contrast"]}), ("light", {}):
            await page.emulate_media(color_scheme=theme)
            if found := await page.evaluate(VIOLATIONS, options):
                violations[state, theme] = found

    await tour(launch, host, page, visit)
    assert violations == {}


async def photograph(page, stem, subject):
    for screen, size in SCREENS.items():
        await page.set_viewport_size(size)
        for theme in ("light", "dark"):
            await page.emulate_media(color_scheme=theme)
            if subject:
                await subject.evaluate("(it) => it.scrollIntoView()")
            await page.screenshot(path=f"{stem}-{screen}-{theme}.png")
    if subject:
        await page.get_by_role("log").evaluate("(log) => log.scrollTo(0, log.scrollHeight)")


async def test_a_whole_task_can_be_done_by_keyboard(launch, host, page):
    async def tab_to(target, key="Tab"):
        for _ in range(12):
            if await target.evaluate("(it) => it.matches(':focus-visible')"):
                return
            await page.keyboard.press(key)
        pytest.fail(f"{key} never reaches {target}.")

    site = await launch(python("if True:\n    print(1)"), "Done.", shop=CODERS)
    chat = await Chat.open(page, host.page(site.url))
    await tab_to(chat.button("Open chat"))
    await page.keyboard.press("Enter")
    await expect(chat.box).to_be_focused()
    await page.keyboard.type("Print\n")
    await tab_to(chat.button("Edit"), "Shift+Tab")
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("Code of main.py")).to_be_focused()
    for key in ("ArrowDown", "End", "Enter", *"print(2)"):
        await page.keyboard.press(key)
    await tab_to(chat.button("Approve"))
    await page.keyboard.press("Space")
    await expect(chat.cards("Result").locator("pre")).to_have_text("1\n2")
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("button", name="Open chat")).to_be_focused()


async def test_a_reply_is_announced_once_whole_and_motion_is_optional(launch, host, page):
    site = await launch(f"So far{PAUSE}, so good.", shop=CODERS)
    chat = await Chat.open(page, host.page(site.url, mode="page"))
    await chat.say("Hi")
    reply = chat.messages("CodeGenAgent")
    liveness = "(it) => it.closest('[aria-live]').ariaLive"
    assert await reply.evaluate(liveness) == "off"

    moving = "(log) => log.getAnimations({ subtree: true }).length"
    assert await chat.log.evaluate(moving) == 0
    await page.emulate_media(reduced_motion="no-preference")
    assert await chat.log.evaluate(moving) > 0

    site.model.go_on()
    await expect(chat.button("Stop")).to_be_hidden()
    assert await reply.evaluate(liveness) == "polite"
