"""What streaming and scrolling cost Chromium with 500 messages on screen, against 10."""

import asyncio
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.async_api import async_playwright, expect

from tests.web.chat import Chat
from tests.web.conftest import BROWSERS, STAY_OFFLINE
from tests.web.harness import Site
from threadcrew import Settings
from threadcrew.testing import ScriptedModel

TARGET_RATIO = 1.25
"""Of the time between frames. One dropped frame in twenty makes it 2."""
SIZES = (10, 500)
REPEATS = 3
ANSWER = (
    "Returns rose **a little** in the north, and `refunds` with them.\n\n- One point\n- Another\n\n"
    "```sql\nSELECT region, count(*) FROM returns GROUP BY region;\n```\n\n"
)
TALKER = "participants: [{name: Writer}]\nbudget: {tokens: 5000000}"
UNLIMITED = {"messages_per_minute": 10**6, "tokens_per_day": 10**12}
WATCH_FRAMES = """(log, scrolls) => {
    window.gaps = [];
    const mine = gaps;
    let last;
    const frame = (now) => {
        if (last) mine.push(now - last);
        last = now;
        if (scrolls) log.scrollTop = log.scrollTop > 0 ? log.scrollTop - 200 : log.scrollHeight;
        if (mine === gaps) requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
}"""


class PacedModel(ScriptedModel):
    seconds_per_word = 0

    async def complete(self, request, on_text):
        text = ANSWER * 8 if self.seconds_per_word else ANSWER
        paced = ScriptedModel(text, context_window=10**6, seconds_per_word=self.seconds_per_word)
        return await paced.complete(request, on_text)


async def frames(chat, work, *, scrolls):
    """The main thread's CPU for each frame, and the 95th percentile between frames, in ms."""
    devtools = await chat.page.context.new_cdp_session(chat.page)
    await devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    await chat.log.evaluate(WATCH_FRAMES, scrolls)
    await work()
    gaps = await chat.page.evaluate("(() => { const all = gaps; gaps = []; return all })()")
    metrics = (await devtools.send("Performance.getMetrics"))["metrics"]
    busy = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
    await devtools.detach()
    return 1000 * busy / len(gaps), statistics.quantiles(gaps, n=20)[-1]


async def measure(site, browser, size):
    page = await (await browser.new_context()).new_page()
    chat = await Chat.open(page, site.url)
    site.model.seconds_per_word = 0
    await chat.say("How were returns?")
    conversation = f"/conversations/{await chat.conversation()}"
    token = await page.evaluate("JSON.parse(Object.values(localStorage)[0]).token")
    await page.goto("about:blank")
    visitor, seq = await site.visitor(token), 0

    async def answered():
        nonlocal seq
        seq = (await visitor.until(conversation, "run_finished", seq))["seq"]

    await answered()
    for _ in range(size // 2 - 1):
        await visitor.post(f"{conversation}/messages", json={"text": "And the week before?"})
        await answered()
    await page.goto(site.url)
    await expect(page.get_by_role("article")).to_have_count(size, timeout=60_000)
    await expect(page.locator("[data-token]").last).to_be_attached()

    site.model.seconds_per_word = 0.02
    scrolling = [await frames(chat, lambda: asyncio.sleep(3), scrolls=True) for _ in range(REPEATS)]
    streaming = []
    for _ in range(REPEATS):
        await chat.say("Say more")
        streaming.append(await frames(chat, answered, scrolls=False))
    await page.context.close()
    return [[*map(statistics.median, zip(*runs, strict=True))] for runs in (streaming, scrolling)]


async def main(folder):
    limits = dict.fromkeys(("person", "channel", "overall"), UNLIMITED)
    settings = Settings(data_dir=folder, teams_dir=folder, default_team="talker", limits=limits)
    site = Site(settings, PacedModel(context_window=10**6))
    await site.start()
    async with async_playwright() as playwright:
        executable = next(filter(None, map(shutil.which, BROWSERS)))
        browser = await playwright.chromium.launch(executable_path=executable, args=STAY_OFFLINE)
        short, long = [await measure(site, browser, size) for size in SIZES]
    await site.stop()
    for name, (a, gap_a), (b, gap_b) in zip(("Streaming", "Scrolling"), short, long, strict=True):
        print(
            f"{name}: CPU a frame {a:.1f} to {b:.1f} ms ({b / a:.2f}x); "
            f"95th percentile between frames {gap_a:.0f} to {gap_b:.0f} ms"
        )
    return max(b / a for (_, a), (_, b) in zip(short, long, strict=True))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "talker.yaml").write_text(TALKER)
        sys.exit(asyncio.run(main(folder)) > TARGET_RATIO)
