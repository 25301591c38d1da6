"""From code to result in a warm sandbox, against `docker exec` and against a new interpreter."""

import argparse
import asyncio
import statistics
import sys
import time
from contextlib import contextmanager
from os import environ

from tests.support import docker_engine
from tests.support.services import SHARED_CACHE_DIR
from threadcrew.progress import Progress
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.sandbox.docker.image import ImageBuilder
from threadcrew.sandbox.interface import Job
from threadcrew.settings import Settings

TARGETS = {"print": 0.2, "chart": 0.5}
PRINT = "print(1)"
CHART = """
import matplotlib.pyplot as plt
import pandas as pd

sales = pd.DataFrame({"month": [n % 12 for n in range(1000)], "total": range(1000)})
by_month = sales.groupby("month")["total"].sum()
by_month.plot.bar(title="Sales")
plt.savefig("sales.png")
print(by_month.sum())
"""
IS_WARM = "import sys; print('pandas.plotting._matplotlib' in sys.modules)"


async def in_sandbox(sandbox, code, command=("python", "main.py")):
    result = await sandbox.run(Job(command, {"main.py": code.encode()}, conversation="bench"))
    assert result.exit_code == 0, result.stderr
    assert ("sales.png" in result.changed) == (code == CHART)
    return result.stdout


async def docker_exec(client, container):
    """Through the SDK, which spares it the start of the `docker` command."""
    started = client.api.exec_create(container.id, ["python3", "-c", PRINT])
    return client.api.exec_start(started).decode()


async def medians(rounds, expected, *ways):
    """Each round tries every way once, so that a busy moment costs them all alike."""
    seconds = [[] for _ in ways]
    for _ in range(rounds):
        for way, times in zip(ways, seconds, strict=True):
            began = time.perf_counter()
            printed = await way()
            times.append(time.perf_counter() - began)
            assert printed == expected, printed
    return [statistics.median(times) for times in seconds]


async def measure(settings, client, container, rounds):
    sandbox = open_sandbox(settings, Progress())
    try:
        print(await sandbox.prepare())
        async with asyncio.timeout(120):
            while await in_sandbox(sandbox, IS_WARM) != "True\n":
                await asyncio.sleep(1)
        pairs = {
            "print": await medians(
                5 * rounds,
                "1\n",
                lambda: in_sandbox(sandbox, PRINT),
                lambda: docker_exec(client, container),
            ),
            "chart": await medians(
                rounds,
                "499500\n",
                lambda: in_sandbox(sandbox, CHART),
                lambda: in_sandbox(sandbox, CHART, ("python3", "main.py")),
            ),
        }
        [in_a_row] = await medians(5 * rounds, "1\n", lambda: in_sandbox(sandbox, PRINT))
    finally:
        await sandbox.close()
    others = {"print": "docker exec", "chart": "a new interpreter in the same sandbox"}
    for name, (ours, other) in pairs.items():
        print(
            f"  {name}: {ours * 1000:.1f} ms, {others[name]} {other * 1000:.1f} ms, "
            f"ratio {ours / other:.2f} (target {TARGETS[name]})"
        )
    print(f"  print, with no pause in which to get ready: {in_a_row * 1000:.1f} ms")
    return all(ours / other <= TARGETS[name] for name, (ours, other) in pairs.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    rounds = parser.parse_args().rounds
    with (
        contextmanager(docker_engine.docker_engine.__wrapped__)() as engine,
        engine.client() as client,
    ):
        environ.update(engine.environment)
        both = [
            Settings(sandbox=name, cache_dir=SHARED_CACHE_DIR, sandbox_spares=0)
            for name in ("docker", "bubblewrap")
        ]
        image = ImageBuilder(client.api, both[0], Progress()).sandbox_image()
        container = client.containers.run(image, "sleep 3600", detach=True, network_mode="none")
        try:
            met = [asyncio.run(measure(each, client, container, rounds)) for each in both]
        finally:
            container.remove(force=True)
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
