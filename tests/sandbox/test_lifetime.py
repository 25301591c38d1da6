"""The contract: however a job ends, nothing of it remains."""

import asyncio
import os
import sys
from contextlib import closing

import docker
import pytest

from threadcrew.sandbox.docker.container import LABEL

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
def containers(settings):
    def ids():
        if settings.sandbox != "docker":
            return set()
        with closing(docker.from_env()) as client:
            return {
                each["Id"] for each in client.api.containers(all=True, filters={"label": LABEL})
            }

    earlier = ids()
    return lambda: ids() - earlier


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)


async def test_a_child_does_not_outlive_its_parent(bash, sleeper, containers):
    result = await bash(f"setsid bash -c '{sleeper.command}' & sleep 0.3; echo done")
    assert (result.exit_code, result.stdout, result.limit) == (0, "done\n", None)
    assert not sleeper.is_alive()
    assert not containers()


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


async def test_cancelling_during_the_start_leaves_nothing(bash, sleeper, containers):
    descriptors = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    for delay in (0, 0.001, 0.01, 0.03, 0.1, 0.3):
        running = asyncio.create_task(bash(sleeper.command, {"big": bytes(20 * 2**20)}))
        await asyncio.sleep(delay)
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running
        assert not sleeper.is_alive()
        assert not containers()
    assert len(os.listdir("/proc/self/fd")) <= descriptors + 1  # noqa: PTH208


@quiet_or_printing
async def test_nothing_lingers_after_the_host_is_killed(
    sandbox, settings, sleeper, containers, meanwhile
):
    arguments = (settings.model_dump_json(), f"{sleeper.command} & {meanwhile}")
    host = await asyncio.create_subprocess_exec(sys.executable, "-c", HOST_PROGRAM, *arguments)
    try:
        await until(sleeper.is_alive)
    finally:
        host.kill()
        await host.wait()
    await until(lambda: not sleeper.is_alive() and not containers())
    assert host.returncode == -9
