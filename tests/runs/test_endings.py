"""What ends a run, and the person's part in it."""

import pytest

from tests.support.threads import BOB, for_ever, python, talkers, team
from threadcrew.errors import InvalidInput, NotAllowed, SetupError
from threadcrew.testing import Completion, Usage

PAIR = talkers("A", "B")
CODER = {"name": "Coder", "type": "CodeGenAgent"}
CRITIC = {"name": "Critic", "type": "CriticAgent"}
TEN = [{"output": "10"}]
NINE, RIGHT = python("print(9)"), python("print(10)")


async def test_a_group_with_checks_ends_when_they_pass_and_on_nobodys_word(threads):
    group = team(CODER, *talkers("Fan"), checks=TEN)
    thread = await threads.ask(group, "Ten", NINE, "Perfect! TERMINATE", RIGHT)
    assert (thread.outcome, thread.speakers) == ("verified", ["Coder", "Fan", "Coder"])


async def test_a_critics_approval_ends_a_run_but_does_not_verify_it(threads):
    thread = await threads.ask(team(CODER, CRITIC), "Ten", NINE, "NOT APPROVED", RIGHT, "APPROVED")
    assert (thread.outcome, thread.end.reason) == ("completed", "Critic approved.")


async def test_approving_code_whose_checks_fail_is_no_approval(threads):
    either = team(CODER, CRITIC, checks=TEN, until="approved", max_rounds=3)
    thread = await threads.ask(either, "Ten", NINE, "APPROVED", RIGHT)
    assert thread.outcome == "stopped"


async def test_a_named_critic_decides(threads):
    panel = team(*talkers("A"), CRITIC, {**CRITIC, "name": "Chief"}, until={"approved_by": "Chief"})
    thread = await threads.ask(panel, "Write", "Draft.", "NOT APPROVED", "APPROVED")
    assert thread.end.reason == "Chief approved."


async def test_a_keyword_counts_only_from_the_agent_named(threads):
    until = {"keyword": "SHIP IT", "said_by": "B"}
    thread = await threads.ask(
        team(*PAIR, until=until), "Go", "SHIP IT", "Yes", "No.", "Fine. SHIP IT"
    )
    assert (thread.outcome, thread.said[-1]) == ("completed", "Fine.")
    assert not thread.model.unused


async def test_all_waits_for_each_condition(threads):
    until = {"all": [{"keyword": "DONE"}, {"max_rounds": 3}]}
    thread = await threads.ask(team(*PAIR, until=until), "Go", "Ok. DONE", "More.", "More still.")
    assert (thread.outcome, len(thread.speakers)) == ("completed", 3)


@pytest.mark.parametrize(
    ("condition", "turns", "words"),
    [
        ({"max_rounds": 2}, 2, "2 turns"),
        ({"tokens": 25}, 3, "25 tokens"),
        ({"usd": 0.3}, 3, "$0.3"),
        ({"timeout": 1e-9}, 1, "Worked for"),
        ({"no_progress": 3}, 4, "No progress"),
    ],
)
async def test_any_stops_at_the_first_thing_to_run_out(threads, condition, turns, words):
    same = Completion(text="Indeed.", usage=Usage(completion_tokens=10, usd=0.125))
    until = {"any": [{"keyword": "DONE"}, condition]}
    thread = await threads.ask(team(*PAIR, until=until), "Go", *[same] * 9)
    assert (thread.outcome, len(thread.speakers)) == ("stopped", turns)
    assert words in thread.end.reason


async def test_a_python_predicate_sees_the_runs_events(threads):
    def rhymes(events):
        return any(event.type == "message" and event.text.endswith("cat") for event in events)

    poet = team(*talkers("A"), until={"predicate": "rhymes"})
    thread = await threads.ask(poet, "Rhyme with hat", "dog", "cat", predicates=[rhymes])
    assert (thread.outcome, thread.said) == ("completed", ["dog", "cat"])
    with pytest.raises(SetupError, match="not registered"):
        await threads.begin(poet, "Rhyme")


async def test_a_predicate_that_raises_fails_the_run_by_name(threads):
    def broken(events):
        raise KeyError("private detail")

    thread = await threads.ask(
        team(*PAIR, until={"predicate": "broken"}), "Go", "Hi", predicates=[broken]
    )
    assert (thread.outcome, thread.end.reason) == (
        "failed",
        "The predicate broken raised KeyError.",
    )


async def test_sign_off_can_ask_for_changes_which_are_reviewed_again(threads):
    thread = await threads.ask("review", "Ten", NINE, "APPROVED", RIGHT, "APPROVED")
    await thread.approve(rest_of_run=True)
    with pytest.raises(InvalidInput):
        await thread.answer("changes")
    with pytest.raises(NotAllowed):
        await thread.answer("accept", by=BOB)
    await thread.answer("changes", "I said ten")
    await thread.answer("accept")
    assert thread.speakers == ["Coder", "Reviewer", "Coder", "Reviewer"]
    assert (thread.outcome, thread.printed) == ("completed", ["9\n", "10\n"])
    assert "Ada accepted" in thread.end.reason


async def test_a_message_at_sign_off_asks_for_changes_and_a_rejection_stops(threads):
    thread = await threads.ask(
        team(*talkers("A"), human_input_mode="TERMINATE"), "Name", "Rex.", "Bo."
    )
    await thread.say("Shorter")
    await thread.answer("reject")
    assert (thread.said, thread.outcome) == (["Rex.", "Bo."], "stopped")


async def test_sign_off_combines_with_other_endings(threads):
    both = team(CODER, *talkers("Fan"), checks=TEN, until={"all": ["checks_pass", "sign_off"]})
    thread = await threads.ask(both, "Ten", NINE, "Hm.", RIGHT)
    assert (await thread.answer("accept")).outcome == "verified"

    alone = await threads.ask(team(*PAIR, until="sign_off"), "Talk", "1", "2")
    assert (alone.speakers, (await alone.answer("accept")).outcome) == (["A", "B"], "completed")


async def test_always_consults_the_person_after_each_turn(threads):
    thread = await threads.ask(
        team(*PAIR, human_input_mode="ALWAYS"), "Talk", "1", "2", "3 TERMINATE"
    )
    await thread.answer("continue")
    await thread.say("Wrap up")
    await thread.answer("accept")
    assert [each.kind for each in thread.all("input_requested")] == [
        "feedback",
        "feedback",
        "sign_off",
    ]
    assert "Ada: Wrap up" in thread.prompt() and thread.outcome == "completed"


async def test_an_agent_asks_a_question_waits_and_goes_on_itself(threads):
    thread = await threads.ask(team(*PAIR), "Book it", "QUESTION: Which day?", "Booked. TERMINATE")
    assert (thread.request.kind, thread.request.text) == ("question", "Which day?")
    await thread.say("Friday", by=BOB)
    assert thread.speakers == ["A", "A"]
    assert [m.content for m in thread.model.requests[1].messages[-2:]] == [
        "Which day?",
        "Bob: Friday",
    ]


async def test_stop_withdraws_a_question(threads):
    thread = await (await threads.ask(team(*PAIR), "Book", "QUESTION: When?", for_ever)).stop()
    assert thread.outcome == "stopped" and thread.all("input_given")[0].choice is None


async def test_an_agent_that_may_not_ask_is_not_waited_for(threads):
    thread = await threads.ask(
        team({"name": "A", "asks_questions": False}), "Quiz", "QUESTION: Why?"
    )
    assert (thread.outcome, thread.end.answer) == ("completed", "QUESTION: Why?")
