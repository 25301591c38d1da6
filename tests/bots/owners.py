"""A schedule's owner is taken out of a group, which each platform does in its own way."""

import asyncio
from datetime import timedelta

from threadcrew.crew.crew import internals
from threadcrew_bots.handlers import owners


async def assert_a_tick_needs_the_group(office, take_ada_out, monkeypatch, **settings):
    """The team `ops` is open to one group, which Ada is in."""
    monkeypatch.setattr(owners, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(owners, "LOOK_AHEAD", timedelta(days=32))
    schedules = internals((await office.open(**settings)).crew).schedules
    await office.ada.command("schedule @monthly ops: Report")
    await office.told(office.ada, "Scheduled")
    [before] = await schedules.all()

    take_ada_out()
    while (await schedules.all())[0].state.owner == before.state.owner:
        await asyncio.sleep(0.02)
    await schedules.fire_due(before.next_tick)
    [after] = await schedules.all()
    assert after.state.last_conversation is None and "not open to you" in after.state.problem
