"""The long fault run. On SQLite it needs root, for a disk that it can fill."""

import argparse
import asyncio
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

from tests.scale.faults import checks
from tests.scale.faults.chats import chats
from tests.scale.faults.cluster import bubblewrap, bubblewraps, cluster
from tests.scale.faults.model import Provider
from tests.scale.faults.run import Plan, fault_run
from tests.support import docker_engine
from tests.support.services import SHARED_CACHE_DIR
from threadcrew.engine.slots import LEASE_SECONDS
from threadcrew.sandbox.docker.container import LABEL

SHAPES = {"redis": {"webs": 2, "workers": 2}, "sqlite": {"webs": 1, "workers": 0}}
_ANYWHERE = ("kill_web", "rolling_restart", "rate_limit", "model_outage", "fill_store")
KINDS = {"redis": (*_ANYWHERE, "kill_worker", "pause_worker", "restart_redis"), "sqlite": _ANYWHERE}


def containers(client):
    return [
        f"{each['Names'][0]} ({each['State']})"
        for each in client.api.containers(all=True, filters={"label": LABEL})
    ]


@contextmanager
def sandbox(name):
    """Yields its variables, and a function that lists the sandboxes that exist."""
    if name == "bubblewrap":
        yield bubblewrap(SHARED_CACHE_DIR), lambda: sorted(bubblewraps())
        return
    with (
        contextmanager(docker_engine.docker_engine.__wrapped__)() as engine,
        engine.client() as client,
    ):
        decoy = client.containers.create(engine.base_image, "true", labels=[LABEL])
        assert containers(client), "A container that is left behind would go unnoticed."
        decoy.remove()
        cache = {"THREADCREW_CACHE_DIR": str(SHARED_CACHE_DIR)}
        yield engine.environment | cache, partial(containers, client)


@contextmanager
def small_disk(folder):
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


async def run(store, plan, folder, environment, sandboxes):
    provider, report = Provider(), partial(print, flush=True)
    async with (
        chats() as local,
        cluster(
            folder, provider, environment=environment | local.environment, **SHAPES[store]
        ) as running,
    ):
        evidence = await fault_run(running, plan, sandboxes, local, report)
    print(f"Model calls refused: {provider.refused}")
    return evidence


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", choices=SHAPES)
    parser.add_argument("--sandbox", choices=("docker", "bubblewrap"), default="docker")
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--conversations", type=int, help="By default, two for each fault.")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    sizes = (given.conversations or 2 * given.faults, given.faults)
    plan = Plan(*sizes, KINDS[given.store], given.seed, 1.5 * LEASE_SECONDS, 180)
    folder = Path(tempfile.mkdtemp(prefix="fault-run-"))
    print(f"The processes' logs are in {folder}.")

    disk = small_disk(folder / "data") if given.store == "sqlite" else nullcontext()
    with disk, sandbox(given.sandbox) as (environment, sandboxes):
        began = time.monotonic()
        evidence = asyncio.run(run(given.store, plan, folder, environment, sandboxes))
    stories = evidence.stories
    print(f"{len(stories)} conversations in {time.monotonic() - began:.0f} s")
    print(f"Faults: {dict(Counter(evidence.faults))}")
    print(f"Messages acknowledged: {sum(len(story.acknowledged) for story in stories)}")
    print(f"Events stored: {sum(len(story.events) for story in stories)}")
    print(f"Tool calls made: {len(evidence.charges)}")
    print(f"Steps interrupted: {dict(checks.interruptions(evidence))}")
    for check in checks.CHECKS:
        found = list(check(evidence))
        print(f"{check.__name__}: {len(found)}", *found, sep="\n  ")
    # A run whose faults hit no work has shown nothing.
    return bool(checks.problems(evidence)) or not checks.interruptions(evidence)


if __name__ == "__main__":
    sys.exit(main())
