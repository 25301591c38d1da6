"""The browser's time zone reaches the run."""

import pytest
from playwright.async_api import expect

from tests.console.driver import signed_in
from tests.web.chat import Chat
from tests.web.harness import Caller

pytestmark = pytest.mark.asyncio(loop_scope="module")


def system_message(site):
    return site.model.requests[-1].messages[0].content


async def test_the_widget_sends_it_from_another_origin(launch, browser):
    site = await launch(
        "Hello.", shop={"teams": ["custom"]}, team={"participants": [{"name": "A"}]}
    )
    async with await browser.new_context(timezone_id="Asia/Tokyo") as context:
        chat = await Chat.open(await context.new_page(), site.page)
        await chat.say("Hello")
        await expect(chat.log).to_contain_text("Hello.")
    assert "Asia/Tokyo" in system_message(site)


async def test_what_is_no_zone_falls_back_on_the_setting(launch):
    names = {b"Asia/Calcutta": "Asia/Calcutta"}
    names |= dict.fromkeys([b"Etc/Unknown", b"../UTC", b"\xff" * 3000, b""], "America/Lima")
    site = await launch(*["Hello."] * 2 * len(names), settings={"timezone": "America/Lima"})
    for caller in (await site.visitor(), Caller((await signed_in(site)).http)):
        for sent, zone in names.items():
            answer = await caller.post(
                "/conversations", json={"text": "Hello"}, headers={b"X-Timezone": sent}
            )
            await caller.until(f"/conversations/{answer.json()['id']}", "run_finished")
            assert zone in system_message(site)
