import shutil

import pytest
import pytest_asyncio
import yaml
from playwright.async_api import async_playwright, expect

from tests.support.services import require, unavailable
from tests.web.harness import ADMIN_TOKEN, PATIENCE_SECONDS, PausingModel, Site
from tests.web.hosts import website
from threadcrew.settings import Settings

# The first is Chromium without its windows, in which a test costs a third less.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
STAY_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]
FEATURES_OFF = [
    # Half of what a new context costs: pages behind its address bar, and a spare process.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"),
    # This list replaces Playwright's own, so it repeats those of them that bear on a test.
    *("AimEnabled", "AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose"),
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "LensOverlay", "MediaRouter"),
    *("NetworkTimeServiceQuerying", "OptimizationHints", "PaintHolding", "PreconnectToSearch"),
    "ThirdPartyStoragePartitioning",
]


@pytest.fixture(scope="module")
def host():
    with website() as host:
        yield host


@pytest_asyncio.fixture(loop_scope="module")
async def launch(tmp_path, sandbox_settings, host):
    """Starts a server whose model gives these replies.

    `team` becomes the default team, `custom`. `shop` becomes a site that `host` may embed.
    """
    sites = []

    async def launch(*replies, team=None, shop=None, settings=None, actions=False, **options):
        values = {"data_dir": tmp_path / f"{len(sites)}", "admin_token": ADMIN_TOKEN}
        values |= sandbox_settings
        if team:
            definition = {"name": "custom", "participants": ["CodeGenAgent"], **team}
            (tmp_path / "custom.yaml").write_text(yaml.safe_dump(definition))
            values |= {"teams_dir": tmp_path, "default_team": "custom"}
        if shop is not None:
            values["sites"] = {"shop": {"origins": [host.origin], **shop}}
        values |= settings or {}
        model = PausingModel(*replies, actions=actions)
        sites.append(Site(Settings(_env_file=None, **values), model, **options))
        await sites[-1].start()
        name = "demo" if shop is None else "shop"
        sites[-1].page = host.page(sites[-1].url, site=name, mode="page")
        return sites[-1]

    yield launch
    for site in sites:
        await site.stop()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    require("a browser")
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not executable:
        unavailable("Chromium is not on PATH. Install it to test the widget.")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    async with async_playwright() as playwright:
        arguments = [*STAY_OFFLINE, *NO_GPU, f"--disable-features={','.join(FEATURES_OFF)}"]
        browser = await playwright.chromium.launch(executable_path=executable, args=arguments)
        yield browser
        await browser.close()


@pytest_asyncio.fixture(loop_scope="module")
async def page(browser):
    """A page that fails its test on an uncaught error or a breach of the content policy."""
    context = await browser.new_context(reduced_motion="reduce")
    problems = []

    def note_breach(message):
        if "Content Security Policy" in message.text or "Trusted" in message.text:
            problems.append(message.text)

    context.on("weberror", lambda error: problems.append(error.error))
    context.on("console", note_breach)
    yield await context.new_page()
    await context.close()
    assert problems == []
