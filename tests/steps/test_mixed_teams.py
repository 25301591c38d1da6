"""Agents that work in steps, beside sub-teams and agents that give fences."""

from tests.support.threads import edit_file, python, run_code, talkers, team, write_file
from threadcrew.testing import tool_call

CODER = {"name": "Coder", "type": "CodeGenAgent"}


async def test_outstanding_files_on_a_fenced_testers_card_do_not_become_its_tests(ask):
    stages = team(CODER, "TestGenAgent", "CodeRepair", pattern="sequential")
    tests = python("from lib import X\ndef test_x(): assert X == 2")
    replies = write_file("lib.py", "X = 1"), "Done.", tests, edit_file("lib.py", "1", "2"), "Mended"
    thread = await ask(stages, "Go", *replies)
    assert thread.outcome == "verified" and await thread.file("lib.py") == b"X = 2"


async def test_an_agent_that_has_acted_can_answer_straight_after_a_sub_team(ask):
    group = team(CODER, team(*talkers("Ann"), name="Inner"), pattern="group")
    thread = await ask(group, "Go", run_code("pass"), "Done.", "Fine.", "Good. TERMINATE")
    assert (thread.outcome, thread.end.answer) == ("completed", "Good.")


async def test_one_agents_choice_of_files_does_not_hide_anothers(ask):
    stages = team(CODER, "DocGenAgent", pattern="sequential")
    files = write_file("lib.py", "X = 1"), write_file("scratch.txt", "x")
    choice = tool_call("deliver", paths=["lib.py"])
    thread = await ask(stages, "Go", *files, choice, "Done.", "# Usage")
    assert [file.path for file in thread.end.delivered] == ["lib.py", "README.md"]
