"""Who gets a rate's next turn."""

import asyncio

from threadcrew_bots import Rate
from threadcrew_bots.presenter.pacing import Pacer


async def test_results_pass_progress_that_came_first_and_each_kind_keeps_its_order():
    pacer, rates, served = Pacer(), [Rate("edits", 1, 0.02)], []

    async def call(name):
        await pacer.turn(rates, urgent=name.startswith("result"))
        served.append(name)

    pacer.pause(rates, 0.05)
    names = ["progress 1", "gone", "result 1", "progress 2", "result 2"]
    calls = [asyncio.create_task(call(name)) for name in names]
    await asyncio.sleep(0)
    calls.pop(1).cancel()
    await asyncio.gather(*calls)
    assert served == ["result 1", "result 2", "progress 1", "progress 2"]


async def test_progress_never_takes_the_room_that_a_burst_of_results_needs():
    pacer, rates = Pacer(), [Rate("edits", 5, 3600)]
    await pacer.turn(rates, urgent=False)
    progress = asyncio.create_task(pacer.turn(rates, urgent=False))
    results = [asyncio.create_task(pacer.turn(rates, urgent=True)) for _ in range(5)]
    await asyncio.gather(*results[:4])
    assert not progress.done() and not results[4].done()
    progress.cancel()
    results[4].cancel()
