"""Only so many runs and sandboxes work at once. The rest are told, and wait their turn."""

import asyncio

from tests.scale.gates import Gate
from tests.support.threads import ADA, Thread, python, team
from threadcrew import tool
from threadcrew.engine import slots
from threadcrew.testing import ScriptedModel, tool_call

ONE_RUN = {"settings": {"limits": {"runs": 1}}}
ONE_SANDBOX = {"settings": {"limits": {"sandboxes": 1}}}


async def occupying(threads):
    """A run that holds the only slot until its gate is opened."""
    gate = Gate()
    thread = await threads.begin("coder", "First", gate, **ONE_RUN)
    await gate.reached.wait()
    return thread, gate


async def test_runs_queue_across_processes_and_go_in_order(either_store, threads):
    _, gate = await occupying(threads)
    waiting = []
    for name in ("Second", "Third"):
        waiting.append(await threads.begin("coder", name, "Hello.", **ONE_RUN))
        assert (await waiting[-1].until("queued")).waiting_for == "run"
    assert not any(thread.model.requests for thread in waiting)
    gate.open()
    second, third = [await thread.pause() for thread in waiting]
    assert (second.outcome, third.outcome) == ("completed", "completed")
    assert second.all("turn_finished")[0].at <= third.all("turn_started")[0].at


async def test_time_in_the_queue_is_not_work(threads):
    _, gate = await occupying(threads)
    thread = await threads.begin(team(timeout=3), "Hi", "Hello.", **ONE_RUN)
    await thread.until("queued")
    await thread.crew.say(thread.id, "Still there?", by=ADA)
    await asyncio.sleep(3.1)
    gate.open()
    await thread.pause()
    assert (thread.outcome, len(thread.all("queued"))) == ("completed", 1)


async def test_a_run_that_waits_for_a_person_holds_no_slot(threads):
    waiting = await threads.ask("coder", "Print", python("print(1)"), **ONE_RUN)
    other = await threads.ask("coder", "Hi", "Hello.", **ONE_RUN)
    assert (waiting.events[-1].type, other.outcome) == ("approval_requested", "completed")


async def test_a_queued_run_can_be_stopped_and_leaves_the_line(threads, monkeypatch):
    monkeypatch.setattr(slots, "LEASE_SECONDS", 3600)
    _, gate = await occupying(threads)
    stopped = await threads.begin("coder", "Hi", **ONE_RUN)
    await stopped.until("queued")
    assert (await stopped.stop()).outcome == "stopped"
    gate.open()
    assert (await threads.ask("coder", "Hi", "Hello.", **ONE_RUN)).outcome == "completed"


async def test_a_place_is_kept_for_longer_than_its_lease(threads, monkeypatch):
    monkeypatch.setattr(slots, "LEASE_SECONDS", 2)
    await occupying(threads)
    thread = await threads.begin("coder", "Hi", "Hello.", **ONE_RUN)
    await thread.until("queued")
    await asyncio.sleep(2.5)
    assert not thread.model.requests


async def test_code_queues_for_a_sandbox_while_talk_goes_on(threads):
    sleeper = await threads.begin(
        team(), "Nap", python("import time; time.sleep(50)"), **ONE_SANDBOX
    )
    await sleeper.until("execution_started")
    thread = await threads.begin(team(), "Print", python("print(1)"), "One.", **ONE_SANDBOX)
    assert (await thread.until(["queued", "execution_started"])).waiting_for == "sandbox"
    assert (await threads.ask("coder", "Hi", "Hello.", **ONE_SANDBOX)).outcome == "completed"
    await sleeper.stop()
    assert (await thread.pause()).printed == ["1\n"]


async def test_queueing_does_not_hide_that_a_tool_was_interrupted(threads):
    calls = asyncio.Queue()

    @tool(safe=True)
    async def pay() -> str:
        """Pays."""
        calls.put_nowait("paid")
        return await asyncio.Future()

    payer = team({"name": "Payer", "tools": ["pay"]})
    thread = await threads.begin(payer, "Pay", tool_call("pay"), tools=[pay], role="serve")
    await calls.get()
    await thread.crew.__aexit__()
    _, gate = await occupying(threads)
    crew = await threads.crew(ScriptedModel(), tools=[pay], role="serve", **ONE_RUN)
    thread = Thread(crew, thread.id, None)
    await thread.until("queued")
    gate.open()
    assert (await thread.pause()).request.kind == "interrupted" and calls.empty()


async def test_a_worker_that_was_taken_over_does_not_free_its_successors_slot(threads):
    thread, stale = await occupying(threads)
    successor = await threads.crew(ScriptedModel(fresh := Gate()), **ONE_RUN)
    await successor.resume(thread.id)
    await fresh.reached.wait()
    await stale.cancelled.wait()
    await asyncio.sleep(0.3)
    other = await threads.begin("coder", "Hi", "Hello.", **ONE_RUN)
    assert (await other.until(["queued", "turn_started"])).type == "queued"
