"""A sandbox that lacks this release's packages works meanwhile, and goes on if they never come."""

import asyncio
import subprocess
import tempfile
import threading
import uuid
from pathlib import Path

import pytest

from tests.support.threads import team
from threadcrew.sandbox import shipped, upgrades
from threadcrew.sandbox.bubblewrap import interpreter
from threadcrew.sandbox.bubblewrap.toolchain import Toolchain
from threadcrew.sandbox.interface import INSTALLED_PACKAGES, Job, SandboxError
from threadcrew.settings import Settings

ONLY_SCIPY = """
import pathlib
packages = pathlib.Path(__file__).with_name("packages")
packages.mkdir()
(packages / "scipy.py").write_text("print('here')")
"""
OFFLINE = "raise SystemExit('no network')"
IMPORT = Job(("python", "-c", "import scipy"), conversation="one")


@pytest.fixture(scope="module")
def own_cache(bubblewrap_cache):
    """With only what 0.1.0 would have left there."""
    shared = bubblewrap_cache / "sandbox"
    core = Toolchain(shared, Settings())._pythons[0]
    with tempfile.TemporaryDirectory(dir=bubblewrap_cache) as folder:
        (Path(folder) / "sandbox").mkdir()
        subprocess.run(["cp", "-al", core, Path(folder) / "sandbox"], check=True)
        yield Path(folder)


@pytest.fixture
def own(own_cache):
    for failure in own_cache.glob("sandbox/*.failed"):
        failure.unlink()
    return {"cache_dir": own_cache, "sandbox_office": True, "sandbox_spares": 0}


@pytest.fixture
def installer(monkeypatch):
    """Stands in for the downloads, under a name that no cache has seen."""

    read = shipped.image_files

    def without_git(*names):
        return {name: text.split(b"RUN command -v git")[0] for name, text in read(*names).items()}

    def use(code):
        monkeypatch.setattr(shipped, "image_files", without_git)
        files = shipped.office_files() | {"install_office.py": f"{code}#{uuid.uuid4()}".encode()}
        monkeypatch.setattr(shipped, "office_files", lambda: files)

    return use


async def test_jobs_do_not_wait_and_then_get_the_packages(
    opened, settings, own, installer, monkeypatch
):
    installer(ONLY_SCIPY)
    sandbox, downloaded = opened(settings, upgrade="meanwhile", **own), threading.Event()
    backend = type(sandbox._pools[0].backend)
    upgrade = backend.upgrade
    monkeypatch.setattr(
        backend, "upgrade", lambda *a, **k: downloaded.wait(60) and upgrade(*a, **k)
    )
    assert "No module named 'scipy'" in (await sandbox.run(IMPORT)).stderr
    assert (await sandbox.contents()).packages == INSTALLED_PACKAGES

    downloaded.set()
    async with asyncio.timeout(300):
        while "scipy" not in (await sandbox.contents()).packages:
            await asyncio.sleep(0.1)
    assert (await sandbox.run(IMPORT)).stdout == "here\n"


async def test_offline_it_says_so_once_and_goes_on(opened, settings, own, installer, progress):
    installer(OFFLINE)
    for _ in range(2):
        assert (await opened(settings, progress, **own).contents()).packages == INSTALLED_PACKAGES
    [warning] = progress.warnings
    assert "no network" in warning and "threadcrew sandbox build" in warning
    assert progress.notes.count(shipped.OFFICE_TITLE) == 1

    with pytest.raises(SandboxError, match="no network"):
        await opened(settings, progress, "or_fail", **own).prepare()


async def test_it_tries_again_later(opened, bubblewrap_settings, own, installer, monkeypatch):
    installer(OFFLINE)
    await opened(bubblewrap_settings, **own).prepare()
    installer(ONLY_SCIPY)
    assert "scipy" not in (await opened(bubblewrap_settings, **own).contents()).packages
    monkeypatch.setattr(upgrades, "RETRY_SECONDS", 0)
    assert "scipy" in (await opened(bubblewrap_settings, **own).contents()).packages


async def test_an_earlier_releases_packages_serve_until_ours_can_be_had(
    opened, bubblewrap_settings, own, progress, monkeypatch
):
    lists = [b"numpy==99\n", *shipped.core_lists()]
    monkeypatch.setattr(shipped, "core_lists", lambda: lists)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setattr(interpreter, "copy_interpreter", lambda target: target)  # It is never run.
    sandbox = opened(bubblewrap_settings, progress, **own)
    assert (await sandbox.run(Job(("python", "-c", "import numpy")))).exit_code == 0
    assert "numpy==99" in progress.warnings[0]


@pytest.mark.parametrize("download", [ONLY_SCIPY, OFFLINE], ids=["online", "offline"])
async def test_a_model_is_told_only_of_what_is_there(threads, own, installer, download):
    installer(download)
    thread = await threads.ask(team(), "Test it", "No need.", actions=True, settings=own)
    assert ("scipy" in thread.prompt(0)) == (download == ONLY_SCIPY)
    assert "pandas" in thread.prompt(0)
    assert "seaborn" not in thread.prompt(0) and "fonts" not in thread.prompt(0)
