"""One pass of the main flow in Firefox, under the strictest content policy."""

import pytest

from tests.web.firefox import ENTER, firefox
from tests.web.harness import PAUSE, python

pytestmark = pytest.mark.asyncio(loop_scope="module")

CHART = "from PIL import Image\nImage.new('RGB', (7, 7)).save('chart.png')\nprint(6 * 7)"


async def test_open_ask_stream_come_back_approve_and_see_the_result(launch, host, tmp_path):
    shop = {"teams": ["coder"], "run_code": "everyone"}
    site = await launch(python(CHART, f"I will **draw**{PAUSE} it."), "It is 42.", shop=shop)
    async with firefox(tmp_path / "profile") as browser:
        await browser.open(host.page(site.url))
        await browser.click("[aria-label='Open chat']")
        await browser.sees("textarea:focus")
        await browser.type(f"Draw a chart{ENTER}")
        await browser.sees(".markdown strong", "it.textContent === 'draw'")
        site.model.go_on()
        await browser.type("And then")

        await browser.open(host.page(site.url))
        await browser.sees("textarea", "it.value === 'And then'")
        await browser.sees("[aria-label=Approval] [data-token=keyword]")
        await browser.click("button:not([aria-disabled=true])", "it.textContent === 'Approve'")
        await browser.sees("[aria-label=Result] pre", "it.textContent.trim() === '42'")
        await browser.sees("img[alt='chart.png']", "it.naturalWidth === 7")
        await browser.sees("[aria-label=Outcome]", "it.textContent.includes('Completed')")
        assert [it for it in browser.errors if f"{host.origin}/favicon.ico" not in it] == []
