"""Every run ends, says why, and hands over its best work."""

import pytest

from tests.support.threads import for_ever, python, talkers, team
from threadcrew.conversation import wording
from threadcrew.testing import Completion, Usage

FAILURES = [python(f"raise SystemExit({code})") for code in range(1, 9)]
PAIR = talkers("A", "B")


def costing(**usage):
    return Completion(text="More.", usage=Usage(**{"completion_tokens": 1, **usage}))


@pytest.mark.parametrize(
    ("prices", "shown"),
    [
        ((0.25, 0.25), "2 tokens · $0.5000 ·"),
        ((0.25, None), "2 tokens · at least $0.2500 ·"),
        ((None, None), "2 tokens · cost unknown ·"),
        ((0, None), "2 tokens · cost unknown ·"),
        ((0, 0), "2 tokens · 0."),
    ],
)
async def test_a_receipt_says_how_much_of_the_cost_is_known(threads, prices, shown):
    replies = (costing(usd=usd) for usd in prices)
    thread = await threads.ask(team(*PAIR, pattern="sequential"), "Talk", *replies)
    assert shown in wording.spending(thread.end.receipt.model_copy(update={"seconds": 0}))


async def test_repairs_are_capped(threads):
    thread = await threads.ask(team(max_iterations=3), "Go", *FAILURES)
    assert (thread.outcome, len(thread.printed)) == ("failed", 3)
    assert "max_iterations" in thread.end.reason


async def test_rounds_are_capped_and_the_run_can_be_continued(threads):
    thread = await threads.ask(team(*PAIR, max_rounds=3), "Talk", "1", "2", "3", "4 TERMINATE")
    assert (thread.outcome, thread.end.answer) == ("stopped", "3")
    assert "max_rounds" in thread.end.reason
    assert (await thread.say("Go on")).outcome == "completed"


async def test_tokens_are_capped_and_no_reply_may_ask_for_more_than_is_left(threads):
    replies = [costing(prompt_tokens=399)] * 9
    thread = await threads.ask(team(*PAIR, budget={"tokens": 1000}), "Talk", *replies)
    assert (thread.outcome, thread.end.receipt.tokens) == ("stopped", 1200)
    assert [request.max_tokens for request in thread.model.requests] == [1000, 600, 200]


async def test_cost_is_capped(threads):
    thread = await threads.ask(team(*PAIR, budget={"usd": 0.5}), "Talk", *[costing(usd=0.25)] * 9)
    assert (thread.outcome, thread.end.receipt.usd) == ("stopped", 0.5)


async def test_the_time_cap_cuts_a_call_short(threads):
    thread = await threads.ask(team(timeout=0.2), "Think", for_ever)
    assert thread.outcome == "stopped" and "timeout" in thread.end.reason


async def test_waiting_for_a_person_is_not_work(threads):
    thread = await threads.ask(team(approval="each"), "Go", python("print(1)"), "1")
    await thread.approve()
    worked = thread.all("turn_finished") + thread.all("execution_finished")
    assert abs(thread.end.receipt.seconds - sum(event.seconds for event in worked)) < 0.001


async def test_the_operators_ceiling_binds_a_generous_team(threads):
    low = {"ceilings": {"max_rounds": 2}}
    thread = await threads.ask(team(*PAIR, max_rounds=99), "Talk", "1", "2", "3", settings=low)
    assert (thread.outcome, thread.speakers) == ("stopped", ["A", "B"])


async def test_a_capped_run_hands_over_its_best_attempt_not_its_last(threads):
    checked = team(checks=[{"output": "2"}, {"file": "a.txt"}], max_rounds=2)
    thread = await threads.ask(checked, "Go", python("print(2)"), python("crash"))
    assert thread.outcome == "stopped"
    assert await thread.file("main.py") == b"print(2)\n" and "print(2)" in thread.end.answer
    assert [check.passed for check in thread.end.receipt.checks] == [True, False]


async def test_the_budget_covers_selectors(threads):
    auto = team(*PAIR, speaker_selection="auto", budget={"tokens": 100})
    thread = await threads.ask(auto, "Talk", costing(prompt_tokens=100), "never said")
    assert (thread.outcome, thread.speakers) == ("stopped", [])


async def test_the_budget_covers_sub_teams(threads):
    inner = team(*PAIR, name="inner", budget={"tokens": 10**6})
    outer = team(inner, pattern="sequential", budget={"tokens": 100})
    thread = await threads.ask(outer, "Talk", *[costing(prompt_tokens=59)] * 9)
    assert (thread.outcome, thread.end.receipt.tokens) == ("stopped", 120)
