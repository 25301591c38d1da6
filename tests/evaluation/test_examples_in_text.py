import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadcrew.evaluation.examples import MAX_EXAMPLES, examples_as_tests, find_examples


def found(text):
    return [(each.arguments, each.result) for each in find_examples(text, "f")]


@pytest.mark.parametrize(
    "text",
    [
        ">>> f([1, 2], 'a)')\n    (3, 'b')\n",
        ">>> f([1, 2], 'a)')  # a note\n    (3, 'b')",
        "f([1,2], \"a)\") == (3, 'b')",
        "f([1, 2], 'a)') ➞ (3, 'b') # since it is",
        "f([1, 2], 'a)')==>(3, 'b')",
        "* f([1, 2], 'a)') -> (3, 'b') (the first of them)",
        "f([1, 2], 'a)') = (3, 'b')",
        "f([1, 2], 'a)')  # returns (3, 'b')",
        "f([1, 2], 'a)') should return (3, 'b').",
        "f([\n  1,\n  2\n], 'a)') == (3,\n 'b')",
        "Input: items = [1, 2], word = 'a)'\nOutput: (3, 'b')",
        "Input:\n  items : [1, 2]\n  word : 'a)'\nOutput: (3, 'b')",
        "For items = [1, 2], word = 'a)' the output should be (3, 'b').",
    ],
)
def test_the_ways_that_people_write_an_example(text):
    assert found(text) == [("[1, 2], 'a)'", "(3, 'b')")]


def test_a_sum_that_is_spelled_out_gives_its_result():
    assert found("f(2) -> 19 - 5 - 6 = 8\nf(3) == 2.5") == [("2", "8"), ("3", "2.5")]


@pytest.mark.parametrize(
    "text",
    [
        "def f(n):\n    1",
        "f(n) = 1",
        "f(2) = 1 + n / 2",
        "f(2) returns 3 of the items",
        "f(2)\n3",
        ">>> round(f(2))\n3",
        "self(2) == 3",
        "f(__import__('os').getcwd()) == 1",
        "f(1) == exit()",
        "f({[1]}) == 1",
    ],
)
def test_what_is_no_example(text):
    assert examples_as_tests(text, "f") is None


def test_the_tests_pass_a_right_function_and_fail_a_wrong_one():
    tests = examples_as_tests("f(1) == 0.333\nf(3) == 1", "f").replace("from main import f", "")
    exec(f"{tests}\ntest_examples()", {"f": lambda n: n / 3})
    with pytest.raises(AssertionError):
        exec(f"{tests}\ntest_examples()", {"f": lambda n: n // 3})


def test_a_long_list_is_cut():
    text = "\n".join(f"f({n}) == {n}" for n in range(100))
    assert examples_as_tests(text, "f").count("assert") == MAX_EXAMPLES


PIECES = [
    "f(",
    ")",
    ">>> ",
    "\n",
    "==",
    "1",
    "'",
    "[",
    "]",
    ",",
    "\\",
    "#",
    "Input:",
    "Output:",
    "\0",
]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_gives_valid_python_or_nothing(text):
    tests = examples_as_tests(f"f(0) == 0\n{text}", "f")
    assert "assert f(0) == 0" in tests
    compile(tests, "test_examples.py", "exec")
