"""How traced figures show in a run. The tracing itself has its own tests."""

import pytest

from tests.support.threads import python, read_file, run_code, team, write_file

TOTAL = "print('total', 400 + 500)"


async def test_an_agent_is_sent_back_once_and_nobody_sees_the_invented_figure(ask):
    thread = await ask(team(), "Sum", run_code(TOTAL), "The total is 240.", "The total is 900.")
    assert thread.said == ["The total is 900."] and "no output shows: 240" in thread.prompt()
    assert (thread.end.receipt.unsupported_figures, thread.end.receipt.turns) == ((), 1)


async def test_what_remains_is_in_the_receipt(ask):
    thread = await ask(team(), "Sum", run_code(TOTAL), "It is 240.", "It is 900, up 37%.")
    assert (thread.outcome, thread.end.receipt.unsupported_figures) == ("completed", ("37%",))


async def test_an_agent_that_gives_fences_is_only_marked(threads):
    thread = await threads.ask(team(), "Sum", python(TOTAL), "The total is 240.", window=8192)
    assert thread.end.receipt.unsupported_figures == ("240",)


async def test_earlier_runs_messages_and_files_support_a_figure(ask):
    answer = "It is 900, against your target of 1,250 and last year's 731."
    replies = run_code(TOTAL), "Done.", read_file("notes.txt"), answer
    thread = await ask(team(), "Sum", *replies, files={"notes.txt": b"last year: 731"})
    await thread.say("Compare with 1250")
    assert (thread.end.answer, thread.end.receipt.unsupported_figures) == (answer, ())


@pytest.mark.parametrize(("path", "marked"), [("sizes.py", ()), ("report.md", ("4096 bytes",))])
async def test_a_program_that_it_wrote_supports_a_figure_and_its_prose_does_not(ask, path, marked):
    replies = write_file(path, "BLOCK = 4096"), run_code("pass"), *["A block has 4096 bytes."] * 2
    thread = await ask(team(), "Go", *replies)
    assert thread.end.receipt.unsupported_figures == marked


async def test_a_run_that_looked_at_nothing_is_not_traced(ask):
    thread = await ask(team(), "How high is Everest?", "8,849 m.")
    assert thread.end.receipt.unsupported_figures == ()


async def test_an_answer_is_not_held_back_where_no_room_is_left_to_mend_it(ask):
    thread = await ask(team(max_steps=1), "Sum", run_code(TOTAL), "It is 240. TERMINATE")
    assert (thread.end.answer, thread.end.receipt.unsupported_figures) == ("It is 240.", ("240",))
