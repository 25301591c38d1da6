"""Approval covers all that runs, however it got into the folder."""

import asyncio

from tests.support.threads import (
    Thread,
    edit_file,
    for_ever,
    python,
    run_code,
    team,
    together,
    write_file,
)
from threadcrew.testing import ScriptedModel

CAREFUL = team(approval="each")
CHECKED = team(approval="each", checks=[{"command": "python lib.py"}], max_iterations=2)
USE = run_code("import lib\nprint(lib.X)")


def on_card(thread):
    return [(file.path, file.code) for file in thread.card.proposal.files]


async def test_a_card_holds_its_code_and_then_all_that_is_outstanding(ask):
    replies = edit_file("lib.py", "1", "2"), write_file("a.cfg", "on"), USE, USE, "Done."
    thread = await ask(CAREFUL, "Go", *replies, files={"lib.py": b"X = 1\nY = 0\n"})
    step = ("step.py", "import lib\nprint(lib.X)")
    assert on_card(thread) == [step, ("a.cfg", "on"), ("lib.py", "X = 2\nY = 0\n")]
    assert "-X = 1\n+X = 2\n" in thread.card.diff and not thread.printed
    await thread.approve()
    assert on_card(thread) == [step]
    assert sorted(file.path for file in thread.card.inputs) == ["a.cfg", "lib.py"]


async def test_deny_undoes_nothing_and_clears_nothing(ask):
    thread = await ask(CAREFUL, "Go", write_file("lib.py", "X = 1"), USE, USE, "Done.")
    first = on_card(thread)
    await thread.deny("Explain first")
    assert "Ada refused to run that code. Explain first" in thread.results[-1]
    assert on_card(thread) == first and len(first) == 2


async def test_deny_drops_the_calls_that_were_to_follow_the_step(ask):
    calls = together(run_code("print(1)"), write_file("a.py", "x"), run_code("print(2)"))
    thread = await (await ask(CAREFUL, "Go", calls, "As you wish.")).deny("Do nothing")
    assert (thread.outcome, thread.paths, thread.printed) == ("completed", [], [])
    assert ["was not made" in result for result in thread.results] == [False, True, True]


async def test_what_is_outstanding_stays_so_in_later_runs_and_for_fenced_code(ask):
    replies = write_file("lib.py", "X = 1"), "Written.", python("import lib\nprint(lib.X)"), "Ok"
    thread = await ask(CAREFUL, "Go", *replies)
    assert thread.outcome == "completed" and not thread.all("approval_requested")
    await thread.say("Now run it", team=team(approval="each", actions=False))
    assert [path for path, _ in on_card(thread)] == ["main.py", "lib.py"]


async def test_an_upload_takes_the_place_of_an_outstanding_file(ask):
    thread = await ask(CAREFUL, "Go", write_file("lib.py", "X = 1"), "Written.", USE)
    await thread.say("Use mine", files={"lib.py": b"X = 5"})
    assert len(on_card(thread)) == 1


async def test_an_edit_of_any_file_on_the_card_is_what_runs_and_what_the_agent_is_told(ask):
    thread = await ask(CAREFUL, "Go", write_file("lib.py", "X = 1"), USE, USE)
    await thread.approve(code={"lib.py": "X = 7"})
    assert thread.printed == ["7\n"] and len(on_card(thread)) == 1
    assert "Ada edited" in thread.results[-1] and "X = 7" in thread.results[-1]
    assert "import lib" not in thread.results[-1]


async def test_an_edited_step_is_the_one_that_is_kept(ask):
    thread = await ask(CAREFUL, "Go", run_code("print('a')", title="Say"), "Done.")
    await thread.approve(code="print('b')")
    assert await thread.file("main.py") == b"print('b')"
    assert (thread.card.title, thread.card.step) == ("Say", 1)


async def test_one_click_approves_all_steps_and_their_checks(ask):
    replies = run_code("pass"), write_file("lib.py", "X = 1"), USE, write_file("b.py", ""), "Done."
    thread = await ask(CHECKED, "Go", *replies)
    await thread.approve(rest_of_run=True)
    clicks = [each.person_id for each in thread.all("approval_settled")]
    assert (thread.outcome, clicks) == ("verified", ["test:ada", None, None])


async def test_with_a_network_each_step_needs_its_own_click(ask):
    online = team(approval="once", sandbox={"hosts": ["shop.example"]})
    settings = {"sandbox_hosts": ["shop.example"]}
    thread = await ask(online, "Go", run_code("pass"), run_code("pass"), settings=settings)
    await thread.approve()
    assert thread.events[-1] == thread.card and not thread.card.offers_rest_of_run


async def test_checks_wait_for_a_card_while_changes_are_outstanding(ask):
    replies = write_file("lib.py", "exit(1)"), "Done.", "Still done.", "Really."
    thread = await ask(CHECKED, "Go", *replies)
    assert (on_card(thread), thread.card.proposal.command) == ([("lib.py", "exit(1)")], ())
    await thread.deny("No")
    assert on_card(thread) == [("lib.py", "exit(1)")] and not thread.all("check_started")
    await thread.approve(code="exit(0)")
    assert thread.outcome == "verified" and await thread.file("lib.py") == b"exit(0)"


async def test_no_check_runs_on_files_that_no_card_has_listed(ask):
    replies = run_code("pass"), "Done.", run_code("pass"), "Done now."
    thread = await ask(CHECKED, "Go", *replies)
    await thread.crew.say(thread.id, "Here", files={"lib.py": b"pass"})
    await thread.approve()
    assert not thread.all("check_started") and thread.card.step == 2
    assert (await thread.approve()).outcome == "verified"


async def test_a_failed_check_goes_back_and_counts_one_attempt(ask):
    replies = (
        write_file("lib.py", "exit('bad')"),
        "Done.",
        edit_file("lib.py", "'bad'", "0"),
        "Now.",
    )
    thread = await ask(CHECKED.model_copy(update={"approval": "never"}), "Go", *replies)
    assert "Check failed" in thread.prompt(2) and "bad" in thread.prompt(2)
    assert (thread.outcome, thread.end.receipt.attempts, thread.end.answer) == (
        "verified",
        2,
        "Now.",
    )


async def test_saying_so_again_does_not_pass_a_check(ask):
    replies = write_file("lib.py", "exit(1)"), "Done.", "Done, truly."
    thread = await ask(CHECKED.model_copy(update={"approval": "never"}), "Go", *replies)
    assert (thread.outcome, thread.end.receipt.attempts) == ("failed", 2)


async def test_a_change_after_the_checks_passed_is_checked_again(ask):
    pair = team("CodeGenAgent", "CriticAgent", checks=CHECKED.checks, max_iterations=1)
    replies = write_file("lib.py", "exit(0)"), "Done.", "NOT APPROVED"
    thread = await ask(pair, "Go", *replies, edit_file("lib.py", "0", "1"), "Better.")
    assert (thread.outcome, thread.end.answer) == ("failed", "Done.")
    assert await thread.file("lib.py") == b"exit(0)"


async def test_a_message_in_the_middle_is_heard_at_the_next_step_in_the_persons_own_turn(ask):
    thread = await ask(CAREFUL, "Go", together(run_code("print(1)"), run_code("print(2)")), "Ok")
    await thread.crew.say(thread.id, "Use euros", by=thread.events[0].requester)
    await (await thread.approve()).approve()
    *_, first, second, said = thread.model.requests[-1].messages
    assert (first.role, second.role, said.role) == ("tool", "tool", "user")
    assert said.content == "Ada: Use euros"


async def test_stop_in_the_middle_of_a_reply_leaves_a_history_that_the_next_run_can_use(ask):
    calls = together(write_file("lib.py", "X = 1"), USE, write_file("b.py", "Y = 1"))
    thread = await ask(CAREFUL, "Go", calls, USE)
    assert (await thread.stop()).paths == ["lib.py"]
    await thread.say("Go on")
    assert ["no result" in result for result in thread.results] == [False, True, True]
    assert len(on_card(thread)) == 2


async def test_another_process_goes_on_from_any_step(threads):
    replies = write_file("lib.py", "X = 1"), USE, for_ever
    first = await threads.begin(team(), "Go", *replies, actions=True)
    while len(first.model.requests) < 3:
        await asyncio.sleep(0.01)
    await first.crew.__aexit__()
    model = ScriptedModel("It is 1.", actions=True)
    second = Thread(await threads.crew(model), first.id, model)
    await second.crew.resume(first.id)
    assert (await second.pause()).outcome == "completed" and second.printed == ["1\n"]
    assert model.requests == first.model.requests[-1:]
