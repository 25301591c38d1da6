"""Near any cap an agent is told, and gets a last turn."""

import pytest

from tests.support.threads import read_file, run_code, team, together, write_file
from threadcrew import tool
from threadcrew.crew.crew import internals
from threadcrew.testing import Usage, tool_call

LEFT = "I have the first part. The second is left."


def tireless(call=lambda: read_file("."), last_words=LEFT):
    def reply(request):
        return last_words if "at its limit" in request.messages[-1].content else call()

    return [reply] * 300


@pytest.mark.parametrize(
    ("options", "ceilings", "steps", "named"),
    [
        ({}, {}, 40, "40 steps (max_steps)"),
        ({"max_rounds": 3}, {}, 3, "3 steps (max_steps)"),
        ({"max_rounds": 1, "max_steps": 12}, {}, 12, "12 steps (max_steps)"),
        ({"max_steps": 12}, {"max_rounds": 6}, 5, "6 turns and steps (max_rounds)"),
    ],
)
async def test_steps_are_capped(ask, options, ceilings, steps, named):
    thread = await ask(team(**options), "Go", *tireless(), settings={"ceilings": ceilings})
    assert (thread.outcome, thread.end.answer) == ("stopped", LEFT) and named in thread.end.reason
    assert len(thread.all("action_finished")) == steps
    assert "has 1 step left" in thread.prompt(-2)


@pytest.mark.parametrize(("budget", "named"), [({"tokens": 9000}, "9,000"), ({"usd": 0.5}, "$0.5")])
async def test_a_budget_leaves_room_for_a_last_turn(ask, budget, named):
    usage = Usage(prompt_tokens=900, usd=0.07)
    costly = tireless(lambda: read_file(".").model_copy(update={"usage": usage}))
    thread = await ask(team(budget=budget), "Go", *costly)
    assert (thread.outcome, thread.end.answer) == ("stopped", LEFT) and named in thread.end.reason
    assert thread.end.receipt.steps > 3


async def test_a_step_that_would_outlast_the_run_leaves_time_for_a_last_turn(ask):
    slow = tireless(lambda: run_code("sleep 60", language="bash"))
    thread = await ask(team(timeout=8), "Go", *slow)
    assert (thread.end.answer, thread.all("execution_finished")[0].limit) == (LEFT, "time")


async def test_calls_in_a_last_turn_are_not_made(ask):
    thread = await ask(team(max_steps=1), "Go", read_file("."), write_file("a.py", "x"))
    assert (thread.outcome, thread.paths) == ("stopped", [])


async def test_work_that_is_done_at_the_limit_ends_as_usual(ask):
    thread = await ask(team(max_rounds=1), "Go", run_code("print('a')"), "It is a. TERMINATE")
    assert (thread.outcome, thread.end.answer, thread.paths) == (
        "completed",
        "It is a.",
        ["main.py"],
    )
    checked = team(max_steps=1, checks=[{"output": "a"}])
    assert (await ask(checked, "Go", run_code("print('a')"), "It is a.")).outcome == "verified"
    thread = await ask(checked, "Go", run_code("print('b')"), "It is a. TERMINATE")
    assert thread.outcome == "stopped" and not thread.end.receipt.checks[0].passed


async def test_calls_beyond_the_steps_that_are_left_are_refused(ask):
    writes = together(*(write_file(f"{n}.txt", "x") for n in range(5)))
    thread = await ask(team(max_steps=3), "Go", writes, LEFT)
    assert ["was not made" in result for result in thread.results] == [False] * 3 + [True] * 2
    assert thread.paths == ["0.txt", "1.txt", "2.txt"]


@pytest.fixture
def looker():
    @tool(safe=True)
    def look() -> str:
        return "Nothing."

    return {"tools": [look]}


@pytest.mark.parametrize(("calls", "made"), [(20, 20), (40, 32)])
async def test_each_of_many_tool_calls_is_made_or_refused(threads, looker, calls, made):
    many = together(*(tool_call("look") for _ in range(calls)))
    thread = await threads.ask(team({"name": "A", "tools": ["look"]}), "Go", many, "Ok", **looker)
    assert (len(thread.all("tool_finished")), len(thread.results)) == (made, calls)
    assert sum("was not made" in result for result in thread.results) == calls - made


@pytest.mark.parametrize(("max_steps", "made", "answer"), [(None, 3, ""), (5, 5, LEFT)])
async def test_other_tools_count_as_turns_unless_the_team_sets_max_steps(
    threads, looker, max_steps, made, answer
):
    held = team({"name": "A", "tools": ["look"]}, max_rounds=3, max_steps=max_steps)
    thread = await threads.ask(held, "Go", *tireless(lambda: tool_call("look")), **looker)
    assert (len(thread.all("tool_finished")), thread.end.answer) == (made, answer)


async def test_versions_of_a_file_stop_at_what_a_conversation_may_store(threads):
    rewrite = run_code("import os\nopen('big', 'wb').write(os.urandom(400_000))")
    settings = {"workspace": {"stored_mb": 1}}
    thread = await threads.ask(team(), "Go", *[rewrite] * 3, actions=True, settings=settings)
    assert thread.outcome == "failed" and "keeps at most 1 MB" in thread.end.reason
    sizes = await internals(thread.crew).store.file_sizes(thread.id)
    assert list(sizes.values()).count(400_000) == 2 and len(await thread.file("big")) == 400_000
