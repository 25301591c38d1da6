import pytest

from tests.support.threads import ADA, edit_file, for_ever, run_code, write_file

TESTS = {"test_slug.py": b"from slug import slug\ndef test(): assert slug('A b') == 'a-b'\n"}
HALF = write_file("slug.py", "def slug(text):\n    return text.lower()\n")
MEND = edit_file("slug.py", "lower()", "lower().replace(' ', '-')")
OWN_TEST = write_file("test_more.py", "from slug import slug\ndef test(): assert slug('') == ''\n")


async def test_review_runs_the_attached_tests_before_the_reviewer_speaks(ask):
    thread = await ask("review", "Pass them", HALF, "Done.", MEND, "Now.", "APPROVED", files=TESTS)
    assert "must pass: tests pass: test_slug.py" in thread.prompt(0)
    await thread.approve(rest_of_run=True)
    assert [check.passed for check in thread.all("check_finished")] == [False, True]
    assert "Check passed: tests pass: test_slug.py" in thread.prompt()
    await thread.answer("accept")
    assert (thread.outcome, thread.end.receipt.checks[0].supplied_by) == ("verified", "person")


@pytest.mark.parametrize("files", [TESTS, {}], ids=["attached", "none"])
async def test_pipeline_runs_the_persons_tests_and_the_testers(ask, files):
    replies = "Requirements.", HALF, MEND, run_code("import slug"), "Written.", OWN_TEST, "Tested."
    thread = await ask(
        "pipeline", "Go", *replies, write_file("README.md", "#"), "All.", files=files
    )
    await thread.approve(rest_of_run=True)
    assert [c.supplied_by for c in thread.end.receipt.checks] == ["person"] * len(files) + ["agent"]
    assert (thread.outcome, thread.paths) == ("verified", ["README.md", "slug.py", "test_more.py"])
    assert len(thread.all("approval_requested")) == 2


async def test_a_testers_failing_test_goes_to_the_repairer_who_cannot_change_it(ask):
    strict = write_file("test_slug.py", TESTS["test_slug.py"].decode())
    cheat = write_file("test_slug.py", "def test(): pass")
    replies = "Requirements.", HALF, "Written.", strict, "Tested.", cheat, MEND, "Mended.", "# Slug"
    thread = await (await ask("pipeline", "Go", *replies)).approve(rest_of_run=True)
    assert [each.author for each in thread.all("action_finished") if each.failed] == ["Repairer"]
    assert thread.outcome == "verified"


async def reviewed(ask, *later):
    replies = HALF, MEND, "Done.", "APPROVED", *later
    thread = await (await ask("review", "Go", *replies, files=TESTS)).approve()
    return await thread.answer("accept")


async def test_a_later_question_owes_the_attached_tests_no_code(ask):
    thread = await reviewed(ask, "It makes slugs.", "APPROVED")
    await (await thread.say("What does it do?")).answer("accept")
    assert (thread.outcome, thread.end.answer) == ("completed", "It makes slugs.")


async def test_a_later_change_still_has_to_pass_them(ask):
    thread = await reviewed(ask, HALF, "Done.", for_ever)
    await thread.say("Keep the spaces")
    await thread.crew.decide(thread.id, thread.card.approval_id, "approve", by=ADA)
    assert not (await thread.until("check_finished")).passed
