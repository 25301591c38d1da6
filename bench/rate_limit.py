"""Fifty runs at once, on a provider that admits two calls a second.

python -m bench.rate_limit
"""

import asyncio
import tempfile
import time
from collections import Counter

from tests.support.providers.compatible import RateLimitedServer
from threadcrew import Crew, Settings, Team

RUNS = 50
TEAM = Team(name="talk", participants=[{"name": "Talker"}])


async def measure(headers):
    with RateLimitedServer(2, 1, headers) as server, tempfile.TemporaryDirectory() as folder:
        async with Crew(Settings(**server.settings, data_dir=folder)) as crew:
            began = time.monotonic()
            results = await asyncio.gather(*(crew.run(TEAM, "Go") for _ in range(RUNS)))
            seconds = time.monotonic() - began
    outcomes = dict(Counter(result.outcome for result in results))
    print(f"{headers or 'No Retry-After'}: {outcomes}, {len(server.requests)} requests")
    print(f"  {seconds:.0f} s, where the provider allows no less than {RUNS / 2 - 1:.0f} s")


async def main():
    await asyncio.gather(measure({}), measure({"Retry-After": "1"}))


if __name__ == "__main__":
    asyncio.run(main())
