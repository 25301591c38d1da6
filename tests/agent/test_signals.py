import pytest

from threadcrew.agent.replies.reasoning import split_reasoning
from threadcrew.agent.replies.signals import (
    read_assignments,
    read_speaker,
    take_keywords,
    take_question,
)

NAMES = ["Coder", "code-reviewer", "José", "Data Analyst", "Analyst"]


@pytest.mark.parametrize(
    ("reply", "said", "thought"),
    [
        ("<think>a</think>\nb", "b", "a"),
        ("a\n</think>\nb", "b", "a"),
        ("<think>never closed", "", "never closed"),
        ("Sure.<think>a</think> b", "Sure. b", "a"),
        (
            "```python\nprint('<think>a</think>')\n```",
            "```python\nprint('<think>a</think>')\n```",
            "",
        ),
        ("The tag `</think>` ends it.", "The tag `</think>` ends it.", ""),
    ],
)
def test_reasoning_is_set_apart(reply, said, thought):
    assert split_reasoning(reply) == (said, thought)


@pytest.mark.parametrize(
    "reply",
    ["Done. TERMINATE", "Done.\n\nTERMINATE\n", "Done. **TERMINATE**", "Done.\r\nTERMINATE."],
)
def test_a_closing_keyword_counts_and_is_removed(reply):
    assert take_keywords(reply, ["TERMINATE"]) == ("Done.", ("TERMINATE",))


@pytest.mark.parametrize(
    "reply",
    [
        "I will terminate",
        "Use TERMINATE to end it.",
        "When we are done I will say TERMINATE",
        "It printed TERMINATE",
        'The word "TERMINATE"',
        "EXTERMINATE",
        "> TERMINATE",
        "```text\nTERMINATE\n```",
        "```text\nTERMINATE",
    ],
)
def test_a_keyword_that_is_only_mentioned_does_not(reply):
    assert take_keywords(reply, ["TERMINATE"]) == (reply, ())


@pytest.mark.parametrize(
    ("reply", "name"),
    [
        (" Coder", "Coder"),
        ("coder.", "Coder"),
        ("**Coder**", "Coder"),
        ('{"next": "Coder"}', "Coder"),
        ("Code Reviewer", "code-reviewer"),
        ("JOSÉ should speak", "José"),
        ("data_analyst", "Data Analyst"),
        ("Encoder", None),
        ("Coder or José", None),
    ],
)
def test_a_speakers_name_is_read_through_decoration(reply, name):
    assert read_speaker(reply, NAMES) == name


def test_assignments_are_lines_that_open_with_a_name():
    reply = (
        "Thanks, Coder.\nJosé, well done.\n- @Data Analyst: sum it\nCoder: chart it\n> @José: no"
    )
    tasks = [(each.to, each.task) for each in read_assignments(reply, NAMES, first=True)]
    assert tasks == [("Data Analyst", "sum it"), ("Coder", "chart it")]


def test_a_question_is_marked_and_never_in_a_reply_with_code():
    assert take_question("Hm.\n**QUESTION:** Which year?") == ("Hm.", "Which year?")
    assert take_question("Which year?")[1] is None
    assert take_question("```python\nprint(1)\n```\nQUESTION: Good?")[1] is None


@pytest.mark.parametrize("line", ["`@Coder: sum`", "### @Coder: sum", "**Task 1** - @Coder: sum"])
def test_an_assignment_is_found_through_decoration(line):
    assert [each.task for each in read_assignments(line, NAMES, first=False)] == ["sum"]


def test_a_report_on_who_did_what_assigns_nothing():
    assert read_assignments("- **Coder:** computed the sum", NAMES, first=False) == ()
