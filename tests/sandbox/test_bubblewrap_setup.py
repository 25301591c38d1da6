"""Setting up the folders that bubblewrap uses in place of an image."""

import os
import subprocess
import sys

import pytest

from threadcrew.sandbox.bubblewrap.toolchain import build_once
from threadcrew.sandbox.interface import SandboxError

BUILDER = """
import sys, time
from pathlib import Path
from threadcrew.sandbox.bubblewrap.toolchain import build_once

def build(target):
    (target / "first").touch()
    print("building", flush=True)
    time.sleep(float(sys.argv[2]))
    (target / "second").touch()

build_once(Path(sys.argv[1]), build)
"""


def start_builder(folder, seconds):
    command = [sys.executable, "-c", BUILDER, folder, str(seconds)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_two_processes_build_once(tmp_path):
    builders = [start_builder(tmp_path / "tools", 1) for _ in range(2)]
    assert sorted(builder.communicate()[0] for builder in builders) == ["", "building\n"]
    assert (tmp_path / "tools/second").exists()


def test_a_killed_build_is_cleared_away_and_done_again(tmp_path):
    with start_builder(tmp_path / "tools", 600) as killed:
        killed.stdout.readline()
        killed.kill()
    assert not (tmp_path / "tools").exists()

    assert start_builder(tmp_path / "tools", 0).communicate()[0] == "building\n"
    assert (tmp_path / "tools/second").exists()
    assert not list(tmp_path.glob("*.partial"))


def test_another_user_can_read_the_result_whatever_the_umask(tmp_path):
    previous = os.umask(0o077)
    try:
        build_once(tmp_path / "tools", lambda target: (target / "file").touch())
    finally:
        os.umask(previous)
    assert (tmp_path / "tools").stat().st_mode & 0o777 == 0o755
    assert (tmp_path / "tools/file").stat().st_mode & 0o777 == 0o644


async def test_packages_that_cannot_be_had_are_explained(
    opened, bubblewrap_settings, progress, tmp_path, monkeypatch
):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    settings = bubblewrap_settings.model_copy(update={"cache_dir": tmp_path})
    with pytest.raises(SandboxError, match=r"No matching distribution.*Check that pip can reach"):
        await opened(settings, progress).prepare()
    assert "Installing numpy" in progress.notes[0]
    assert [path.name for path in tmp_path.glob("sandbox/*") if path.is_dir()] == []
