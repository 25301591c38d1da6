"""The long fault run: 200 conversations and 50 faults, with code run in Docker."""

import argparse
import asyncio
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tests.scale.faults import checks
from tests.scale.faults.cluster import cluster
from tests.scale.faults.model import clerk
from tests.scale.faults.run import Plan, fault_run
from tests.support import docker_engine
from tests.support.services import SHARED_CACHE_DIR
from threadcrew.engine.slots import LEASE_SECONDS
from threadcrew.sandbox.docker.container import LABEL

SHAPES = {"redis": {"webs": 2, "workers": 3}, "sqlite": {"webs": 1, "workers": 0}}


def containers(client):
    return [
        f"{each['Names'][0]} ({each['State']})"
        for each in client.api.containers(all=True, filters={"label": LABEL})
    ]


async def run(store, plan, folder, engine, client):
    decoy = client.containers.create(engine.base_image, "true", labels=[LABEL])
    assert containers(client), "A container that is left behind would go unnoticed."
    decoy.remove()
    environment = {**engine.environment, "THREADCREW_CACHE_DIR": str(SHARED_CACHE_DIR)}
    async with cluster(folder, clerk, environment=environment, **SHAPES[store]) as running:
        report = partial(print, flush=True)
        return await fault_run(running, plan, partial(containers, client), report)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", choices=SHAPES)
    parser.add_argument("--conversations", type=int, default=200)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    plan = Plan(given.conversations, given.faults, given.seed, 1.5 * LEASE_SECONDS, 180)
    folder = Path(tempfile.mkdtemp(prefix="fault-run-"))
    print(f"The processes' logs are in {folder}.")

    with (
        contextmanager(docker_engine.docker_engine.__wrapped__)() as engine,
        engine.client() as client,
    ):
        began = time.monotonic()
        evidence = asyncio.run(run(given.store, plan, folder, engine, client))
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
