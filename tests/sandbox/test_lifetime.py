"""The contract: however a job ends, nothing of it remains."""

import asyncio
import os
import sys

import pytest

from tests.sandbox import watching
from tests.sandbox.watching import until
from threadcrew.sandbox.interface import Job

HOST_PROGRAM = """
import asyncio, sys
from threadcrew.progress import Progress
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.sandbox.interface import Job, SandboxPolicy
from threadcrew.settings import Settings

sandbox = open_sandbox(Settings.model_validate_json(sys.argv[1]), Progress())
policy = SandboxPolicy(timeout=600, output_mb=1024)
asyncio.run(sandbox.run(Job(("bash", "-c", sys.argv[2]), policy=policy)))
"""

quiet_or_printing = pytest.mark.parametrize("meanwhile", ["wait", "while :; do seq 10000; done"])


@pytest.fixture
def sandbox(settings, opened):
    return opened(settings, sandbox_spares=0)


@pytest.fixture
def containers(settings):
    return lambda pid=None: watching.containers(settings, pid)


async def test_a_child_does_not_outlive_its_parent(bash, sleeper):
    result = await bash(f"setsid bash -c '{sleeper.command}' & sleep 0.3; echo done")
    assert (result.exit_code, result.stdout, result.limit) == (0, "done\n", None)
    assert not sleeper.is_alive()


async def test_children_die_at_the_time_limit(bash, sleeper):
    running = asyncio.create_task(bash(f"trap '' TERM; {sleeper.command} & wait", timeout=2))
    await until(sleeper.is_alive)
    assert (await running).limit == "time"
    assert not sleeper.is_alive()


@quiet_or_printing
async def test_cancelling_leaves_nothing(bash, sleeper, containers, meanwhile):
    running = asyncio.create_task(bash(f"{sleeper.command} & {meanwhile}", output_mb=1024))
    await until(sleeper.is_alive)
    # Again and again, so also in the middle of cleaning up.
    while running.cancel():
        await asyncio.sleep(0.01)
    assert running.cancelled()
    assert not sleeper.is_alive()
    assert not containers()


async def test_cancelling_during_the_start_leaves_nothing(sandbox, bash, sleeper, containers):
    descriptors = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    await sandbox.run(Job(("true",)))
    await until(lambda: not containers())
    for delay in (0, 0.001, 0.01, 0.03, 0.1, 0.3):
        running = asyncio.create_task(bash(sleeper.command, {"big": bytes(20 * 2**20)}))
        await asyncio.sleep(delay)
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running
        assert not sleeper.is_alive()
        assert not containers()
    await sandbox.close()  # Docker's client keeps some connections until then.
    assert len(os.listdir("/proc/self/fd")) <= descriptors + 1  # noqa: PTH208


@quiet_or_printing
async def test_nothing_lingers_after_the_host_is_killed(settings, sleeper, containers, meanwhile):
    arguments = (settings.model_dump_json(), f"{sleeper.command} & {meanwhile}")
    host = await asyncio.create_subprocess_exec(sys.executable, "-c", HOST_PROGRAM, *arguments)
    try:
        await until(sleeper.is_alive)
        assert containers(host.pid) or settings.sandbox != "docker"
    finally:
        host.kill()
        await host.wait()
    await until(lambda: not sleeper.is_alive() and not containers(host.pid))
    assert host.returncode == -9
