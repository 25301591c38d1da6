"""The memory that a worker gains by bringing 10,000 conversations to a waiting approval."""

import argparse
import asyncio
import re
import sys
from pathlib import Path

from bench.installation import installation, next_event
from tests.support.providers import Reply

TARGET_MB = 20
AT_ONCE = 100
CODE = "\n".join(f"total_{n} = sum(range({n}))\nprint(total_{n})" for n in range(15))


async def coder(request):
    return Reply(f"This prints the sums.\n```python\n{CODE}\n```")


def resident_mb(node):
    status = Path(f"/proc/{node.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+) kB", status)[1]) * 1024 / 1e6


async def measure(store, approvals):
    async with installation(coder, workers=int(store == "redis")) as (cluster, crew):

        async def bring_to_a_card(number):
            id = await crew.start("coder", f"Print the first {number} sums.")
            await next_event(crew, id, "approval_requested")

        [worker] = cluster.nodes
        await bring_to_a_card(0)
        before = resident_mb(worker)
        for done in range(AT_ONCE, approvals + 1, AT_ONCE):
            async with asyncio.timeout(120):
                await asyncio.gather(*map(bring_to_a_card, range(done - AT_ONCE, done)))
            if done % 1000 == 0:
                print(f"{done:>6} waiting: {resident_mb(worker) - before:+.1f} MB", flush=True)
        added = resident_mb(worker) - before
    print(f"{store}: {before:.1f} MB at first, and {added:.1f} MB more with {approvals} waiting")
    return added


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", choices=["redis", "sqlite"])
    parser.add_argument("--approvals", type=int, default=10_000)
    sys.exit(asyncio.run(measure(**vars(parser.parse_args()))) >= TARGET_MB)
