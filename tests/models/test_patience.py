"""Busy providers and outages are waited out, and only what the model began is charged."""

import asyncio
import threading
from contextlib import aclosing

import pytest

from tests.models.asking import ask
from tests.support.providers import Failure, OpenAIServer, Raw, Reply
from tests.support.providers.compatible import RateLimitedServer
from tests.support.threads import ADA, team
from threadcrew.crew.crew import internals
from threadcrew.effects.drafts import WAITING
from threadcrew.models import client
from threadcrew.models.caller import Caller
from threadcrew.models.interface import ModelError
from threadcrew.models.transport import listening

TALKER = team({"name": "Talker"})
WITH_A_FALLBACK = team({"name": "Talker", "fallback_models": ["openai/other"]})
PRICED = {"model": "openai/gpt-6.2-sol"}


@pytest.fixture
def server():
    with OpenAIServer() as server:
        yield server


async def end_of(begun):
    return await (await begun).until("run_finished")


async def until_drafted(thread, text):
    async with asyncio.timeout(30), aclosing(thread.crew.follow(thread.id)) as news:
        return await anext(it async for it in news if it.type == "delta" and it.text == text)


class BusyAtFirst(RateLimitedServer):
    """A slow machine might never reach the limit."""

    def answer(self, request):
        answer = super().answer(request)
        return Failure(429) if request is self.requests[0] else answer


async def test_runs_share_one_pause_and_all_get_through(run_on):
    with BusyAtFirst(calls=2, seconds=0.05) as server:
        threads = [await run_on(server, TALKER) for _ in range(20)]
        ends = [await thread.until("run_finished") for thread in threads]
    assert {(end.outcome, end.receipt.tokens) for end in ends} == {("completed", 18)}
    assert 20 < len(server.requests) < 100


@pytest.mark.parametrize("status", [429, 500, 503, 529])
async def test_an_outage_outlasts_the_usual_retries(server, run_on, status):
    server.script(*[Failure(status)] * 5, "Back.")
    assert (await end_of(run_on(server, TALKER))).answer == "Back."


@pytest.mark.parametrize(
    "failure",
    [Failure(500, "Jinja Exception: no role"), Failure(501), Raw([b"<html>Bad</html>"], 502)],
)
async def test_what_will_not_pass_is_not_waited_for(server, run_on, failure):
    server.script(*[failure] * 5)
    assert "Tried 4 times" in (await end_of(run_on(server, TALKER))).reason


async def test_an_address_that_never_answered_is_not_waited_for(run_on):
    with OpenAIServer() as gone:
        pass
    assert "Tried 4 times" in (await end_of(run_on(gone, TALKER))).reason


async def test_a_server_that_has_answered_is_waited_for_when_it_goes(connect):
    with OpenAIServer("Hi") as gone:
        model = connect(gone)
        await ask(model)
    caller = Caller(deadline=asyncio.get_running_loop().time() + 0.3)
    with caller.calling(), pytest.raises(ModelError, match=r"Could not reach.*_API_BASE\.$"):
        await ask(model)
    assert (caller.failures.total(), caller.lost) == (0, [])


@pytest.mark.parametrize("retries", [0, 3])
async def test_the_operators_own_retries_bind(server, run_on, retries):
    server.script(*[Failure(429)] * 9)
    assert (await end_of(run_on(server, TALKER, model_retries=retries))).outcome == "failed"
    assert len(server.requests) == retries + 1


async def test_a_wait_beyond_the_runs_timeout_is_not_begun(server, run_on):
    server.script(Failure(429, headers={"Retry-After": "50"}))
    end = await end_of(run_on(server, team({"name": "Talker"}, timeout=30)))
    assert (end.outcome, end.receipt.tokens) == ("failed", 0) and "rate limit" in end.reason


async def test_a_fallback_is_not_kept_waiting(server, run_on):
    server.script(Failure(429, headers={"Retry-After": "50"}), "One.", "Two.")
    assert [(await end_of(run_on(server, WITH_A_FALLBACK))).answer for _ in "12"] == [
        "One.",
        "Two.",
    ]
    assert [each.body["model"] for each in server.requests] == ["test-model", "other", "other"]


async def test_a_busy_model_is_waited_for_once_its_fallback_has_failed(server, run_on):
    server.script(Failure(429, headers={"Retry-After": "0.1"}), Failure(404), "Back.")
    assert (await end_of(run_on(server, WITH_A_FALLBACK))).answer == "Back."


async def test_the_thread_says_that_it_waits_and_a_stop_then_costs_nothing(server, run_on):
    server.script(Failure(429, headers={"Retry-After": "50"}))
    thread = await run_on(server, TALKER)

    await until_drafted(thread, WAITING)
    assert (await thread.crew.events(thread.id))[-1].type == "turn_started"
    await thread.crew.stop(thread.id, by=ADA)

    assert (await thread.until("run_finished")).receipt.tokens == 0


async def test_a_500_is_not_waited_for_while_other_calls_get_through(server, connect):
    model, loop = connect(server), asyncio.get_running_loop()

    def failing_after_another(request):
        asyncio.run_coroutine_threadsafe(ask(model), loop).result()
        return Failure(500)

    server.script(*[failing_after_another, "Fine."] * 5)
    with Caller(deadline=loop.time() + 60).calling(), pytest.raises(ModelError, match="Tried 4"):
        await ask(model)


async def test_a_call_that_is_stopped_is_charged_an_estimate(server, run_on):
    server.script(Reply("Once upon", end="stall"))
    thread = await run_on(server, TALKER, **PRICED)
    await asyncio.to_thread(server.stalled.wait)

    await thread.crew.stop(thread.id, by=ADA)

    assert (await thread.until("run_finished")).receipt.tokens > 20
    async with asyncio.timeout(30):
        while not any(
            it.name.startswith("usd:") for it in await internals(thread.crew).store.counters()
        ):
            await asyncio.sleep(0.01)


@pytest.mark.parametrize(("retries", "outcome"), [(0, "failed"), (1, "completed")])
async def test_a_call_that_breaks_off_is_charged_an_estimate(server, run_on, retries, outcome):
    server.script(Reply("word " * 600, end="cut"), "Whole.")
    end = await end_of(run_on(server, TALKER, model_retries=retries, **PRICED))
    assert end.outcome == outcome and end.receipt.tokens > 600 and end.receipt.usd > 0


async def test_pings_and_comments_count_as_life(provider, connect, monkeypatch):
    """The clock jumps a minute after each, and the next is sent only then."""
    ping = {
        "anthropic": b'event: ping\ndata: {"type": "ping"}\n\n',
        "openai": b": thinking\n\n",
        "gemini": b"\n",
    }[provider.model.partition("/")[0]]
    loop, heard, skipped = asyncio.get_running_loop(), threading.Semaphore(0), []
    real_time, sent = loop.time, threading.Semaphore(0)
    monkeypatch.setattr(loop, "time", lambda: real_time() + sum(skipped))

    def a_minute_apart(put_off_the_timeout):
        def hear():
            put_off_the_timeout()
            if sent.acquire(blocking=False):  # Jumps for the answer too would outrun its end.
                skipped.append(60)
                heard.release()

        return listening(hear)

    def parts(request):
        for _ in range(5):
            sent.release()
            yield ping
            if not heard.acquire(timeout=30):
                return
        yield "".join(provider.events(Reply("At last."), request)).encode()

    monkeypatch.setattr(client, "listening", a_minute_apart)
    provider.script(lambda request: Raw(parts(request)))

    assert (await ask(connect(provider, model_timeout=100, model_retries=0))).text == "At last."
