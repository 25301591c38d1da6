"""Any process may die at any moment, and two may work on one conversation."""

import asyncio

import pytest

from tests.support.threads import ADA, Thread, for_ever, python, team
from threadcrew.engine import worker
from threadcrew.errors import NotAllowed
from threadcrew.testing import ScriptedModel


async def restarted(threads, thread, *replies):
    await thread.crew.__aexit__()
    model = ScriptedModel(*replies)
    return Thread(await threads.crew(model, role="serve"), thread.id, model)


async def test_the_sweep_finds_work_that_nobody_was_woken_for(threads):
    thread = await threads.begin("coder", "Hi", role="no_worker")
    thread = await (await restarted(threads, thread, "Hello.")).pause()
    assert thread.said == ["Hello."]


async def test_the_sweep_leaves_a_programs_own_conversations_alone(threads):
    own = await threads.begin("coder", "Hi", for_ever)
    await own.until("turn_started")
    served = await threads.begin("coder", "Me too", role="no_worker")
    served = await (await restarted(threads, served, "Hello.", "never said")).pause()
    assert len(served.model.requests) == 1 and await own.crew.events(own.id, after=3) == []


async def test_an_interrupted_turn_is_taken_again_and_counts(threads):
    thread = await threads.begin("coder", "Hi", for_ever, role="serve")
    await thread.until("turn_started")
    thread = await (await restarted(threads, thread, "Hello.")).pause()
    assert (thread.said, thread.end.receipt.turns) == (["Hello."], 2)


async def test_an_interrupted_execution_is_repeated_under_the_same_approval(threads):
    nap = python("import time; time.sleep(0.5); print('up')")
    thread = await threads.ask("coder", "Nap", nap, role="serve")
    await thread.crew.decide(thread.id, thread.card.approval_id, "approve", by=ADA)
    await thread.until("execution_started")
    thread = await (await restarted(threads, thread, "Up.")).pause()
    assert (thread.printed, len(thread.all("approval_requested"))) == (["up\n"], 1)


async def test_a_step_that_kills_every_worker_fails_the_run(threads):
    thread = await threads.begin(team(max_rounds=50), "Hi", for_ever, role="serve")
    while (await thread.until(["turn_started", "run_finished"])).type == "turn_started":
        events = thread.events
        thread = await restarted(threads, thread, for_ever)
        thread.events = events
    assert thread.outcome == "failed" and "interrupted" in thread.end.reason


async def test_a_stale_workers_result_is_void(threads):
    release = asyncio.Event()

    async def late(request):
        await release.wait()
        return "Stale."

    async def fresh(request):
        release.set()
        await asyncio.sleep(0.1)
        return "Fresh."

    thread = await threads.begin("coder", "Hi", late)
    await thread.until("turn_started")
    await (await threads.crew(ScriptedModel(fresh))).resume(thread.id)
    assert (await thread.pause()).said == ["Fresh."]


async def test_a_job_that_keeps_raising_fails_the_run_without_leaking_why(
    threads, monkeypatch, caplog
):
    monkeypatch.setattr(worker, "BACKOFF_SECONDS", (0, 0))

    def bug(request):
        raise ValueError("internal detail")

    assert (await threads.ask("coder", "Hi", bug, "Hello.")).outcome == "completed"
    thread = await threads.ask("coder", "Hi", bug, bug, bug)
    assert thread.outcome == "failed" and "internal detail" not in thread.end.reason
    assert "internal detail" in caplog.text


async def test_a_server_does_not_start_a_run_that_no_worker_would_take_up(threads):
    own = await threads.ask("coder", "Hi", "Hello.")
    server = await threads.crew(ScriptedModel(), role="serve")
    with pytest.raises(NotAllowed, match="chat --resume"):
        await server.say(own.id, "More", by=ADA)
