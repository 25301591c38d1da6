"""What you approve is what runs, once, by someone entitled to."""

import asyncio

import pytest

from tests.support.threads import ADA, BOB, Thread, python, team
from threadcrew import Person
from threadcrew.errors import AlreadySettled, InvalidInput, NotAllowed, NotFound
from threadcrew.testing import ScriptedModel

HELLO = python("print('hello')")
BROKEN = python("raise SystemExit(1)")
OPERATOR = Person(id="test:olu", name="Olu", groups=("ops",))


def asking(**options):
    return team(**{"approval": "each", **options})


async def test_edited_code_is_what_runs_and_what_the_agent_sees(threads):
    thread = await threads.ask("coder", "Greet", HELLO, "Done.")
    original = thread.card
    await thread.approve(code="print('edited')\n")
    assert thread.printed == ["edited\n"]
    assert [each.decision for each in thread.all("approval_settled")] == ["superseded", "approve"]
    assert original.digest != thread.card.digest == thread.all("execution_started")[0].digest
    assert "print('edited')" in thread.prompt()
    with pytest.raises(AlreadySettled, match="superseded"):
        await thread.crew.decide(thread.id, original.approval_id, "approve", by=ADA)


async def test_a_bad_edit_leaves_the_card_standing(threads):
    thread = await threads.ask("coder", "Greet", HELLO, "Done.")
    for edit in ({"code": ""}, {"code": " "}, {"code": {"other.py": "1"}}):
        with pytest.raises(InvalidInput):
            await thread.approve(**edit)
    with pytest.raises(NotFound):
        await thread.crew.decide(thread.id, "unknown", "approve", by=ADA)
    assert (await thread.approve()).printed == ["hello\n"]


async def test_the_reason_for_a_denial_reaches_the_agent(threads):
    thread = await threads.ask("coder", "Greet", HELLO, python("print('hej')"), "Done.")
    await thread.deny("In Swedish")
    assert "Ada refused to run that code. In Swedish" in thread.prompt()
    assert (await thread.approve()).printed == ["hej\n"]


async def test_a_denial_without_a_reason_ends_the_run(threads):
    thread = await (await threads.ask("coder", "Greet", HELLO)).deny()
    assert (thread.outcome, thread.printed) == ("stopped", [])


async def test_of_twenty_racing_clicks_one_counts(threads):
    thread = await threads.ask("coder", "Greet", HELLO, "Done.")
    clicks = (
        thread.crew.decide(thread.id, thread.card.approval_id, "approve", by=ADA) for _ in range(20)
    )
    results = await asyncio.gather(*clicks, return_exceptions=True)
    assert sum(isinstance(result, AlreadySettled) for result in results) == 19
    assert len((await thread.pause()).all("execution_started")) == 1


async def test_approving_after_a_stop_is_told_cancelled(threads):
    thread = await (await threads.ask("coder", "Greet", HELLO)).stop()
    with pytest.raises(AlreadySettled, match="cancelled"):
        await thread.approve()
    assert not thread.all("execution_started")


@pytest.mark.parametrize("head_start", [0, 0.001, 0.003, 0.01])
async def test_nothing_starts_after_a_stop_that_races_an_approval(threads, head_start):
    thread = await threads.ask("coder", "Greet", HELLO, "Done.")
    click = asyncio.create_task(
        thread.crew.decide(thread.id, thread.card.approval_id, "approve", by=ADA)
    )
    await asyncio.sleep(head_start)
    await thread.stop()
    await asyncio.gather(click, asyncio.sleep(0.2), return_exceptions=True)
    assert await thread.crew.events(thread.id, after=thread.end.seq) == []


async def test_a_message_and_an_upload_leave_the_card_and_its_inputs_as_they_were(threads):
    listing = python("import os; print(sorted(os.listdir()))")
    thread = await threads.ask("coder", "List files", listing, "Noted.")
    await thread.crew.say(thread.id, "Here is one more", by=ADA, files={"late.txt": b"x"})
    await thread.approve()
    assert thread.printed == ["['main.py']\n"]
    assert "Here is one more" in thread.prompt() and "late.txt" in thread.prompt()


async def test_the_digest_covers_code_inputs_checks_and_the_sandbox(threads):
    async def digest(reply=HELLO, files=None, **options):
        return (await threads.ask(asking(**options), "Go", reply, files=files)).card.digest

    digests = [
        await digest(),
        await digest(reply=BROKEN),
        await digest(files={"a.txt": b"1"}),
        await digest(files={"a.txt": b"2"}),
        await digest(checks=[{"command": "true"}]),
        await digest(sandbox={"memory_mb": 1024}),
    ]
    assert len(set(digests)) == 6 and await digest() == digests[0]


async def test_a_waived_click_is_logged_with_its_digest_and_policy(threads):
    thread = await threads.ask(team(approval="never"), "Greet", HELLO, "Done.")
    assert thread.all("approval_settled")[0].by == "policy (approval: never)"
    assert thread.all("execution_started")[0].digest == thread.card.digest


@pytest.mark.parametrize(("policy", "click"), [("once", {}), ("each", {"rest_of_run": True})])
async def test_one_click_can_cover_the_rest_of_a_run_but_not_the_next(threads, policy, click):
    thread = await threads.ask(team(approval=policy), "Greet", BROKEN, HELLO, "Done.", HELLO)
    await thread.approve(**click)
    assert thread.outcome == "completed" and "given by Ada" in thread.all("approval_settled")[1].by
    await thread.say("Again")
    assert thread.events[-1].type == "approval_requested"


async def test_a_team_can_withhold_the_offer_of_the_rest_of_the_run(threads):
    thread = await threads.ask(asking(approvers={"rest_of_run": False}), "Greet", HELLO)
    with pytest.raises(InvalidInput):
        await thread.approve(rest_of_run=True)


async def test_the_operator_can_insist_on_every_click(threads):
    strict = {"ceilings": {"always_ask": True}}
    thread = await threads.ask(team(approval="never"), "Greet", HELLO, settings=strict)
    assert thread.events[-1].type == "approval_requested" and not thread.card.offers_rest_of_run


@pytest.mark.parametrize(
    ("approvers", "refused", "entitled"),
    [
        ({}, [BOB, OPERATOR], ADA),
        ({}, [BOB], Person(id="admin", name="Admin", admin=True)),
        ({"people": [BOB.id]}, [ADA, OPERATOR], BOB),
        ({"groups": ["ops"]}, [ADA, BOB], OPERATOR),
        ({"not_requester": True}, [ADA], BOB),
        ({"people": [ADA.id, BOB.id], "not_requester": True}, [ADA, OPERATOR], BOB),
    ],
)
async def test_who_may_approve(threads, approvers, refused, entitled):
    thread = await threads.ask(asking(approvers=approvers), "Greet", HELLO, "Done.")
    for person in refused:
        with pytest.raises(NotAllowed):
            await thread.approve(by=person)
    await thread.approve(by=entitled)
    assert thread.all("approval_settled")[0].person_id == entitled.id


async def test_the_requester_may_always_call_it_off_and_a_bystander_may_not(threads):
    thread = await threads.ask(asking(approvers={"groups": ["ops"]}), "Greet", HELLO)
    for act in (thread.stop, thread.deny):
        with pytest.raises(NotAllowed):
            await act(by=BOB)
    assert (await thread.stop(by=ADA)).outcome == "stopped"


@pytest.mark.parametrize(
    ("allowed", "insider"),
    [
        ({"people": [ADA.id]}, ADA),
        ({"groups": ["ops"]}, OPERATOR),
        ({"channels": ["C1"]}, Person(id="x", name="X", channel="C1")),
        ({"sites": ["shop"]}, Person(id="y", name="Y", site="shop")),
    ],
)
async def test_a_team_can_be_limited(threads, allowed, insider):
    with pytest.raises(NotAllowed):
        await threads.begin(team(allowed=allowed), "Hi", by=BOB)
    thread = await threads.ask(team(allowed=allowed), "Hi", "Hello.", by=insider)
    with pytest.raises(NotAllowed):
        await thread.say("Me too", by=BOB)


async def test_a_card_expires_by_itself(threads):
    thread = await threads.begin(
        asking(approvers={"expires_after": 0.2}), "Hi", HELLO, role="serve"
    )
    await thread.until("run_finished")
    assert (thread.outcome, thread.all("approval_settled")[0].decision) == ("stopped", "expired")
    with pytest.raises(AlreadySettled, match="expired"):
        await thread.approve()


async def test_a_waiting_run_keeps_its_team_but_obeys_a_lowered_ceiling(threads, tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("participants: [CodeGenAgent]\nchecks: [{output: slept}]\nmax_iterations: 1")
    sleeper = python("import time; time.sleep(30); print('slept')")
    thread = await threads.ask(
        "mine", "Sleep", sleeper, settings={"teams_dir": tmp_path}, role="serve"
    )
    await thread.crew.__aexit__()

    file.write_text("participants: [CodeGenAgent]\nmax_iterations: 9")
    tighter = {"teams_dir": tmp_path, "ceilings": {"sandbox_timeout": 0.5}}
    crew = await threads.crew(model := ScriptedModel("Hi."), settings=tighter, role="serve")
    thread = await (await Thread(crew, thread.id, model).pause()).approve()
    assert thread.all("execution_finished")[0].timed_out and "1 attempt" in thread.end.reason
    assert (await thread.say("Hello")).all("run_started")[-1].team.max_iterations == 9
