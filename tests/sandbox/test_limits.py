"""The contract: each limit holds, and is named."""

import tracemalloc

import pytest

from threadcrew.sandbox.interface import MAX_KEPT_OUTPUT_BYTES, JobResult

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_timeout_keeps_what_was_printed_and_written(python):
    code = "import time; print('so far'); open('draft', 'w').close(); time.sleep(600)"
    result = await python(code, timeout=3)
    assert result == JobResult(137, "so far\n", limit="time", changed={"draft": b""})


async def test_endless_printing_is_ended_and_never_held_in_memory(bash):
    tracemalloc.start()
    try:
        result = await bash("echo first; yes", output_mb=32)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (result.exit_code, result.limit) == (137, "output")
    assert result.stdout.startswith("first\ny\n")
    assert "cut: 33,554,432 bytes" in result.stdout
    assert len(result.stdout.encode()) <= MAX_KEPT_OUTPUT_BYTES
    assert peak < 8 * 2**20


async def test_long_output_keeps_its_end(bash):
    result = await bash("seq 1000000")
    assert (result.exit_code, result.limit) == (0, None)
    assert result.stdout.endswith("999999\n1000000\n")


@pytest.mark.parametrize(
    "code",
    [
        pytest.param("kept = []\nwhile True: kept.append(b'x' * 10**6)", id="growing"),
        pytest.param("import numpy; numpy.ones(10**13)", id="all at once"),
        pytest.param(
            "import os, time\nos.fork(); os.fork()\nkept = b'x' * 50 * 2**20\ntime.sleep(30)",
            id="spread over processes",
        ),
    ],
)
async def test_memory(python, code):
    result = await python(code, memory_mb=128)
    assert result.limit == "memory"
    assert result.exit_code != 0


async def test_memory_that_processes_share_counts_once(python):
    code = "import os, time\nkept = b'x' * 50 * 2**20\nos.fork(); os.fork()\ntime.sleep(0.5)"
    assert await python(code, memory_mb=128) == JobResult(0)


async def test_processes(python):
    code = """
        import os, time
        for started in range(100):
            try:
                if os.fork() == 0:
                    time.sleep(600)
            except BlockingIOError:
                print(started)
                raise
    """
    result = await python(code, processes=16)
    assert (result.stdout, result.limit) == ("15\n", "processes")


async def test_cpu(python):
    code = """
        import time
        began = time.monotonic()
        while time.process_time() < 0.8:
            pass
        print(time.process_time() / (time.monotonic() - began))
    """
    result = await python(code, cpus=0.25)
    assert float(result.stdout) < 0.45


@pytest.mark.parametrize("folder", ["/workspace", "/tmp", "/dev/shm"])
async def test_disk(bash, folder):
    result = await bash(f"head -c 20M /dev/zero > {folder}/big", disk_mb=4)
    assert (result.exit_code, result.limit) == (1, "disk")
    assert "No space left on device" in result.stderr


async def test_endless_empty_files_count_as_disk(bash):
    result = await bash("cd /tmp; seq 1000000 | xargs touch")
    assert (result.exit_code, result.limit) == (137, "disk")
