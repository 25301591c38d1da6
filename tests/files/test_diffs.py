"""A diff is always right, and its cost is bounded whatever became of the file."""

import difflib
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from threadcrew.files import diffs

LINES = st.lists(st.sampled_from("abcdefgh"), max_size=25)


def applied(old, hunks):
    new, place = [], 0
    for line in hunks:
        if line.startswith("@@"):
            start = int(line.split()[1][1:].split(",")[0]) - (",0 +" not in line)
            new, place = new + old[place:start], start
            continue
        if line[0] != "+":
            assert old[place] == line[1:]
            place += 1
        if line[0] != "-":
            new.append(line[1:])
    return new + old[place:]


@settings(max_examples=60)
@given(LINES, LINES, st.integers(0, 100))
def test_it_is_difflibs_within_the_budget_and_still_right_past_it(old, new, budget):
    assert [*diffs.hunks(old, new)] == [*difflib.unified_diff(old, new, lineterm="")][2:]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(diffs, "_MAX_COMPARISONS", budget)
        assert applied(old, diffs.hunks(old, new)) == new


class Line(str):
    looked_up = 0

    def __hash__(self):
        Line.looked_up += 1
        return super().__hash__()


def test_a_sorted_column_is_not_searched_over_and_over(monkeypatch):
    monkeypatch.setattr(diffs, "_MAX_COMPARISONS", 50_000)
    old = [Line(number) for number in random.Random(1).sample(range(10**5), 5000)]
    new = sorted(old)
    assert applied(old, diffs.hunks(old, new)) == new
    assert Line.looked_up < 50_000


async def test_one_change_in_a_long_repetitive_file_stays_one_change():
    rows = [f"{number % 200}\n" for number in range(30_000)]
    changed = [*rows[:9000], "new\n", *rows[9001:]]
    diff = await diffs.unified("a", "".join(rows).encode(), "a", "".join(changed).encode())
    assert diff.startswith("--- a/a\n+++ b/a\n@@ -8998,7 +8998,7 @@\n")
    assert diff.endswith(" 199\n-0\n+new\n 1\n 2\n 3\n")
