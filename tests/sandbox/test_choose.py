"""Which sandbox is picked, and what a person is told when there is none."""

import asyncio
import os
import sys

import pytest

from threadcrew.sandbox.bubblewrap import probe
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.sandbox.interface import Job, SandboxError
from threadcrew.settings import Settings

only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is Linux's")


def automatic(settings):
    return settings.model_copy(update={"sandbox": "auto"})


@pytest.fixture
def broken_bwrap(tmp_path, monkeypatch):
    def install(version="0.9.0"):
        (tmp_path / "bwrap").write_text(
            f'#!/bin/sh\n[ "$1" = --version ] && echo bubblewrap {version} && exit\n'
            "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1"
        )
        (tmp_path / "bwrap").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.setattr(os, "geteuid", lambda: 1000)
        monkeypatch.setattr(probe, "APPARMOR_SWITCH", tmp_path / "apparmor")
        return Settings(sandbox="bubblewrap", cache_dir=tmp_path)

    return install


def test_opening_touches_nothing(tmp_path, progress):
    open_sandbox(Settings(cache_dir=tmp_path / "cache"), progress)
    assert not (tmp_path / "cache").exists()


async def test_auto_prefers_docker(opened, docker_settings, progress):
    sandbox = opened(automatic(docker_settings), progress)
    assert (await sandbox.prepare()).startswith("Docker ")
    await sandbox.close()


async def test_auto_takes_bubblewrap_when_no_engine_answers(opened, bubblewrap_settings, progress):
    sandbox = opened(automatic(bubblewrap_settings), progress)
    descriptions = await asyncio.gather(sandbox.prepare(), sandbox.prepare())
    assert descriptions[0] == descriptions[1]
    assert descriptions[0].startswith("bubblewrap 0.")


async def test_a_named_sandbox_is_never_swapped_for_the_other(opened, tmp_path, progress):
    with pytest.raises(SandboxError, match="No engine answers") as raised:
        await opened(Settings(sandbox="docker", cache_dir=tmp_path), progress).prepare()
    assert "bubblewrap" not in str(raised.value)


async def test_with_no_sandbox_nothing_runs_until_there_is_one(
    opened, bubblewrap_settings, progress, monkeypatch, tmp_path
):
    sandbox = opened(automatic(bubblewrap_settings), progress)
    job = Job(("/bin/sh", "-c", f"echo ran; : > {tmp_path}/canary"))
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        with pytest.raises(SandboxError) as raised:
            await sandbox.run(job)
    assert "Install and start Docker" in str(raised.value)
    assert "sudo apt-get install bubblewrap" in str(raised.value)

    assert (await sandbox.run(job)).stdout == "ran\n"
    assert not (tmp_path / "canary").exists()


@only_on_linux
async def test_ubuntus_apparmor_rule_is_recognised(opened, broken_bwrap, progress, tmp_path):
    (tmp_path / "apparmor").write_text("1\n")
    with pytest.raises(SandboxError, match=r"(?s)uid map.*AppArmor.*userns,.*apparmor_parser"):
        await opened(broken_bwrap(), progress).prepare()


@only_on_linux
async def test_apparmor_is_not_blamed_where_it_is_off(opened, broken_bwrap, progress):
    with pytest.raises(SandboxError, match=r"uid map.*needs unprivileged user namespaces"):
        await opened(broken_bwrap(), progress).prepare()


@only_on_linux
async def test_a_bubblewrap_that_cannot_limit_disk_is_refused(opened, broken_bwrap, progress):
    with pytest.raises(SandboxError, match=r"0\.6\.1 is too old"):
        await opened(broken_bwrap("0.6.1"), progress).prepare()
