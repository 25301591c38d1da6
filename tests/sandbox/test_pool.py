"""Which sandboxes wait, and for how long."""

import asyncio
import os
import signal

import pytest

from tests.sandbox.watching import sandboxes, until
from threadcrew.sandbox import pool
from threadcrew.sandbox.interface import Job, SandboxPolicy


def job(conversation, **policy):
    return Job(("echo", "ran"), policy=SandboxPolicy(**policy), conversation=conversation)


async def test_a_short_run_starts_one_sandbox_and_leaves_none(opened, settings, monkeypatch):
    monkeypatch.setattr(pool, "RESTOCK_AFTER_SECONDS", 600)
    sandbox = opened(settings)
    await sandbox.prepare()
    [only] = sandboxes(settings)
    for _ in range(3):
        await sandbox.run(job("a"))
    assert sandboxes(settings) == {only}
    await sandbox.close()
    assert not sandboxes(settings)


async def test_an_idle_sandbox_goes_and_a_spare_takes_its_place(opened, settings, monkeypatch):
    monkeypatch.setattr(pool, "RESTOCK_AFTER_SECONDS", 0.05)
    sandbox = opened(settings, sandbox_spares=1, sandbox_idle_seconds=0.2)
    await sandbox.prepare()
    used = sandboxes(settings)
    await sandbox.run(job("a"))
    await until(lambda: len(now := sandboxes(settings)) == 1 and not now & used)


async def test_only_so_many_are_kept(opened, bubblewrap_settings):
    sandbox = opened(bubblewrap_settings, sandbox_spares=0, sandbox_max_idle=2)
    await asyncio.gather(*(sandbox.run(job(name)) for name in "abcd"))
    await until(lambda: len(sandboxes(bubblewrap_settings)) == 2)


async def test_a_sandbox_of_another_size_is_started_while_its_card_waits(
    opened, bubblewrap_settings
):
    sandbox = opened(bubblewrap_settings, sandbox_spares=1)
    await sandbox.prepare()
    default = sandboxes(bubblewrap_settings)
    sandbox.expect("a", SandboxPolicy(memory_mb=100), [])
    await until(lambda: sandboxes(bubblewrap_settings) - default)
    ready = sandboxes(bubblewrap_settings) - default
    await sandbox.run(job("a", memory_mb=100))
    assert sandboxes(bubblewrap_settings) - default == ready


async def test_a_sandbox_that_died_while_it_waited_is_replaced_unnoticed(opened, settings, request):
    sandbox = opened(settings, sandbox_spares=0)
    await sandbox.run(job("a"))
    [kept] = sandboxes(settings)
    if settings.sandbox == "docker":
        with request.getfixturevalue("docker_engine").client() as client:
            client.api.kill(kept)
    else:
        os.kill(kept, signal.SIGKILL)
    await until(lambda: not sandboxes(settings))
    assert (await sandbox.run(job("a"))).stdout == "ran\n"


@pytest.fixture(autouse=True)
def _leaves_nothing_for_the_next_test(bubblewrap_settings):
    yield
    assert not sandboxes(bubblewrap_settings)
