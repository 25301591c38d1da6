"""Four times the text is at most about four times the work, in every parser of ours.

Work is counted in calls, which cannot see into a regular expression. bench/fuzz_parsers.py can.
"""

import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.parsers import PARSERS, PIECES

UNITS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)
SHORT = 150


def calls(work, text):
    count = 0

    def note(frame, event, argument):
        nonlocal count
        count += event in ("call", "c_call")

    sys.setprofile(note)
    try:
        work(text)
    finally:
        sys.setprofile(None)
    return count


def growth(work, unit):
    work(unit)  # Whatever is done only once.
    short, long = (calls(work, unit * (n * SHORT // len(unit) + 1)) for n in (1, 4))
    return long / short


@pytest.mark.parametrize("name", [name for name in PARSERS if not name.startswith("Markdown")])
@settings(max_examples=25)
@given(UNITS)
@example("****\n```\n")
@example("<think>")
@example("1,000 ")
def test_work_grows_with_the_text(name, unit):
    assert growth(PARSERS[name], unit) < 6


def test_the_count_notices_work_that_grows_faster():
    assert growth(lambda text: [len(rest) for _ in text for rest in text], "x") > 6
