"""What a whole thread looks like to the people who read it."""

import re

from tests.support.threads import python, run_code
from threadcrew import tool
from threadcrew.testing import ScriptedModel, tool_call


async def test_eight_steps_under_one_approval_leave_four_messages(office, chat):
    codes = [f"print('seen', {n} * 111)" for n in range(1, 7)]
    codes += ["open('scratch.txt', 'w').write('x')", "open('chart.png', 'w').write('bars')"]
    codes[2] = "print('seen', 333)\n1 / 0"
    steps = [run_code(code, title=f"Part {n}") for n, code in enumerate(codes, start=1)]
    replies = [*steps, tool_call("deliver", paths=["chart.png"]), "It is 666."]
    await office.open(model=ScriptedModel(*replies, actions=True))
    thread = await office.ada.ask("Analyse")
    await office.ada.click(await office.card(thread), "Approve all steps")
    await office.ending(thread)

    card, progress, files, answer = chat.seen(thread)
    assert "Approved by Ada" in card.text and files.files == {"chart.png": b"bars"}
    assert re.fullmatch(r"It is 666\.\n.*Completed.*", answer.text)
    lines = [f"✅ Part {n}" for n in range(1, 9)]
    lines[2] = "❌ Part 3 · ZeroDivisionError: division by zero"
    assert progress.text.split("\n")[1:] == lines
    work = await office.work(thread)
    assert all(code in work for code in codes) and all(f"seen {n}{n}{n}" in work for n in "123456")
    assert len(chat.seen(thread)) == 4


async def test_progress_is_one_message_that_is_edited_and_can_stop_the_run(office, chat):
    office.add_team("bold", approval="never")
    wait = "import time\ntime.sleep(50)"
    steps = [run_code("pass", title="Look"), run_code(wait, title="Wait <!here> at a.example")]
    await office.open(model=ScriptedModel(*steps, actions=True))
    thread = await office.ada.ask("bold: Go")
    working = await office.sees(thread, "✅ Look\n⏳ Wait", button="Stop")
    assert chat.seen(thread) == [working] and wait in await office.work(thread)
    await office.ada.click(working, "Stop")
    await office.ending(thread)
    progress, end = chat.seen(thread)
    assert "✅ Look\n❌ Wait" in progress.text and "Ada stopped it" in end.text


async def test_work_of_any_length_comes_whole_and_in_private(office, chat):
    office.add_team("bold", approval="never")
    long = "# a comment\n" * chat.limit + "print('x' * 300_000, 'end')"
    model = ScriptedModel(run_code(long), run_code("pass"), "Done.", actions=True)
    await office.open(model=model, model_context_window=10**6)
    await office.ending(thread := await office.ada.ask("bold: Go"))
    before = chat.seen(thread)
    await office.bob.click(before[0], "Show work")
    await office.until(lambda: len(office.bob.given) == 2)
    assert long in office.bob.given["work.md"].decode()
    assert office.bob.given["step-1-output.txt"].split() == [b"x" * 300_000, b"end"]
    assert chat.seen(thread) == before and office.ada.given == {}


async def test_a_failure_says_what_went_wrong(office, chat):
    office.add_team("bold", approval="never", max_iterations=2)
    await office.open(python("{}['first']"), python("{}['second']"))
    end = await office.ending(thread := await office.ada.ask("bold: Go"))
    assert re.search(r"(?s)Failed.*2 attempts.*Exit 1.*KeyError: 'second'", end.text)
    assert office.text(thread).count("Traceback") == 1 and "'first'" in chat.seen(thread)[0].text


async def test_agents_who_talk_to_each_other_speak_once_under_their_names(office, chat):
    critic = {"name": "Critic", "type": "CriticAgent"}
    office.add_team("pair", {"name": "Ann"}, critic, pattern="sequential")
    await office.open("Draft.", "Shorter.\nVERDICT: REVISE", "Final.", "Fine.\nVERDICT: APPROVE")
    await office.ending(thread := await office.ada.ask("pair: Write"))
    *said, end = chat.seen(thread)
    assert [(each.author, each.text.split()[0]) for each in said] == [
        *(("Ann", "Draft."), ("Critic", "Shorter."), ("Ann", "Final."), ("Critic", "Fine."))
    ]
    assert "Final" not in end.text


async def test_a_call_shows_every_argument_as_written_and_a_safe_one_is_not_posted(office, chat):
    @tool(safe=True)
    def tables() -> str:
        """Lists the tables."""
        return "orders (id, total)"

    @tool
    def query(sql: str, to: str, tags: list[str]) -> str:
        """Runs a query."""
        return "3 rows"

    office.add_team("shop", {"name": "Clerk", "tools": ["tables", "query"]})
    sql = 'SELECT "total"\nFROM orders -- \u202e'
    call = tool_call("query", sql=sql, to="a\u00a0b\u200d", tags=["x  y"])
    await office.open(tool_call("tables"), call, "Three.", tools=[tables, query])
    card = await office.card(thread := await office.ada.ask("shop: Count"))
    assert 'SELECT "total"\nFROM orders -- \\u202e\n' in card.text
    assert r'"a\xa0b\u200d"' in card.text and '"x  y"' in card.text
    await office.ada.click(card, "Approve")
    await office.ending(thread)
    assert len(chat.seen(thread)) == 3 and "(id, total)" not in office.text(thread)
    assert re.search(r"(?s)\(id, total\).*FROM orders.*3 rows", await office.work(thread))


async def test_sums_and_file_names_are_not_taken_for_emphasis(office):
    await office.open("2*3*4 = 24 in __init__.py. 结论：**北区最高。**其余较低。")  # noqa: RUF001
    end = await office.ending(await office.ada.ask("Multiply"))
    assert end.text.startswith("2*3*4 = 24 in __init__.py. 结论：北区最高。其余较低。")  # noqa: RUF001
