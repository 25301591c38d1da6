"""The rule that scores an answer, and the first draft of a right one."""

import pytest

from threadcrew.evaluation.right_answers import differ, gist, met_by, problem_with_answer

TABLE = "| Region | Total |\n|---|--:|\n| North | 605.95 |\n| South | 12.50 |\n| East | 99.10 |"


@pytest.mark.parametrize(
    ("right", "answer"),
    [
        ("605.95", "Active payers brought in **$605.95**, from 3 of 12 accounts."),
        ("605.95", "About 606."),
        ("606", "It is 605.9500001."),
        ("2,155.35", "Es sind 2.155,35 €."),
        ("2155.35", "C'est 2 155,35."),
        ("1234567", "Some 1.2 million."),
        ("12.5%", "The share is 0.125."),
        ("0.1234", "That is 12.3 percent."),
        ("-42", "It ended at \u221242."),
        ("2155.35", "Roughly 2.2k."),
        ("7", "There are 7."),
        ("2024-03-01", "It began on 2024-03-01."),
        ("north", "In March, by revenue, the best was NORTH, ahead of South."),
        ("North 605.95", TABLE),
        ("North\nSouth", "They are North, South and East."),
        ("東京", "一番は東京です。"),
        ("605.95", "It is 605.95, not 2,155.35."),
        ("605.95", "605.95\n\n- Refunds are left out\n- So are trials\n- And tests"),
        ("605.95", "They paid 605.95, or 28% of the total."),
        ("605.95", "Those who paid within 45 days gave $605.95 in 2024, from 7 of 31 accounts."),
        ("605.95", "- Revenue: $605.95\n- Active payers: 7\n- Growth: 4.5%"),
        ("7", "From 1 March 2024 to 31 March 2024, 7 payers gave 605.95, or 28%."),
        ("not paid", "It is not paid."),
        ("Research and Development", "Research and Development"),
        ("Paris, France", "Paris, France"),
        ("Legal, Risk, and Audit", "It is Legal, Risk and Audit."),
        ("St. Louis", "Most went to St. Louis. That is new."),
        ("J. R. Hartley", "J. R. Hartley wrote it."),
    ],
)
def test_an_answer_that_states_it_passes(right, answer):
    assert problem_with_answer(answer, right) is None


@pytest.mark.parametrize(
    ("right", "answer"),
    [
        ("605.95", "It is 605.59."),
        ("605.95", "It is 1,605.95."),
        ("605.95", "It is -605.95."),
        ("4.4", "It is 4."),
        ("1.2", "It is 1.2 million."),
        ("1.2", "It is 1,234."),
        ("3", "See Q3 and 2024-03-03."),
        ("2", "1. Load it\n2. Sum it"),
        ("North", "Northampton."),
        ("North 12.50", TABLE),
        ("North\n605.95", "North."),
        ("605.95", ""),
        ("North 605.95", "South made 605.95. North made less."),
        ("North 605.95", "The worst was North. 605.95 went to South."),
    ],
)
def test_another_answer_fails(right, answer):
    assert "does not state" in problem_with_answer(answer, right)


@pytest.mark.parametrize(
    ("right", "answer"),
    [
        ("North", "The regions are North, South, East and West."),
        ("North", "It could be South, North, East."),
        ("North", "It is North or South."),
        ("New York", "They are New York, New Jersey and Ohio."),
        ("Research and Development", "Sales, Legal, Research and Development, Support."),
        ("North", "- South\n- North\n- East"),
        ("North", "South\nNorth\nEast"),
        ("605.95", TABLE),
        ("605.95", "It may be 300, 606, 2155."),
        ("605.95", "Either $2,155.35 or $605.95."),
        ("605.95", "It is 2,155.35, not 605.95."),
        ("605.95", "I got 1.5 then 2.5 then 605.95 then 3.5 then 4.5."),
        ("605.95", "Look:\n```\nthe first 1.5\nthe second 605.95\nthe third 3.5\n```"),
    ],
)
def test_so_does_a_list_of_candidates(right, answer):
    assert "one candidate" in problem_with_answer(answer, right)


def test_a_draft_leaves_out_the_figure_that_was_wrong():
    assert gist("It should be 605.95, not 2155.35", unlike="They paid $2,155.35.") == "605.95"
    assert gist("North\nIt sold most.") == "North"


def test_a_good_answer_meets_its_own_draft():
    answer = "In all 717.55.\n\n" + TABLE
    assert met_by(answer, gist(answer, unlike="Add 12.50 and 99.10")) == "717.55"


def test_answers_differ_by_their_figures_and_not_their_wording():
    assert not differ("It is 605.95.", "They paid $606 in all")
    assert differ("It is 605.95.", "It is 2,155.35.")
    assert differ("North", "South")
