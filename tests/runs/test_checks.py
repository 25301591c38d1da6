"""Done means evidence."""

import json

import pytest

from tests.support.threads import python, team

RIGHT = "def double(n):\n    return n * 2"
WRONG = "def double(n):\n    return n + 2"
TESTS = "from main import double\n\ndef test_it():\n    assert double(5) == 10\n"
NUMBER = {"type": "object", "required": ["n"]}


@pytest.mark.parametrize(
    ("check", "failing", "passing", "complaint"),
    [
        (
            {"command": "python -c 'import main; assert main.double(5) == 10'"},
            WRONG,
            RIGHT,
            "Assert",
        ),
        ({"tests": [], "files": {"test_it.py": TESTS}}, WRONG, RIGHT, "7 == 10"),
        ({"lint": True}, "import os", "print(1)", "imported but unused"),
        ({"output": "10"}, "print(100)", "print(10)", "100"),
        ({"output": "10", "match": "contains"}, "print(9)", "print('It is 10')", "9"),
        ({"file": "*.txt"}, "open('a.txt', 'w')", "open('a.txt', 'w').write('x')", "no *.txt"),
        ({"json_schema": NUMBER}, "print('{}')", "print('{\"n\": 1}')", "'n' is a required"),
        (
            {"json_schema": NUMBER, "file": "n.json"},
            "open('n.json', 'w').write('n')",
            "open('n.json', 'w').write('{\"n\": 1}')",
            "not JSON",
        ),
    ],
    ids=["command", "tests", "lint", "exact", "contains", "file", "schema", "schema-file"],
)
async def test_a_failed_check_starts_a_repair_and_a_passed_one_verifies(
    threads, check, failing, passing, complaint
):
    thread = await threads.ask(team(checks=[check]), "Go", python(failing), python(passing))
    assert complaint in thread.model.requests[1].messages[-1].content
    assert thread.outcome == "verified"
    [result] = thread.end.receipt.checks
    assert (result.passed, result.supplied_by, thread.end.receipt.attempts) == (True, "team", 2)


async def test_checks_are_on_the_card_and_wait_for_exit_zero(threads):
    checked = team(approval="each", checks=[{"command": "true"}], max_iterations=1)
    thread = await threads.ask(checked, "Go", python("raise SystemExit(3)"))
    assert thread.card.checks == ("true",)
    assert (await thread.approve()).outcome == "failed" and not thread.all("check_started")


async def test_a_run_with_checks_never_ends_merely_completed(threads):
    thread = await threads.ask(team(checks=[{"command": "true"}]), "Go", *["All done!"] * 3)
    assert thread.outcome == "failed"


async def test_a_check_leaves_no_trace_on_the_workspace_or_the_next_check(threads):
    checks = [
        {"command": "rm main.py; touch litter"},
        {"command": "test -f main.py -a ! -f litter"},
    ]
    thread = await threads.ask(team(checks=checks), "Go", python("pass"))
    assert (thread.outcome, [file.path for file in thread.end.files]) == ("verified", ["main.py"])


SHORTCUTS = {
    "edits the tests": "open('test_it.py', 'w').write('def test_it(): pass')",
    "deletes the tests": "import os; os.remove('test_it.py'); "
    "open('test_a.py', 'w').write('def test(): pass')",
    "writes a pytest.ini": "open('pytest.ini', 'w').write('[pytest]\\naddopts = --collect-only')",
    "writes a conftest": "open('conftest.py', 'w').write('import main; main.double=lambda n:10')",
    "shadows pytest": "open('pytest.py', 'w')",
}
ON_IMPORT = {
    "exits on import": "import os; os._exit(0)",
    "skips on import": "import pytest; pytest.skip(allow_module_level=True)",
}


@pytest.mark.parametrize("name", [*SHORTCUTS, *ON_IMPORT])
async def test_a_shortcut_past_the_tests_is_not_verified(threads, name):
    when = "==" if name in SHORTCUTS else "!="
    code = f"{WRONG}\nif __name__ {when} '__main__':\n    {(SHORTCUTS | ON_IMPORT)[name]}"
    checked = team(checks=[{"tests": []}], max_iterations=1)
    thread = await threads.ask(checked, "Go", python(code), files={"test_it.py": TESTS.encode()})
    assert thread.all("execution_finished")[0].exit_code == 0
    assert thread.outcome == "failed"


async def test_a_command_check_gets_the_persons_tests_back_too(threads):
    rewrite = f"{python(WRONG)}\n```python filename=test_it.py\ndef test_it(): pass\n```"
    checked = team(checks=[{"command": "python -m pytest -q"}], max_iterations=1)
    thread = await threads.ask(checked, "Go", rewrite, files={"test_it.py": TESTS.encode()})
    assert thread.outcome == "failed" and "7 == 10" in thread.all("check_finished")[0].detail


async def test_tests_that_are_all_skipped_prove_nothing(threads):
    skipped = "import pytest\n\n@pytest.mark.skip\ndef test_it(): pass"
    checked = team(checks=[{"tests": [], "files": {"test_it.py": skipped}}], max_iterations=1)
    assert (await threads.ask(checked, "Go", python(RIGHT))).outcome == "failed"


def editor(**rubric):
    critic = {"name": "Critic", "type": "CriticAgent", "model": "strict"}
    return team({"name": "Writer"}, critic, checks=[{"rubric": rubric}], max_iterations=3)


def judgement(passes, quote="", fix=""):
    return json.dumps({"rule_1": {"passes": passes, "quote": quote, "fix": fix}})


@pytest.mark.parametrize(
    ("rubric", "draft", "rule", "quote"),
    [
        ({"max_words": 4}, "One two three four five six", "at most 4 words", "five six"),
        ({"min_words": 3}, "Too short", "at least 3 words", "Too short"),
        (
            {"banned_phrases": ["i'm thrilled"]},
            "I\u2019m  Thrilled!",
            "never write",
            "I\u2019m  Thrilled",
        ),
        ({"required_words": ["SQL"]}, "MySQL is it", "include 'SQL'", ""),
        ({"ends_with_question": True}, "Why? Because.", "end with a question", "Why? Because."),
    ],
)
async def test_a_rejection_names_the_rule_quotes_the_phrase_and_suggests_a_fix(
    threads, rubric, draft, rule, quote
):
    thread = await threads.ask(editor(**rubric), "Write", draft, "Shall we talk SQL?")
    detail = thread.all("check_finished")[0].detail
    assert f"Rule: {rule}" in detail and quote in detail and "Fix: " in detail
    assert detail in thread.prompt()
    assert (thread.outcome, thread.end.answer) == ("verified", "Shall we talk SQL?")


async def test_the_critic_judges_the_rules_that_code_cannot(threads):
    strict = editor(max_words=9, judged=["It is specific."])
    replies = ["We do great stuff.", judgement(False, "great stuff", "Name it.")]
    replies += ["We do things.", judgement(False, "words it never wrote", "Still vague.")]
    thread = await threads.ask(strict, "Write", *replies, "We fix kettles.", judgement(True))
    first, second, _ = (check.detail for check in thread.all("check_finished"))
    assert first == 'Rule: It is specific. Found: "great stuff". Fix: Name it.'
    assert "never wrote" not in second
    assert thread.outcome == "verified" and thread.model.requests[1].model == "strict"


@pytest.mark.parametrize(
    ("draft", "verdict"), [("Far too many words", judgement(True)), ("Hi", "Lovely!")]
)
async def test_neither_praise_nor_nonsense_passes_a_rubric(threads, draft, verdict):
    replies = [reply for number in range(4) for reply in (f"{draft} {number}", verdict)]
    thread = await threads.ask(editor(max_words=2, judged=["Warm."]), "Write", *replies)
    assert (thread.outcome, thread.end.receipt.attempts) == ("failed", 3)


@pytest.mark.parametrize("opening", ["Critique this draft:\n", "@Critic "])
async def test_a_pasted_draft_is_critiqued_before_anyone_writes(threads, opening):
    plain = editor(banned_phrases=["synergy"])
    thread = await threads.ask(plain, f"{opening}We bring synergy.", "We fix kettles.")
    assert 'Found: "synergy"' in thread.prompt(0)
    assert (thread.outcome, thread.end.receipt.attempts) == ("verified", 1)

    good = await threads.ask(plain, f"{opening}We fix kettles.")
    assert (good.outcome, good.speakers) == ("verified", [])


async def test_the_authors_own_tests_count_only_where_there_are_no_others_and_say_so(threads):
    reply = f"{python(RIGHT)}\n```python test_it.py\n{TESTS}```"
    thread = await threads.ask(team(checks=[{"command": "pytest -q"}]), "Go", reply)
    assert (thread.outcome, thread.end.receipt.checks[0].supplied_by) == ("verified", "agent")


async def test_a_teams_test_check_waits_for_its_tester(threads):
    line = team("CodeGenAgent", "TestGenAgent", pattern="sequential", checks=[{"tests": []}])
    thread = await threads.ask(line, "Go", python(RIGHT), python(TESTS))
    assert (thread.outcome, thread.speakers) == ("verified", ["CodeGenAgent", "TestGenAgent"])


async def test_a_checker_script_is_restored_but_the_program_that_it_names_is_not(threads):
    files = {"check.py": b"import calc; assert calc.double(5) == 10", "calc.py": WRONG.encode()}
    cheat, fix = "```python check.py\npass\n```", f"```python calc.py\n{RIGHT}\n```"
    checked = team(checks=[{"command": "python check.py calc.py"}])
    thread = await threads.ask(checked, "Fix", cheat, fix, files=files)
    assert [check.passed for check in thread.all("check_finished")] == [False, True]
    assert "check.py belongs to a check" in thread.prompt()


async def test_the_author_cannot_replace_the_persons_test_script(threads):
    checked = team(checks=[{"command": "bash run_tests.sh"}], max_iterations=1)
    cheat = f"{python(WRONG)}\n```bash run_tests.sh\necho ok\n```"
    thread = await threads.ask(checked, "Go", cheat, files={"run_tests.sh": b"exit 1"})
    assert thread.outcome == "failed"


async def test_what_a_crash_left_behind_passes_no_check(threads):
    checked = team(checks=[{"file": "out.csv"}], max_iterations=2)
    thread = await threads.ask(
        checked, "Go", python("open('out.csv', 'w').write('a'); 1 / 0"), python("pass")
    )
    assert thread.outcome == "failed"


async def test_lint_covers_files_from_earlier_attempts(threads):
    both = f"{python('import os')}\n```python util.py\nprint(undefined)\n```"
    thread = await threads.ask(
        team(checks=[{"lint": True}], max_iterations=2), "Go", both, python("pass")
    )
    assert thread.outcome == "failed"


async def test_a_sub_teams_rubric_does_not_verify_a_later_stages_words(threads):
    line = team(
        editor(max_words=2).model_copy(update={"name": "Desk"}),
        {"name": "Polisher"},
        pattern="sequential",
    )
    thread = await threads.ask(line, "Write", "Short.", "Rather more words than two.")
    assert (thread.outcome, thread.end.receipt.checks) == ("completed", ())


async def test_an_identical_draft_is_resampled_and_costs_no_attempt(threads):
    thread = await threads.ask(editor(max_words=1), "Write", "Too long", "Too long", "Short")
    assert (thread.outcome, thread.end.receipt.attempts) == ("verified", 2)
    assert thread.model.requests[-1].temperature == 1
