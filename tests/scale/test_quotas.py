"""Message rates and daily budgets. Each Crew here stands for a process of its own."""

import asyncio
import threading
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.threads import ADA, BOB, python, talkers, team
from threadcrew import Person
from threadcrew.access import quotas
from threadcrew.crew.crew import YOU, internals
from threadcrew.errors import NotAllowed, NotFound, OverLimit
from threadcrew.inbound import intake
from threadcrew.inbound.intake import conversation_id
from threadcrew.testing import Completion, ScriptedModel, Usage

ADMIN = Person(id="admin", name="Admin", admin=True)


@pytest.fixture(autouse=True)
def _periods_outlast_the_test(monkeypatch):
    monkeypatch.setattr(quotas, "RATE_PERIOD", timedelta(days=100_000))
    monkeypatch.setattr(quotas, "BUDGET_PERIOD", timedelta(days=100_000))


def limits(scope, **allowance):
    return {"limits": {scope: allowance}}


def costing(text="Hello.", tokens=1, usd=None):
    return Completion(text=text, usage=Usage(prompt_tokens=tokens, usd=usd))


async def front_door(threads, settings):
    return await threads.crew(ScriptedModel(), settings, role="no_worker")


async def refusal(sending):
    with pytest.raises(OverLimit) as raised:
        await sending
    return raised.value


async def test_a_burst_through_two_processes_gets_exactly_the_limit(either_store, threads):
    doors = [await front_door(threads, limits("person", messages_per_minute=5)) for _ in "ab"]
    burst = (door.start("coder", "Hi", by=ADA) for door in doors * 6)
    answers = await asyncio.gather(*burst, return_exceptions=True)
    refused = [answer for answer in answers if isinstance(answer, OverLimit)]
    assert (len(refused), sum(each.first for each in refused)) == (7, 1)
    assert "Your limit of 5 messages a minute" in str(refused[0])
    assert await doors[0].start("coder", "Hi", by=BOB)


async def test_a_message_is_parsed_once_off_the_loop_and_only_if_its_sender_may_send(
    threads, monkeypatch
):
    parsed, find_code = [], intake.find_code

    def watched(text):
        parsed.append((text, threading.current_thread() is threading.main_thread()))
        return find_code(text)

    monkeypatch.setattr(intake, "find_code", watched)
    crew = await front_door(threads, limits("person", messages_per_minute=2))
    closed = team(allowed={"people": [ADA.id]})
    id = await crew.start(closed, "First", by=ADA)
    await crew.say(id, "Second", by=ADA)
    await refusal(crew.say(id, "Too many", by=ADA))
    await refusal(crew.start(closed, "Too many", by=ADA))
    with pytest.raises(NotAllowed):
        await crew.say(id, "Not admitted", by=BOB)
    with pytest.raises(NotAllowed):
        await crew.start(closed, "Not admitted", by=BOB)
    assert parsed == [("First", False), ("Second", False)]


@pytest.mark.parametrize("where", ["channel", "site"])
async def test_a_channel_or_site_shares_a_limit(threads, where):
    crew = await front_door(threads, limits("channel", messages_per_minute=1))
    await crew.start("coder", "Hi", by=ADA.model_copy(update={where: "here"}))
    refused = await refusal(crew.start("coder", "Hi", by=BOB.model_copy(update={where: "here"})))
    assert f"This {where}'s limit" in str(refused)
    assert await crew.start("coder", "Hi", by=BOB.model_copy(update={where: "there"}))


@pytest.mark.parametrize("operator", [ADMIN, YOU])
async def test_only_the_overall_limits_bind_the_operator(threads, operator):
    both = {"person": {"messages_per_minute": 1}, "overall": {"messages_per_minute": 3}}
    crew = await front_door(threads, {"limits": both})
    for _ in range(3):
        await crew.start("coder", "Hi", by=operator)
    assert "This server's" in str(await refusal(crew.start("coder", "Hi", by=operator)))


async def test_one_persons_flood_does_not_use_up_everyones_limit(threads):
    both = {"person": {"messages_per_minute": 1}, "overall": {"messages_per_minute": 2}}
    crew = await front_door(threads, {"limits": both})
    await crew.start("coder", "Hi", by=ADA)
    for _ in range(3):
        await refusal(crew.start("coder", "Hi", by=ADA))
    assert await crew.start("coder", "Hi", by=BOB)


async def test_a_second_delivery_is_neither_charged_nor_refused(either_store, threads):
    crew = await front_door(threads, limits("person", messages_per_minute=3))
    [id] = set(await asyncio.gather(*(crew.start("coder", "1", by=ADA, key="1") for _ in "ab")))
    for key in "12233":
        await crew.say(id, key, by=ADA, key=key)
    await refusal(crew.say(id, "4", by=ADA, key="4"))
    assert [e.text for e in await crew.events(id) if e.type == "message"] == ["1", "2", "3"]


async def test_a_message_that_fails_is_not_charged(threads):
    crew = await front_door(threads, limits("person", messages_per_minute=1))
    with pytest.raises(NotFound):
        await crew.say("no-such-conversation", "Hi", by=ADA)
    assert await crew.start("coder", "Hi", by=ADA)


async def test_a_refused_message_leaves_nothing_and_is_taken_at_the_stated_time(
    threads, monkeypatch
):
    monkeypatch.setattr(quotas, "RATE_PERIOD", timedelta(seconds=1))
    crew = await front_door(threads, limits("person", messages_per_minute=1))
    with pytest.raises(OverLimit) as raised:  # noqa: PT012
        for key in map(str, range(50)):
            await crew.start("coder", "Hi", by=ADA, key=key)
    with pytest.raises(NotFound):
        await internals(crew).store.conversation(conversation_id(ADA, key))
    await asyncio.sleep((raised.value.retry_at - datetime.now(UTC)).total_seconds() + 0.01)
    assert await crew.start("coder", "Hi", by=ADA, key=key)


@pytest.mark.parametrize(
    ("budget", "named"), [({"tokens_per_day": 100}, "100 tokens"), ({"usd_per_day": 0.5}, "$0.5")]
)
async def test_a_budget_stops_a_run_before_its_next_call(either_store, threads, budget, named):
    settings = limits("person", **budget)
    replies = [costing(f"Point {n}.", tokens=60, usd=0.3) for n in range(3)]
    debate = team(*talkers("Ann", "Ben"), pattern="group")
    thread = await threads.ask(debate, "Debate", *replies, settings=settings)
    assert (thread.outcome, len(thread.model.requests)) == ("stopped", 2)
    assert f"Your daily budget of {named} is used up. It resets at 00:00 UTC" in thread.end.reason

    elsewhere = await front_door(threads, settings)
    refused = [await refusal(elsewhere.say(thread.id, "More", by=ADA)) for _ in range(2)]
    assert [each.first for each in refused] == [True, False]
    assert await elsewhere.start("coder", "Hi", by=BOB)


@pytest.mark.parametrize("act", ["approve", "deny", "stop"])
async def test_deciding_and_stopping_are_never_refused(threads, act):
    settings = limits("overall", messages_per_minute=1, tokens_per_day=1)
    thread = await threads.ask("coder", "Print", python("print(1)"), settings=settings)
    await refusal(thread.say("Hurry"))
    await getattr(thread, act)()
    assert thread.printed == (["1\n"] if act == "approve" else [])
    assert thread.events[-1].type == "run_finished"


async def test_the_operator_is_warned_once_at_four_fifths(threads, caplog):
    settings = limits("overall", tokens_per_day=100)
    warned = []
    for tokens in (79, 1, 1, 1):
        await threads.ask("coder", "Hi", costing(tokens=tokens), settings=settings)
        warned.append(caplog.text.count("THREADCREW_LIMITS__OVERALL__TOKENS_PER_DAY"))
    assert warned == [0, 0, 1, 1] and "80% used" in caplog.text


def test_a_day_ends_at_midnight_utc():
    evening = datetime(2026, 3, 1, 23, 59, 59, tzinfo=UTC)
    midnight = quotas.end_of(timedelta(days=1), evening)
    assert midnight == datetime(2026, 3, 2, tzinfo=UTC)
    assert quotas.end_of(timedelta(days=1), midnight) == datetime(2026, 3, 3, tzinfo=UTC)
