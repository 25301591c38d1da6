"""How long the console's list takes with 50,000 conversations, against 5,000."""

import argparse
import asyncio
import random
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from tests.support.redis_server import RedisServer
from threadcrew import Crew, Person, Settings
from threadcrew.conversation import events as ev
from threadcrew.crew.crew import internals
from threadcrew.store.interface import Batch, Conversation
from threadcrew_web.app import create_app

TARGET_RATIO = 1.5
SIZES = (5_000, 50_000)
ROUNDS = 41
AT_ONCE = 50
TOKEN = "the-admin-token-of-the-benchmark"
NOW = datetime.now(UTC)
WORDS = [f"word{number}" for number in range(2000)]
ZIPF = [1 / rank for rank in range(1, len(WORDS) + 1)]
VIEWS = {
    "the first page": {},
    "one team": {"team": "review"},
    "one person": {"person": "slack:U7"},
    "team and outcome": {"team": "review", "status": "failed"},
    "two common words": {"text": "word1 word2"},
    "two days ago": {"until": (NOW - timedelta(days=2)).isoformat()},
}
WORST_CASE = {"nothing in common": {"team": "helpdesk", "status": "verified"}}
"""Two long lists that never meet, so the shorter is walked to its end. It has no target."""


async def fill(crew, size):
    """One finished run each, a minute apart, through the store's ordinary writes."""
    store, pick = internals(crew).catalogue.store, random.Random(1)
    teams = [internals(crew).teams.get(name) for name in ("coder", "review", "helpdesk", "devops")]
    receipt = ev.Receipt(checks=(), attempts=1, turns=1, tokens=900, usd=0.01, seconds=3)

    async def add(number):
        id, at, team = f"{number:032x}", NOW - timedelta(minutes=size - number), pick.choice(teams)
        by = Person(id=f"slack:U{pick.randrange(50)}", name="Someone")
        outcome = pick.choice(["completed", "failed", *["verified"] * 2 * team.runs_code])
        text = " ".join(pick.choices(WORDS, ZIPF, k=12))
        events = [
            ev.RunStarted(seq=1, run=1, at=at, team=team, requester=by),
            ev.Message(
                seq=2, run=1, at=at, role="user", author=by.name, person_id=by.id, text=text
            ),
            ev.RunFinished(seq=3, run=1, at=at, outcome=outcome, reason="", receipt=receipt),
        ]
        await store.create(Conversation(id=id, team=team.name, owner=by.id, created_at=at))
        await store.append(id, Batch(events, 0, None))

    for first in range(0, size, AT_ONCE):
        await asyncio.gather(*map(add, range(first, first + AT_ONCE)))


async def console(stack, folder, redis_url, size):
    settings = Settings(
        data_dir=folder / f"{size}", redis_url=redis_url, redis_prefix=f"{size}", admin_token=TOKEN
    )
    crew = await stack.enter_async_context(Crew(settings))
    await fill(crew, size)
    transport = httpx.ASGITransport(create_app(crew))
    http = httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1/console/api")
    await stack.enter_async_context(http)
    (await http.post("/session", json={"token": TOKEN})).raise_for_status()
    return http


async def milliseconds(http, view, rows):
    begun = time.perf_counter()
    answer = await http.get("/search", params=view)
    taken = time.perf_counter() - begun
    assert len(answer.json()["conversations"]) == rows, view
    return taken * 1000


async def measure(store):
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(RedisServer(folder)).url if store == "redis" else None
        consoles = [await console(stack, folder, url, size) for size in SIZES]
        ratios = {}
        for name, view in (VIEWS | WORST_CASE).items():
            rows = 50 if name in VIEWS else 0
            rounds = [
                [await milliseconds(http, view, rows) for http in consoles] for _ in range(ROUNDS)
            ]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            ratios[name] = large / small
            print(
                f"{store}, {name}: {small:.1f} and {large:.1f} ms, a ratio of {large / small:.2f}"
            )
    return max(ratios[name] for name in VIEWS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", choices=["redis", "sqlite"])
    sys.exit(asyncio.run(measure(parser.parse_args().store)) > TARGET_RATIO)
