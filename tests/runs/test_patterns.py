"""Who speaks when."""

import pytest

from tests.support.threads import BOB, python, talkers, team
from threadcrew.crew.crew import internals
from threadcrew.errors import InvalidInput
from threadcrew.testing import ModelError

ABC = talkers("A", "B", "C")
CODER = {"name": "Coder", "type": "CodeWriter"}
CRITIC = {"name": "Critic", "type": "Reviewer"}
WRONG, RIGHT = (
    python("def double(n):\n    return n + 2"),
    python("def double(n):\n    return n * 2"),
)
TESTS = python("from main import double\n\ndef test_it():\n    assert double(5) == 10")


async def test_round_robin_goes_round_until_the_keyword(threads):
    thread = await threads.ask(team("UserProxyAgent", *ABC), "Talk", "1", "2", "3", "4 TERMINATE")
    assert (thread.speakers, thread.outcome) == (["A", "B", "C", "A"], "completed")


async def test_a_team_that_runs_no_code_needs_no_sandbox(threads):
    talk = team(*talkers("A"))
    thread = await threads.ask(talk, "Show", python("print(1)"), settings={"sandbox": "docker"})
    await internals(thread.crew).prepare(talk)
    assert (thread.outcome, thread.printed) == ("completed", [])


async def test_auto_lets_a_model_choose(threads):
    auto = team(*ABC, speaker_selection="auto")
    thread = await threads.ask(auto, "Talk", "**C**", "Hi.", " b.", "Bye. TERMINATE")
    assert thread.speakers == ["C", "B"]


@pytest.mark.parametrize(
    "choice", ["Purple", "B", "A or C", "<think>A</think>", ModelError("Down.")]
)
async def test_auto_falls_back_to_someone_other_than_the_last_speaker(threads, choice):
    auto = team(*ABC, speaker_selection="auto", allow_repeated_speaker=False)
    thread = await threads.ask(auto, "Talk", "B", "Hi.", choice, "Bye. TERMINATE")
    assert thread.speakers == ["B", "C"]


async def test_no_model_is_asked_when_there_is_no_choice(threads):
    auto = team(*talkers("A", "B"), speaker_selection="auto", allow_repeated_speaker=False)
    thread = await threads.ask(auto, "Talk", "A", "Hi.", "Bye. TERMINATE")
    assert (thread.speakers, len(thread.model.requests)) == (["A", "B"], 3)


async def test_random_uses_everyone_and_can_forbid_repeats(threads):
    dice = team(*ABC, speaker_selection="random", allow_repeated_speaker=False, max_rounds=60)
    speakers = (await threads.ask(dice, "Talk", *map(str, range(60)))).speakers
    pairs = set(zip(speakers, speakers[1:], strict=False))  # noqa: RUF007
    assert len(pairs) > 3 and all(first != second for first, second in pairs)


async def test_manual_lets_the_person_pick_by_button_or_by_name(threads):
    manual = team(*ABC, speaker_selection="manual", allow_repeated_speaker=False)
    thread = await threads.ask(manual, "Talk", "Hi.", "Bye. TERMINATE")
    await thread.answer("C")
    assert thread.request.choices == ("A", "B")
    with pytest.raises(InvalidInput):
        await thread.answer("C")
    assert (await thread.say("@B wrap up")).speakers == ["C", "B"]


async def test_rules_say_who_follows_whom_on_pass_and_on_fail(threads):
    rules = [
        {"after": "Coder", "when": "fail", "next": "Fixer"},
        {"after": "Coder", "when": "pass", "next": "Critic"},
        {"after": "Fixer", "next": "Critic"},
        {"after": "Critic", "when": "fail", "next": "Coder"},
    ]
    fixer = {"name": "Fixer", "type": "CodeRepair"}
    ruled = team(CODER, CRITIC, fixer, speaker_selection="rules", rules=rules)
    thread = await threads.ask(
        ruled, "Go", python("crash"), WRONG, "NOT APPROVED", RIGHT, "APPROVED"
    )
    assert thread.speakers == ["Coder", "Fixer", "Critic", "Coder", "Critic"]
    assert thread.outcome == "completed"


async def test_an_admin_reviews_each_round_directs_it_and_alone_may_end_it(threads):
    led = team(*talkers("A", "B"), admin="SupervisorAgent")
    replies = "One. TERMINATE", "Two.", "@B: say more", "Three.", "Four.", "TERMINATE"
    thread = await threads.ask(led, "Talk", *replies)
    assert thread.speakers == ["A", "B", "SupervisorAgent", "B", "A", "SupervisorAgent"]
    assert "Your task, B: say more" in thread.prompt(3)
    assert (thread.outcome, thread.end.answer) == ("completed", "Four.")


@pytest.mark.parametrize("name", ["code-reviewer", "José", "Data Analyst"])
async def test_a_person_can_address_an_agent_whatever_its_name(threads, name):
    thread = await threads.ask(team(*talkers("A", name)), f"@{name} hello", "Hi. TERMINATE")
    assert thread.speakers == [name] == [thread.all("message")[-1].author]


async def test_a_message_from_someone_else_steers_the_next_turn_under_their_name(threads):
    async def first(request):
        await thread.crew.say(thread.id, "C, what do you think?", by=BOB)
        return "Done. TERMINATE"

    thread = await threads.begin(team(*ABC), "Talk", first, "Agreed. TERMINATE")
    await thread.pause()
    assert thread.speakers == ["A", "C"]
    assert "Ada: Talk" in thread.prompt() and "Bob: C, what do you think?" in thread.prompt()


async def test_each_stage_hands_its_result_and_files_to_the_next(threads):
    maker = team(CODER, name="Maker")
    line = team(*talkers("Planner"), maker, {**CODER, "name": "Reader"}, pattern="sequential")
    write, read = python("open('n', 'w').write('7')"), python("print(open('n').read())")
    thread = await threads.ask(line, "Go", "Use seven.", write, read, "It is 7.")
    assert thread.speakers == ["Planner", "Coder", "Reader"]
    assert "Planner: Use seven." in thread.prompt(1) and thread.printed[-1] == "7\n"
    assert [event.name for event in thread.all("team_left")] == ["Maker"]


async def test_a_stage_that_fails_ends_the_run(threads):
    line = team(team(CODER, name="Maker", max_iterations=1), *talkers("Next"), pattern="sequential")
    thread = await threads.ask(line, "Go", python("crash"), "never said")
    assert (thread.outcome, thread.speakers) == ("failed", ["Coder"])


async def test_a_manager_delegates_to_specialists_and_sub_teams_then_answers(threads):
    desk = team(*talkers("Writer"), CRITIC, name="Desk")
    firm = team("SupervisorAgent", CODER, desk, pattern="hierarchical")
    plan = "Plan:\n1. **@Coder**: work it out\n2. @Desk: phrase it"
    replies = plan, python("crash"), python("print(42)"), "It is 42.", "APPROVED", "The answer: 42."
    thread = await threads.ask(firm, "What is 6 x 7?", *replies)
    assert thread.speakers == [
        "SupervisorAgent",
        "Coder",
        "Coder",
        "Writer",
        "Critic",
        "SupervisorAgent",
    ]
    assert "Your task, Coder: work it out" in thread.prompt(1) and "phrase it" in thread.prompt(3)
    assert (thread.outcome, thread.end.answer) == ("completed", "The answer: 42.")


async def test_the_pipeline_repairs_against_its_tests_and_then_documents(threads):
    thread = await threads.ask("pipeline", "Double", "- double(n)", WRONG, TESTS, RIGHT, "# Double")
    await thread.approve(rest_of_run=True)
    assert thread.speakers == ["Planner", "Coder", "Tester", "Repairer", "Documenter"]
    assert thread.outcome == "verified" and thread.end.receipt.checks[0].supplied_by == "agent"
    assert {file.path for file in thread.end.files} == {"main.py", "test_main.py", "README.md"}


async def test_a_repair_stage_is_skipped_when_nothing_fails(threads):
    line = team(CODER, "TestGenAgent", "CodeRepairAgent", pattern="sequential")
    thread = await threads.ask(line, "Double", RIGHT, TESTS)
    assert (thread.outcome, thread.speakers) == ("verified", ["Coder", "TestGenAgent"])


async def test_tests_may_come_first_and_the_coder_cannot_rewrite_them(threads):
    cheat = f"{WRONG}\n```python test_main.py\ndef test_it(): pass\n```"
    thread = await threads.ask(
        team("TestGenAgent", CODER, pattern="sequential"), "Go", TESTS, cheat, RIGHT
    )
    assert [check.passed for check in thread.all("check_finished")] == [False, True]
    assert b"double(5)" in await thread.file("test_main.py")


async def test_tests_cannot_pass_on_their_own_copy_of_the_code(threads):
    copy = python("def double(n):\n    return n * 2\n\ndef test_it():\n    assert double(5) == 10")
    line = team(CODER, "TestGenAgent", pattern="sequential", max_iterations=1)
    assert (await threads.ask(line, "Double", WRONG, copy)).outcome == "failed"


async def test_output_adds_tests_and_docs_or_leaves_them_out(threads):
    full = team(CODER, output={"tests": True, "docs": True, "format": "code", "language": "python"})
    thread = await threads.ask(full, "Double", RIGHT, TESTS, "# Double")
    assert (thread.outcome, thread.end.answer, len(thread.end.files)) == ("verified", RIGHT, 3)

    bare = team(
        CODER, "DocGenAgent", pattern="sequential", output={"docs": False, "language": "bash"}
    )
    thread = await threads.ask(bare, "Hi", "Hello.")
    assert thread.speakers == ["Coder"] and "in a ```bash block." in thread.prompt()


async def test_a_sub_team_need_not_meet_checks_that_are_for_a_later_stage(threads):
    line = team(
        team(*talkers("Planner"), name="Desk"),
        CODER,
        pattern="sequential",
        checks=[{"output": "3"}],
    )
    thread = await threads.ask(line, "Three", "Print it.", python("print(3)"))
    assert (thread.outcome, thread.speakers) == ("verified", ["Planner", "Coder"])


async def test_after_a_rejection_the_stages_in_between_go_again(threads):
    line = team(CODER, *talkers("Writer"), CRITIC, pattern="sequential")
    replies = RIGHT, "It halves.", "NOT APPROVED", "My code is right.", "It doubles.", "APPROVED"
    assert (await threads.ask(line, "Double", *replies)).end.answer == "It doubles."


async def test_addressing_a_stage_skips_those_before_it(threads):
    thread = await threads.ask("pipeline", "@Documenter write a README", "# Hello")
    assert (thread.outcome, thread.speakers) == ("completed", ["Documenter"])
