"""The action `schedule`."""

import asyncio
import json
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from rich.console import Console

from tests.steps.chatting import ADA, BOB, CHANNEL, Chat, add_team
from tests.support.threads import Thread, python, run_code
from threadcrew.automation.schedules import Schedules
from threadcrew.cli.transcript import card_panel
from threadcrew.errors import InvalidInput, NotAllowed
from threadcrew.testing import ScriptedModel, tool_call

TOTAL = "import csv\nprint('total', sum(int(r['n']) for r in csv.DictReader(open('result.csv'))))"
SHOP = {"databases": {"shop": {"url": "sqlite:///shop.db"}}}
AGAIN = "Send me this every Monday at 9"


def schedule(**more):
    return tool_call("schedule", **{"name": "Weekly sales", "cron": "0 9 * * MON", **more})


def change(script):
    with closing(sqlite3.connect("shop.db")) as db:
        db.executescript(script)


async def tick(chat):
    [entry] = await chat.parts.schedules.all()
    await chat.parts.schedules.fire_due(entry.next_tick)
    [entry] = await chat.parts.schedules.all()
    return await Thread(chat.crew, entry.state.last_conversation, chat.model).pause()


async def nothing_is_kept(chat):
    return not (await chat.parts.schedules.all() or await chat.parts.recipes.all())


async def test_the_last_answer_becomes_a_recipe_that_follows_the_data_by_the_clock(threads):
    change("CREATE TABLE sales (n); INSERT INTO sales VALUES (5)")
    add_team("reports", {"type": "CodeGenAgent", "tools": ["databases"]}, approval="never")
    query = tool_call("query_shop", sql="SELECT n FROM sales")
    replies = [query, run_code("print('looking')"), run_code(TOTAL), "The total is 5.", "Welcome."]
    chat = await Chat.begin(
        threads, "reports", "Total?", *replies, schedule(), "Done.", settings=SHOP, role="serve"
    )
    await chat.approve(by=ADA)
    await chat.say("Thank you")
    card = (await chat.say(AGAIN)).card

    assert chat.events[-1] is card and await nothing_is_kept(chat)
    assert (card.title, card.terms["When"]) == ("Schedule: Weekly sales", "At 09:00 on Monday")
    times = [datetime.strptime(it, "%a %Y-%m-%d %H:%M") for it in card.terms["Next"].split(", ")]
    assert [it - times[0] for it in times] == [timedelta(weeks=n) for n in range(3)]
    assert (times[0].weekday(), times[0].hour, card.terms["Time zone"]) == (0, 9, "Asia/Tokyo")
    assert [file.code for file in card.listings] == ["SELECT n FROM sales", TOTAL]
    for_any_client = json.loads(card.tool_call.arguments)
    assert for_any_client["when"] == "At 09:00 on Monday"
    assert [file["code"] for file in for_any_client["code"]] == ["SELECT n FROM sales", TOTAL]
    console = Console(record=True, width=200)
    console.print(card_panel(card))
    drawn = console.export_text()
    assert all(it in drawn for it in (card.title, "SELECT n", "Asia/Tokyo", "weekly-sales"))

    await chat.approve(by=ADA)
    [entry] = await chat.parts.schedules.all()
    assert chat.outcome == "completed" and f"unschedule {entry.name}" in chat.results[-1]
    assert (entry.state.schedule.post_to, entry.state.owner.id) == (CHANNEL, ADA.id)
    change("INSERT INTO sales VALUES (7)")
    report = await tick(chat)
    assert report.printed == ["total 12\n"] and report.events[0].schedule == "Weekly sales"
    assert not report.all("turn_started")


async def test_the_work_of_this_run_is_scheduled_and_approve_all_steps_does_not_cover_it(threads):
    add_team("careful")
    steps = [run_code("open('a.txt', 'w').write('7')"), run_code("print(open('a.txt').read())")]
    chat = await Chat.begin(threads, "careful", "Count, weekly", *steps, schedule(), "7.")
    await chat.approve(by=ADA, rest_of_run=True)
    assert chat.events[-1].title == "Schedule: Weekly sales" and not chat.card.offers_rest_of_run
    with pytest.raises(InvalidInput, match="cannot be edited"):
        await chat.approve(by=ADA, code="print(8)")
    await chat.approve(by=ADA)
    assert (await tick(chat)).printed == ["7\n"]


async def test_asking_again_uses_the_same_recipe_and_never_replaces_another(threads):
    add_team("bold", approval="never")
    twice = [schedule(), "Done.", schedule(cron="0 9 * * FRI"), "Done."]
    other = [run_code("print(2)"), schedule(), "Done."]
    chat = await Chat.begin(threads, "bold", "One", python("print(1)"), "One.", *twice, *other)
    for text in (AGAIN, "And on Fridays", "Two, weekly"):
        await (await chat.say(text)).approve(by=ADA)
    recipes = {
        it.recipe.name: it.recipe.proposal.files[0].code for it in await chat.parts.recipes.all()
    }
    assert {name: code.strip() for name, code in recipes.items()} == {
        "weekly-sales": "print(1)",
        "weekly-sales-2": "print(2)",
    }
    assert len(await chat.parts.schedules.all()) == 3


async def test_a_task_in_words_is_scheduled_without_the_teams_checks_or_sign_off(threads):
    add_team("strict", checks=[{"command": "false"}], human_input_mode="TERMINATE")
    replies = [schedule(task="Write a haiku", timezone="Europe/Berlin"), "Done.", run_code("1")]
    chat = await Chat.begin(threads, "strict", "A haiku every Monday", *replies)
    assert [file.code for file in chat.card.listings] == ["Write a haiku"]
    await chat.approve(by=ADA)
    assert chat.outcome == "completed" and not await chat.parts.recipes.all()
    report = await tick(chat)
    started, task = report.events[:2]
    assert (started.team.name, started.timezone) == ("strict", "Europe/Berlin")
    assert task.text == "Write a haiku" and not {"schedule", "hand_over"} & {*chat.offered()}


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (schedule(), "needs in.txt each time. A schedule that is added in the console"),
        (schedule(cron="0 25 * * *"), "That is not a schedule"),
        (schedule(timezone="Mars/Olympus"), "That is not a schedule"),
        (schedule(recipe="missing"), "There is no recipe 'missing'"),
        (schedule(recipe="a", task="b"), "not both"),
    ],
)
async def test_what_no_clock_can_run_goes_back_to_the_agent_with_no_card(threads, call, told):
    add_team("bold", approval="never")
    replies = [run_code("print(open('in.txt').read())"), call, "I cannot."]
    chat = await Chat.begin(threads, "bold", "Weekly", *replies, files={"in.txt": b"x"})
    assert told in chat.results[-1] and chat.outcome == "completed" and await nothing_is_kept(chat)


async def test_work_is_not_scheduled_before_it_exists_or_has_passed_its_checks(threads):
    add_team("checked", approval="never", checks=[{"command": "true"}])
    replies = [schedule(), run_code("print(1)"), schedule(), "One."]
    chat = await Chat.begin(threads, "checked", "Weekly", *replies)
    assert "give `task`" in chat.results[0] and "yet to pass" in chat.results[2]
    assert chat.outcome == "verified" and await nothing_is_kept(chat)


async def test_a_denial_keeps_nothing_and_its_reason_reaches_the_agent(threads):
    add_team("bold", approval="never")
    chat = await Chat.begin(threads, "bold", "Weekly", run_code("print(1)"), schedule(), "Fine.")
    with pytest.raises(NotAllowed):
        await chat.approve(by=BOB)
    await chat.deny("Not on Mondays", by=ADA)
    assert "Not on Mondays" in chat.results[-1] and await nothing_is_kept(chat)


async def test_someone_who_could_not_approve_an_earlier_run_cannot_save_it(threads):
    add_team("bold", approval="never")
    chat = await Chat.begin(threads, "bold", "One", run_code("print(1)"), "One.", schedule(), "No.")
    await chat.say(AGAIN, by=BOB)
    assert "Bob may not save that run's code" in chat.results[-1] and await nothing_is_kept(chat)


@pytest.mark.parametrize("is_still_an_approver", [True, False])
async def test_the_recipe_is_saved_by_whoever_approves_if_they_still_may(
    threads, is_still_an_approver
):
    add_team("guarded", approvers={"people": [BOB.id]})
    replies = [run_code("print(1)"), "One.", schedule(), "Done."]
    chat = await Chat.begin(threads, "guarded", "One", *replies)
    await (await chat.approve(by=BOB)).say(AGAIN)
    with pytest.raises(NotAllowed):
        await chat.approve(by=ADA)
    if not is_still_an_approver:
        add_team("guarded", approvers={"people": ["test:eve"]})
    await chat.approve(by=BOB)
    savers = [each.saver for each in await chat.parts.recipes.all()]
    owners = [each.state.owner.id for each in await chat.parts.schedules.all()]
    assert (savers, owners) == (([BOB.id], [ADA.id]) if is_still_an_approver else ([], []))


async def test_a_worker_that_dies_after_the_writes_leaves_one_schedule(threads, monkeypatch):
    add_team("bold", approval="never")
    chat = await Chat.begin(threads, "bold", "Weekly", run_code("print(1)"), schedule())
    add, written = Schedules.add, asyncio.Event()

    async def add_and_hang(*args, **options):
        await add(*args, **options)
        written.set()
        await asyncio.Event().wait()

    with monkeypatch.context() as patch:
        patch.setattr(Schedules, "add", add_and_hang)
        await chat.crew.decide(chat.id, chat.card.approval_id, "approve", by=ADA)
        await written.wait()
        await chat.parts.close()
    chat.crew = await threads.crew(ScriptedModel("Done.", actions=True), {"teams_dir": "teams"})
    await chat.crew.resume(chat.id)
    await chat.pause()
    assert [each.failed for each in chat.all("action_finished")] == [False]
    assert len(await chat.parts.schedules.all()) == len(await chat.parts.recipes.all()) == 1


async def test_neither_action_is_offered_to_a_program_even_for_a_person_in_a_channel(threads):
    model = ScriptedModel("One.", "Two.", actions=True)
    crew = await threads.crew(model)
    await crew.run("coder", AGAIN, approve=True)
    await Thread(crew, await crew.start("coder", AGAIN, by=ADA), model).pause()
    offered = {tool.name for request in model.requests for tool in request.tools}
    assert "run_code" in offered and not offered & {"schedule", "hand_over"}
