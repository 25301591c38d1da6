"""A check speaks only for the work that it saw, whoever changes that afterwards and however."""

import pytest

from tests.support.threads import edit_file, python, run_code, team, write_file

ANN, BEN = ({"name": name, "type": "CodeGenAgent"} for name in ("Ann", "Ben"))


def checked(*participants, check, **options):
    return team(*participants, **{"checks": [check], "max_iterations": 1, **options})


def verdicts(thread):
    return [check.passed for check in thread.all("check_finished")]


async def test_a_page_that_a_check_has_seen_is_checked_again_when_it_changes(ask):
    pair = checked(ANN, "CriticAgent", check={"command": "grep good report.md"})
    first = write_file("report.md", "good"), "Done.", "NOT APPROVED"
    thread = await ask(pair, "Go", *first, edit_file("report.md", "good", "bad"), "Ok", "APPROVED")
    assert (thread.outcome, verdicts(thread)) == ("failed", [True, False])


@pytest.mark.parametrize(
    "page", [[write_file("a.md", "one"), edit_file("a.md", "one", "two"), "Done."], ["# Usage"]]
)
async def test_a_new_page_needs_no_second_check(ask, page):
    stages = checked(ANN, "DocGenAgent", check={"command": "true"}, pattern="sequential")
    thread = await ask(stages, "Go", run_code("pass"), "Done.", *page)
    assert (thread.outcome, verdicts(thread)) == ("verified", [True])


async def test_a_fenced_file_that_changes_the_work_of_steps_is_checked(ask):
    stages = checked(ANN, BEN, check={"command": "grep good a.json"}, pattern="sequential")
    replies = write_file("a.json", '"good"'), "Done.", '```json a.json\n"bad"\n```'
    thread = await ask(stages, "Go", *replies)
    assert (thread.outcome, verdicts(thread)) == ("failed", [True, False])


async def test_a_fenced_file_is_on_a_card_before_a_check_runs_it(ask):
    check = {"command": "bash job.txt"}
    group = checked(ANN, BEN, check=check, pattern="group", approval="each", max_iterations=3)
    replies = run_code("pass"), "Done.", "```text job.txt\necho hi\n```", "Good. TERMINATE"
    thread = await (await ask(group, "Go", *replies)).approve()
    assert [file.path for file in thread.card.proposal.files] == ["job.txt"]
    assert verdicts(thread) == [False]
    assert (await thread.approve()).outcome == "verified"


async def test_an_output_check_does_not_read_what_was_printed_before_an_edit(ask):
    show = run_code("import lib\nprint(lib.X)")
    replies = write_file("lib.py", "X = 1"), show, edit_file("lib.py", "1", "2 - 1"), "Done."
    thread = await ask(checked(check={"output": "1"}, max_iterations=2), "Go", *replies, show, "Ok")
    assert verdicts(thread) == [False, True] and "Run it again" in thread.prompt()


async def test_nor_before_an_upload_replaced_its_input(ask):
    careful = checked(check={"output": "1"}, approval="each")
    replies = run_code("print(open('n.txt').read())"), run_code("pass"), "Done."
    thread = await ask(careful, "Go", *replies, files={"n.txt": b"1"})
    await thread.crew.say(thread.id, "Use this", files={"n.txt": b"2"})
    assert (await (await thread.approve()).approve()).outcome == "failed"


async def test_nor_before_a_silent_step_changed_the_program(ask):
    change = run_code("echo 'X = 2' > lib.py", language="bash")
    replies = run_code("import lib\nprint(lib.X)"), change, "Done."
    thread = await ask(checked(check={"output": "1"}), "Go", *replies, files={"lib.py": b"X = 1"})
    assert thread.outcome == "failed"


async def test_nor_before_a_person_edited_the_checks_card(ask):
    replies = run_code("print(1)"), write_file("one.py", "print(1)"), "Done."
    thread = await (
        await ask(checked(check={"output": "1"}, approval="each"), "Go", *replies)
    ).approve()
    assert (await thread.approve(code="print(2)")).outcome == "failed"


async def test_but_saving_the_program_afterwards_leaves_its_output_standing(ask):
    replies = run_code("print(1)"), write_file("one.py", "print(1)"), "Done."
    assert (await ask(checked(check={"output": "1"}), "Go", *replies)).outcome == "verified"


async def test_a_later_fenced_programs_output_takes_the_place_of_a_steps(ask):
    options = {"pattern": "group", "until": {"keyword": "TERMINATE"}, "max_iterations": 2}
    group = checked(ANN, BEN, check={"output": "1"}, **options)
    replies = run_code("print(1)"), "Done.", python("print(2)"), "It is right. TERMINATE"
    thread = await ask(group, "Go", *replies)
    assert (thread.outcome, verdicts(thread)) == ("failed", [True, False, False])


async def test_a_run_does_not_say_that_code_ran_which_was_edited_afterwards(ask):
    replies = run_code("import lib"), edit_file("lib.py", "1", "("), "Done."
    thread = await ask(team(), "Go", *replies, files={"lib.py": b"X = 1"})
    assert thread.end.reason == "The files were written. Nothing ran them."
