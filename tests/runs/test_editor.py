"""The built-in editor writes from the person's own facts, at the length that they ask for."""

import json

import pytest

from tests.support.threads import team
from threadcrew.effects.lengths import length_asked_for

PASSES = json.dumps({f"rule_{n}": {"passes": True} for n in (1, 2)})


def draft(words):
    return "word " * (words - 1) + "when?"


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("Keep it under 60 words.", (None, 60)),
        ("No more than 80 words", (None, 80)),
        ("50 words or fewer", (None, 50)),
        ("A maximum of 90 words", (None, 90)),
        ("At least 200 words", (200, None)),
        ("More than 200 words", (200, None)),
        ("Between 180 and 220 words", (180, 220)),
        ("100-120 words, please", (100, 120)),
        ("About 200 words", (150, 250)),
        ("Write a 100-word proposal", (75, 100)),
        ("I did most of it. Say so in 40 words", (30, 40)),
        ("Under 60 words. They want articles of at least 800 words", (None, 60)),
        ("They pay for 500 words each, and want a 900-word essay", None),
        ("I translated 20,000 words", None),
    ],
)
def test_the_length_that_is_asked_for(text, length):
    assert length_asked_for(text) == length


@pytest.mark.parametrize(("asked", "words"), [("Under 25 words", 20), ("About 200 words", 200)])
async def test_the_persons_length_replaces_the_rubrics(threads, asked, words):
    thread = await threads.ask("editor", asked, draft(100), PASSES, draft(words), PASSES)
    assert [check.passed for check in thread.all("check_finished")] == [False, True]
    assert (thread.outcome, thread.end.answer) == ("verified", draft(words))


async def test_a_request_loosens_no_other_rubric(threads):
    strict = team({"name": "Writer"}, checks=[{"rubric": {"max_words": 5}}])
    thread = await threads.ask(strict, "About 20 words", draft(20), draft(5))
    assert thread.end.answer == draft(5)


async def test_the_critic_judges_by_all_that_the_person_has_said_and_sent(threads):
    replies = draft(40), PASSES, draft(41), PASSES
    files = {"cv.txt": b"Nine years of Rust."}
    thread = await threads.ask("editor", "I halved a bank's build time.", *replies, files=files)
    await thread.say("Make it warmer")
    assert "use those and nothing from the profile" in thread.prompt(-2)
    for fact in ("halved a bank's", "Nine years of Rust", "uses those and nothing from the"):
        assert fact in thread.prompt()
