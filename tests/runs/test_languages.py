"""Other languages, projects of several files, and output as it is printed."""

from contextlib import aclosing

from tests.support.threads import python, team
from threadcrew.agent.replies.fences import fenced
from threadcrew.conversation.events import Delta
from threadcrew.effects.drafts import MAX_LIVE_OUTPUT_BYTES

PERL = {"perl": {"suffix": ".pl", "run": "perl -w", "labels": "pl", "check_syntax": "perl -c"}}


async def test_javascript_is_run_and_repaired(threads):
    usage = fenced("node main.js", "bash")
    replies = fenced("console.log(sum)", "js"), f"{fenced('6 * 7', 'javascript')}\n{usage}", "42."
    thread = await threads.ask(team(), "In JavaScript", *replies)
    assert (thread.outcome, thread.printed) == ("completed", ["", "42\n"])


async def test_sql_blocks_are_steps_over_the_uploads(threads):
    steps = "CREATE VIEW big AS SELECT * FROM sales WHERE n > 1", "SELECT sum(n) FROM big;"
    reply = "\nThen:\n".join(fenced(step, "sql") for step in steps)
    thread = await threads.ask(team(), "Sum", reply, "5.", files={"sales.csv": b"n\n1\n2\n3\n"})
    assert thread.printed[0].split()[-1] == "5"


async def test_a_query_for_someone_elses_database_is_delivered_without_repairs(threads):
    thread = await threads.ask(team(), "A query", fenced("SELECT * FROM orders;", "sql"), "Notes.")
    assert "Not run: it needs its database" in thread.end.reason


async def test_an_operator_adds_a_language(threads):
    reply, settings = fenced("print 6 * 7;", "pl"), {"sandbox_languages": PERL}
    thread = await threads.ask(team(), "In Perl", reply, "42.", settings=settings)
    assert (thread.card.proposal.command, thread.printed) == (("perl", "-w", "main.pl"), ["42"])


async def test_a_language_whose_program_is_missing_is_delivered_as_not_run(threads):
    settings = {"sandbox_languages": {"go": {"suffix": ".go", "run": "absent-go run"}}}
    thread = await threads.ask("coder", "In Go", fenced("package main", "go"), settings=settings)
    assert await thread.file("main.go") == b"package main\n"
    assert thread.all("notice")[0].text == "main.go: not run, as the sandbox has no absent-go."


async def test_named_files_make_a_project_and_a_mended_part_runs_the_whole(threads):
    project = {
        "report.py": "from shop.prices import total\nif __name__ == '__main__': print(total())",
        "shop/prices.py": "def total():\n    return 1 / 0",
        "rates.json": "[40, 2]",
    }
    first = "\n".join(fenced(code, f"text {path}") for path, code in project.items())
    mended = "import json\ndef total():\n    return sum(json.load(open('rates.json')))"
    thread = await threads.ask(team(), "Go", first, fenced(mended, "py shop/prices.py"), "42.")
    assert thread.printed == ["", "42\n"]
    assert {file.path for file in thread.end.files} == set(project)


async def test_a_final_value_is_shown_unless_the_output_is_checked(threads):
    code = python("print('a')\n6 * 7")
    assert (await threads.ask(team(), "Go", code, "42.")).printed == ["a\n42\n"]
    assert (await threads.ask(team(checks=[{"output": "a"}]), "Go", code)).outcome == "verified"


async def test_the_end_of_the_output_is_shown_while_the_program_runs(threads):
    code = python("import time\nfor n in range(5000): print(n)\ntime.sleep(600)")
    thread = await threads.begin(team(), "Count", code)
    started, shown = await thread.until("execution_started"), ""
    async with aclosing(thread.crew.follow(thread.id, started.seq)) as news:
        while not shown.endswith("4999\n"):
            delta = await anext(news)
            assert isinstance(delta, Delta) and (delta.turn, delta.author) == (started.seq, "")
            shown = shown[: delta.offset] + delta.text
    assert len(shown) <= MAX_LIVE_OUTPUT_BYTES
