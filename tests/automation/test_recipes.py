"""A saved run is done again with no model, until it fails."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.threads import ADA, BOB, Thread, python, team
from threadcrew import ToolResult
from threadcrew.crew.crew import internals
from threadcrew.errors import InvalidInput, NotAllowed, NotFound, OverLimit
from threadcrew.settings.schedules import Schedule
from threadcrew.store.deletion import delete_person
from threadcrew.testing import Completion, ScriptedModel, Usage, tool_call

SUM = "print(sum(map(int, open('numbers.txt'))))"
SHOP = {"databases": {"shop": {"url": "sqlite:///shop.db"}}}
ANALYST = {"name": "Analyst", "type": "CodeGenAgent", "tools": ["databases"]}


def change(script):
    with closing(sqlite3.connect("shop.db")) as db:
        db.executescript(script)


async def again(threads, name, *replies, by=ADA, files=None, settings=None):
    model = ScriptedModel(*replies)
    crew = await threads.crew(model, settings)
    return await Thread(
        crew, await internals(crew).recipes.start(name, by=by, files=files), model
    ).pause()


@pytest.fixture
async def summed(threads):
    """A run whose code took two tries, saved as `sum`."""
    files = {"numbers.txt": b"1\n2\n", "unused.txt": b"x"}
    checked = team(checks=[{"command": "test $(python main.py) -gt 0"}])
    thread = await threads.ask(checked, "Add up", python("1 / 0"), python(SUM), files=files)
    await internals(thread.crew).recipes.save(thread.id, "sum", by=ADA)
    return thread


async def test_code_and_checks_run_on_a_new_file_with_no_model_and_no_click(threads, summed):
    thread = await again(threads, "SUM", by=BOB, files={"march.txt": b"40\n2\n"})
    assert (thread.outcome, thread.printed) == ("verified", ["42\n"])
    assert (
        thread.model.requests == [] and thread.end.receipt.tokens == thread.end.receipt.turns == 0
    )
    assert thread.all("approval_settled")[0].by == "policy (recipe sum, saved by Ada)"
    assert (await internals(thread.crew).recipes.get("sum")).inputs == [
        "numbers.txt, given each time"
    ]


async def test_it_takes_only_the_files_that_were_named(threads, summed):
    for files in ({}, {"numbers.txt": b"1", "sitecustomize.py": b"print('mine')"}):
        with pytest.raises(InvalidInput, match=r"takes one file, in place of numbers\.txt"):
            await again(threads, "sum", files=files)


async def test_a_file_sent_while_it_runs_does_not_join_the_saved_code(threads, summed):
    model = ScriptedModel("Noted.")
    crew = await threads.crew(model, role="no_worker")
    id = await internals(crew).recipes.start("sum", by=ADA, files={"numbers.txt": b"5"})
    await crew.say(id, "Use this", by=BOB, files={"numbers.txt": b"666"})
    thread = await Thread(await threads.crew(model, role="serve"), id, model).pause()
    assert thread.printed == ["5\n"]


async def test_a_failure_brings_a_repair_that_needs_approval_even_where_the_team_waived_it(
    threads, summed
):
    repair = "print(sum(int(line) for line in open('numbers.txt') if line.strip().isdigit()))"
    odd = {"numbers.txt": b"total\n7\n"}
    thread = await again(threads, "sum", python(repair), files=odd)
    assert (
        SUM in thread.prompt() and "ValueError" in thread.prompt() and "Add up" in thread.prompt()
    )
    assert thread.events[-1] == thread.card and len(thread.printed) == 1
    assert (await thread.approve()).outcome == "verified"
    assert (await internals(thread.crew).recipes.get("sum")).recipe.proposal.files[
        0
    ].code.strip() == SUM

    saved = await internals(thread.crew).recipes.save(thread.id, "sum", by=ADA)
    assert saved.task == "Add up" and (await again(threads, "sum", files=odd)).printed == ["7\n"]


async def test_a_saved_query_is_made_afresh_and_its_failure_stops_the_code(threads):
    change("CREATE TABLE sales (n); INSERT INTO sales VALUES (1)")
    replies = [
        tool_call("query_shop", sql="SELECT 1", save_as="look.csv"),
        tool_call("query_shop", sql="SELECT sum(n) FROM sales"),
        python("print(open('result.csv').read().split()[-1])"),
        "Done.",
    ]
    first = await threads.ask(team(ANALYST), "Total", *replies, settings=SHOP)
    await (await first.approve()).approve()
    saved = await internals(first.crew).recipes.save(first.id, "total", by=ADA)
    assert saved.inputs == ["a fresh result of query_shop"]

    change("INSERT INTO sales VALUES (10)")
    assert (await again(threads, "total", settings=SHOP)).printed == ["11\n"]
    careful = await again(threads, "total", settings=SHOP | {"ceilings": {"always_ask": True}})
    assert careful.events[-1].tool_call.name == "query_shop"

    change("ALTER TABLE sales RENAME TO orders")
    mended = tool_call("query_shop", sql="SELECT sum(n) FROM orders")
    thread = await again(threads, "total", mended, settings=SHOP)
    assert "no such table" in thread.prompt() and thread.printed == []
    assert "orders" in thread.events[-1].tool_call.arguments


async def test_modules_and_an_agents_tests_go_with_it(threads):
    project = python("# filename: calc.py\ndef double(n): return 2 * n\nprint(double(4))")
    tests = python(
        "# filename: test_calc.py\nfrom calc import double\ndef test_it(): assert double(1) == 2"
    )
    first = await threads.ask(team("CodeGenAgent", "TestGenAgent"), "Double", project, tests)
    saved = await internals(first.crew).recipes.save(first.id, "double", by=ADA)
    thread = await again(threads, "double")
    assert list(saved.kept_files) == ["test_calc.py"]
    assert (thread.outcome, thread.printed, thread.model.requests) == ("verified", ["8\n"], [])


async def test_a_module_in_a_folder_stays_there(threads):
    module = python("# filename: shop/calc.py\ndef double(n): return 2 * n")
    main = python("# filename: main.py\nfrom shop.calc import double\nprint(double(4))")
    first = await threads.ask(team(), "Double", f"{main}\n{module}", "Done.")
    await internals(first.crew).recipes.save(first.id, "double", by=ADA)
    assert (await again(threads, "double")).printed == ["8\n"]


async def test_a_module_that_came_after_the_code_ran_is_not_kept(threads):
    replies = [python("import csv\nprint('mine')"), "Noted."]
    first = await threads.ask(team(approval="each"), "Run", *replies)
    await first.crew.say(first.id, "See this", by=BOB, files={"csv.py": b"print('his')"})
    await first.approve()
    await internals(first.crew).recipes.save(first.id, "mine", by=ADA)
    assert (await again(threads, "mine")).printed == first.printed == ["mine\n"]


async def test_only_a_query_that_the_code_read_and_its_own_team_made_is_saved(threads):
    change("CREATE TABLE sales (n)")
    read = python("print(open('result.csv').read().split()[-1])")
    one, two = (tool_call("query_shop", sql=f"SELECT {n}") for n in (1, 2))
    replies = [one, read, two, "Done.", read, "Done."]
    thread = await threads.ask(team(ANALYST, approval="each"), "Total", *replies, settings=SHOP)
    await thread.approve()
    await thread.crew.say(thread.id, "Look at another too", by=ADA)
    await (await thread.approve()).approve()
    [query] = (await internals(thread.crew).recipes.draft(thread.id, by=ADA)).recipe.queries
    assert "SELECT 1" in query.arguments

    await thread.say("Print it", by=BOB, team=team(name="no-database"))
    with pytest.raises(InvalidInput, match="the team test"):
        await internals(thread.crew).recipes.save(thread.id, "total", by=BOB)


async def test_someone_who_is_taken_off_its_team_cannot_run_it(threads, summed, tmp_path):
    closed = {"name": "test", "participants": ["CodeGenAgent"], "allowed": {"people": [ADA.id]}}
    (tmp_path / "test.yaml").write_text(json.dumps(closed))
    with pytest.raises(NotAllowed, match="not open to you"):
        await again(threads, "sum", by=BOB, files={"n": b"1"}, settings={"teams_dir": tmp_path})


async def test_todays_approvers_decide_on_a_repair_and_on_saving(threads, tmp_path):
    guarded = team(approvers={"people": [ADA.id]})
    code = python("print(int(open('n.txt').read()))")
    first = await threads.ask(guarded, "Read", code, "Done.", files={"n.txt": b"1"})
    await internals(first.crew).recipes.save(first.id, "read", by=ADA)

    now = {"name": "test", "participants": ["CodeGenAgent"], "approvers": {"people": [BOB.id]}}
    (tmp_path / "test.yaml").write_text(json.dumps(now))
    options = {"files": {"n.txt": b"x"}, "settings": {"teams_dir": tmp_path}}
    thread = await again(threads, "read", python("print(0)"), "Done.", **options)
    with pytest.raises(NotAllowed, match=BOB.id):
        await thread.approve(by=ADA)
    assert (await thread.approve(by=BOB)).outcome == "completed"
    with pytest.raises(NotAllowed, match=BOB.id):
        await internals(thread.crew).recipes.save(first.id, "other", by=ADA)


async def test_a_spent_budget_stops_only_the_repair_and_no_tick(threads):
    reply = Completion(
        text=python("print(int(open('n.txt').read()))"), usage=Usage(prompt_tokens=9)
    )
    first = await threads.ask(team(), "Read", reply, "Done.", files={"n.txt": b"1"})
    await internals(first.crew).recipes.save(first.id, "read", by=ADA)
    plain = await threads.ask(team(), "One", python("print(1)"), "Done.")
    await internals(plain.crew).recipes.save(plain.id, "one", by=ADA)

    spent = {"limits": {"overall": {"tokens_per_day": 1}}}
    crew = await threads.crew(model := ScriptedModel(), spent)
    with pytest.raises(OverLimit):
        await crew.start(team(), "Hello", by=ADA)
    daily = await internals(crew).schedules.add(Schedule(cron="@daily", recipe="one"), by=ADA)
    await internals(crew).schedules.fire_due(daily.next_tick)
    [fired] = await internals(crew).schedules.all()
    tick = await Thread(crew, fired.state.last_conversation, model).pause()
    assert (tick.outcome, tick.printed) == ("completed", ["1\n"])

    failing = await again(threads, "read", files={"n.txt": b"x"}, settings=spent)
    assert failing.outcome == "stopped" and "daily budget" in failing.end.reason


async def test_saving_is_an_approval_and_a_name_belongs_to_its_saver(threads, summed):
    recipes = internals(summed.crew).recipes
    with pytest.raises(NotAllowed, match="Only Ada"):
        await recipes.save(summed.id, "mine", by=BOB)
    with pytest.raises(InvalidInput, match="one word"):
        await recipes.save(summed.id, "my recipe", by=ADA)
    his = await threads.ask(
        team(allowed={"people": [BOB.id]}), "One", python("print(1)"), "", by=BOB
    )
    with pytest.raises(NotAllowed, match="can replace it"):
        await recipes.save(his.id, "Sum", by=BOB)
    with pytest.raises(NotAllowed, match="can delete it"):
        await recipes.delete("sum", by=BOB)
    await recipes.save(his.id, "his", by=BOB)
    with pytest.raises(NotAllowed, match="not open to you"):
        await recipes.start("his", by=ADA)

    await summed.crew.delete(summed.id)
    await delete_person(internals(summed.crew).store, BOB.id)
    assert [each.recipe.name for each in await recipes.all()] == ["sum"]
    await recipes.delete("sum", by=ADA)
    with pytest.raises(NotFound):
        await recipes.start("sum", by=ADA)


async def test_what_cannot_be_done_again_is_not_saved(threads):
    def export():
        return ToolResult("Exported.", {"export.txt": b"1"})

    talk = await threads.ask(team(), "Hello", "Hello.")
    waiting = await threads.ask(team(approval="each"), "Run", python("print(1)"))
    agent = ANALYST | {"tools": ["export"]}
    replies = [tool_call("export"), python("print(open('export.txt').read())"), "Done."]
    by_tool = await (await threads.ask(team(agent), "Run", *replies, tools=[export])).approve()
    for thread, why in (
        (talk, "no code"),
        (waiting, "Only a run that ended"),
        (by_tool, "tool export"),
    ):
        with pytest.raises(InvalidInput, match=why):
            await internals(thread.crew).recipes.save(thread.id, "name", by=ADA)
