"""`threadcrew sandbox build` and `threadcrew doctor`."""

import asyncio
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.sandbox.site import PAGES, WHEEL
from threadcrew import diagnostics
from threadcrew.cli import doctor
from threadcrew.cli.sandbox import app
from threadcrew.errors import SetupError
from threadcrew.progress import Progress
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.sandbox.docker.image import ImageBuilder
from threadcrew.sandbox.interface import Job, SandboxError
from threadcrew.sandbox.proving import try_each_limit
from threadcrew.settings import Settings


async def test_every_limit_holds(opened, docker_settings):
    held = await try_each_limit(opened(docker_settings, sandbox_spares=0))
    assert len(held) == 10 and all(held.values()), held


async def test_a_limit_that_does_not_hold_is_reported(opened, bubblewrap_settings):
    real = opened(bubblewrap_settings, sandbox_spares=0)

    class Lax:
        async def run(self, job):
            loose = {"memory_mb": 1024, "processes": 100, "disk_mb": 64, "output_mb": 8}
            return await real.run(replace(job, policy=job.policy.model_copy(update=loose)))

    failed = {name for name, held in (await try_each_limit(Lax())).items() if not held}
    assert failed == {"memory", "processes", "disk", "output"}


async def test_doctor_runs_other_packages_trials(monkeypatch, capfd):
    async def says(finding):
        return finding

    async def fails(settings):
        raise SetupError("No token.")

    added = {
        "quiet": lambda settings: says(None),
        "wary": lambda settings: says(diagnostics.Risky("Too open.")),
        "broken": fails,
    }
    monkeypatch.setattr(doctor, "installed_diagnostics", lambda: added)
    Path("teams").mkdir()  # noqa: ASYNC240
    team = "participants: [CodeGenAgent]\nsandbox: {hosts: [shop.example]}"
    Path("teams/scraper.yaml").write_text(team)  # noqa: ASYNC240
    assert not await doctor.diagnose(Settings(sandbox="docker", teams_dir="teams"))
    shown = capfd.readouterr().out
    assert "! wary: Too open.\n✗ broken: No token." in shown and "quiet" not in shown
    assert "THREADCREW_SANDBOX_HOSTS does not allow shop.example (team scraper)" in shown


@pytest.fixture
def image_with_a_wheel(docker_engine, docker_settings, monkeypatch, tmp_path):
    """The usual image, in which pip finds one package and asks no index."""
    (tmp_path / WHEEL).write_bytes(PAGES[f"/{WHEEL}"])
    with docker_engine.client() as client:
        base = ImageBuilder(client.api, docker_settings, Progress()).sandbox_image()
        client.api.tag(base, "threadcrew-test", "usual")
        (tmp_path / "Dockerfile").write_text(
            "FROM threadcrew-test:usual\nENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/w\nCOPY *.whl /w/"
        )
        image, _ = client.images.build(path=str(tmp_path), rm=True)
    monkeypatch.setenv("THREADCREW_SANDBOX", "docker")
    monkeypatch.setenv("THREADCREW_SANDBOX_IMAGE", image.id)


async def greet():
    sandbox = open_sandbox(Settings(), Progress())
    try:
        return await sandbox.run(Job(("python", "-c", "import greeting; print(greeting.WORD)")))
    finally:
        await sandbox.close()


def test_build_adds_a_package_for_later_runs(image_with_a_wheel, monkeypatch, tmp_path):
    monkeypatch.setenv("THREADCREW_CACHE_DIR", str(tmp_path / "cache"))
    with pytest.raises(SandboxError, match=r"(?s)greetnig.*Check the packages' names"):
        CliRunner().invoke(app, ["build", "greetnig"], catch_exceptions=False)
    assert not Path(".env").exists()

    CliRunner().invoke(app, ["build", "greeting"], catch_exceptions=False)
    assert asyncio.run(greet()).stdout == "installed\n"


def test_bubblewrap_cannot_add_system_packages(bubblewrap_cache, monkeypatch):
    monkeypatch.setenv("THREADCREW_CACHE_DIR", str(bubblewrap_cache))
    with pytest.raises(SetupError, match="this machine's own programs"):
        CliRunner().invoke(app, ["build", "--apt", "golang-go"], catch_exceptions=False)
