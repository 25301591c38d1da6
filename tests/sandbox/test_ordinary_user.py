"""Run by root, this runs the contract again as an ordinary user, on both sandboxes."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent
UID = 4242
# Whatever could depend on who started the sandbox. WHOLE_CONTRACT=1 adds the rest.
CONTRACT = ["test_isolation.py", "test_limits.py::test_processes"]
if os.environ.get("WHOLE_CONTRACT"):
    PARTS = "figures isolation languages lifetime limits network reuse running workspace"
    CONTRACT = [f"test_{part}.py" for part in PARTS.split()]


def opening_up(folders, staging):
    """Commands that, in a mount namespace, let anyone reach these folders and none beside them."""
    closed = {
        folder: barrier
        for folder in folders
        for barrier in folder.parents
        if not barrier.stat().st_mode & 0o001
    }
    staged = {folder: staging / str(number) for number, folder in enumerate(closed)}
    for folder, stage in staged.items():
        yield from (["mkdir", stage], ["mount", "--bind", folder, stage])
    for barrier in set(closed.values()):
        yield ["mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", barrier]
    for folder, stage in staged.items():
        yield from (["mkdir", "-p", folder], ["mount", "--bind", stage, folder])


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests have just run as an ordinary user")
@pytest.mark.timeout(900)
def test_the_contract_holds_for_an_ordinary_user(docker_engine, bubblewrap_cache):
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        home, root = Path(name), HERE.parents[1]
        cache = home / ".cache/threadcrew-tests/sandbox"
        cache.mkdir(parents=True)
        for folder in (cache, *cache.parents[:3]):
            os.chown(folder, UID, UID)
        steps = []
        for toolchain in bubblewrap_cache.glob("sandbox/python-*"):
            steps += [["mkdir", cache / toolchain.name]]
            steps += [["mount", "--bind", toolchain, cache / toolchain.name]]
        steps += opening_up({root, Path(sys.prefix), Path(sys.base_prefix)}, home)

        socket = Path(docker_engine.host.removeprefix("unix://"))
        group = socket.stat().st_gid if socket.is_socket() else UID
        user = ["setpriv", f"--reuid={UID}", f"--regid={UID}", f"--groups={group}"]
        tests = [HERE / name for name in CONTRACT]
        options = ["-q", "-p", "no:cacheprovider", f"--basetemp={home}/tmp"]
        steps.append([*user, sys.executable, "-m", "pytest", *options, *tests])
        environment = {
            **{name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ},
            **docker_engine.environment,
            "HOME": name,
            "CI": "true",
        }
        script = " && ".join(shlex.join(map(str, step)) for step in steps)
        command = ["unshare", "--mount", "sh", "-c", script]
        done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    print(done.stdout[-300:])
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-2000:]
