"""Recipes and schedules, from chat."""

import re
import sqlite3
from contextlib import closing

from tests.support.threads import python, run_code
from threadcrew.crew.crew import internals
from threadcrew.testing import ScriptedModel, tool_call

CHART = """import matplotlib.pyplot as plt, pandas as pd
sales = pd.read_csv('result.csv')
sales.plot.bar()
plt.savefig('sales.png')
print('total', sales.n.sum())"""


def change(script):
    with closing(sqlite3.connect("shop.db")) as db:
        db.executescript(script)


async def test_a_saved_query_to_chart_run_follows_the_data_by_the_clock_with_no_model(office, chat):
    change("CREATE TABLE sales (n); INSERT INTO sales VALUES (5)")
    office.add_team("reports", {"name": "Analyst", "type": "CodeGenAgent", "tools": ["databases"]})
    replies = [tool_call("query_shop", sql="SELECT n FROM sales"), python(CHART), "Done."]
    await office.open(*replies, databases={"shop": {"url": "sqlite:///shop.db"}})
    thread = await office.ada.ask("reports: Chart the sales")
    await office.ada.click(await office.card(thread, "(?s)shop, read-only.*SELECT n"), "Approve")
    await office.ada.click(await office.card(thread, "savefig"), "Approve")
    ending = await office.ending(thread)
    assert await office.bob.click(ending, "Save as recipe") is None
    await office.ada.click(ending, "Save as recipe")
    await office.ada.submit("sales")
    await office.told(office.ada, "Saved .?sales.*a fresh result of query_shop")

    await office.ada.command("schedule \u201c0 9 * * MON\u201d Europe/Berlin run sales")
    [answer] = await office.told(office.ada, r"Scheduled: the recipe sales.*Next: Mon .* 09:00")
    charts = []
    for number, total in ((2, 12), (3, 19)):
        change("INSERT INTO sales VALUES (7)")
        [listed] = await internals(office.crew).schedules.all()
        await internals(office.crew).schedules.fire_due(listed.next_tick)
        await office.until(lambda: len(chat.threads()) == number)  # noqa: B023
        thread = chat.threads()[-1]
        assert (await office.ending(thread)).buttons == ("👍", "👎")
        assert f"total {total}" in office.text(thread)
        assert list(office.files(thread)) == ["result.csv", "sales.png"]
        charts.append(office.files(thread)["sales.png"])
    assert charts[0] != charts[1] and len(office.model.requests) == len(replies)

    await office.bob.command("schedules")
    await office.told(office.bob, "the recipe sales. At 09:00 on Monday")
    await office.bob.command(re.search(r"unschedule \w+", answer)[0])
    await office.told(office.bob, "is removed")
    assert await internals(office.crew).schedules.all() == []


async def test_a_query_card_says_that_its_click_covers_the_code_too(office):
    change("CREATE TABLE sales (n); INSERT INTO sales VALUES (5)")
    office.add_team("reports", {"name": "Analyst", "type": "CodeGenAgent", "tools": ["databases"]})
    query = tool_call("query_shop", sql="SELECT n FROM sales -- a\u00a0b")
    shop = {"url": "sqlite:///shop.db", "approval": "once"}
    await office.open(query, query, python("print(6 * 7)"), "Done.", databases={"shop": shop})
    thread = await office.ada.ask("reports: Sum the sales")
    card = await office.card(thread, r"SELECT n FROM sales -- a\\xa0b")
    assert re.search(r"later queries on shop.*\n.*all steps covers.*code", office.text(thread))
    await office.ada.click(card, "Approve all steps")
    await office.ending(thread)
    assert "42" in office.text(thread)


async def test_a_recipe_is_run_listed_and_deleted_by_command(office):
    office.add_team("bold", approval="never")
    await office.open(python("print(open('in.txt').read().upper())"), "Done.", "Which tests?")
    ending = await office.ending(await office.ada.ask("bold: Shout", files={"in.txt": b"one"}))
    await office.ada.click(ending, "Save as recipe")
    await office.ada.submit("shout")
    await office.told(office.ada, "Saved")
    await office.sees(await office.bob.ask("run shout", files={"other.txt": b"two"}), "TWO")
    await office.sees(await office.bob.ask("run tests"), "Which tests")
    for text, answer in {
        "recipes": "shout.?, saved by Ada. Inputs: in.txt, given each time",
        "schedule @daily run shout": "console or by the HTTP API can keep one copy",
        "schedule 0 25 * * * Report": "That is not a schedule",
        "schedule @daily PST Report": "such as Europe/Berlin",
        "forget shout": "is deleted",
    }.items():
        await office.ada.command(text)
        await office.told(office.ada, answer)


async def test_the_form_does_not_wait_for_a_replay_and_the_outcome_follows(office):
    office.add_team("bold", approval="never")
    steps = [
        run_code("touch a.txt", language="bash"),
        run_code("mktemp XXXXXXXXXX", language="bash"),
    ]
    model = ScriptedModel(steps[0], "Done.", steps[1], "Done.", actions=True)
    await office.open(model=model, limits={"sandboxes": 1})
    store = internals(office.crew).store
    for number, outcome in enumerate(("Saved .*A replay on the original", "It was not saved"), 1):
        ending = await office.ending(await office.ada.ask("bold: Make a file"))
        await office.ada.click(ending, "Save as recipe")
        assert await store.take_slot("sandboxes", "another", limit=1, seconds=600)
        await office.ada.submit(f"file-{number}")
        await office.until(lambda: str(office.ada.told).count("being tried out") == number)  # noqa: B023
        await store.free_slot("sandboxes", "another")
        await office.told(office.ada, outcome)
