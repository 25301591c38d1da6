"""Splitting, tables, and code in a form's boxes."""

from types import SimpleNamespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support import parsers
from threadcrew.conversation.events import CodeFile, Proposal
from threadcrew.errors import TooLarge
from threadcrew_bots.handlers import editing
from threadcrew_bots.presenter.markdown import literal, split
from threadcrew_bots.presenter.parser import PARSER, plain

PIECES = [
    *("\n", "\n\n", " ", "    ", "word", "é😀", "```", "```py\n", "````", "~~~", "`", "**", "_"),
    *("- ", "1. ", "> ", "# ", "|a|b|\n|-|-|\n", "|", "---", "[x](https://a.example)", "![]()"),
    *("<!here>", "<@U1>", "&amp;", "\\", "<b>"),
]
MARKDOWN = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def within(limit):
    return lambda text: len(text) <= limit


@given(MARKDOWN, st.integers(60, 200))
def test_parts_fit_lose_no_word_and_leave_no_fence_open(text, limit):
    parts = split(text, within(limit))
    assert all(0 < len(part) <= limit for part in parts)
    for part in parts:
        assert PARSER.parse(f"{part}\n\nafter")[-1].type == "paragraph_close"
    if "```" not in text and "~~~" not in text and "|-" not in text:  # These drop surplus words.
        assert "".join(parts).count("😀") == text.count("😀")


def test_a_cut_fence_is_opened_again_with_its_language_and_keeps_its_indents():
    code = "if x:\n" + "    y = 1\n" * 8
    parts = split(f"```python\n{code}```", within(60))
    assert all(part.startswith("```python\n") and part.endswith("\n```") for part in parts)
    assert "".join(part[10:-3] for part in parts) == code and len(parts) > 1


def test_a_wide_table_becomes_one_paragraph_a_row():
    table = f"|Name|Notes|\n|-|-|\n|**Ada**|{'long ' * 20}|\n|Bob|short|"
    assert split(table, within(999)) == (
        f"```\nName: Ada\nNotes: {'long ' * 19}long\n\nName: Bob\nNotes: short\n```",
    )


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        *((text, text) for text in ("⚠\ufe0f", "1\ufe0f\u20e3", "葛\U000e0100", "👩\u200d🔬")),
        ("a\u3164\u2028", r"a\u3164\u2028"),
        ("a\ufe00", r"a\ufe00"),
        ("😀\U000e0101\U000e0102", r"😀\U000e0101\U000e0102"),
        (r"C:\Users\ann\_data \*", r"C:\Users\ann\_data \*"),
    ],
)
def test_literal_text_is_shown_as_it_is_except_what_draws_nothing(text, shown):
    [part] = split(literal(text), within(999))
    assert plain(part) == shown


def proposal(*codes):
    files = [CodeFile(path=f"{n}.py", language="python", code=code) for n, code in enumerate(codes)]
    return Proposal(files=files, command=("python", "0.py"))


@given(st.lists(st.text(" \t\nx😀", max_size=8), max_size=40).map("\n".join))
def test_code_comes_back_unchanged_from_boxes_that_trim_it(code):
    platform, card = (
        SimpleNamespace(max_field_characters=400, max_fields=9),
        proposal(code * 3, "y\n"),
    )
    typed = {field.name: field.value.strip() for field in editing.fields(platform, card)}
    boxed = {"0.py": code * 3} if code.strip() else {}  # A blank file gets no box.
    assert editing.edited(platform, card, typed) == boxed | {"1.py": "y\n"}


def test_code_that_no_form_holds_says_what_to_do_instead():
    platform = SimpleNamespace(max_field_characters=50, max_fields=2)
    for code in ("x" * 51, "x = 1\n" * 30):
        with pytest.raises(TooLarge, match="Ask for changes"):
            editing.fields(platform, proposal(code))


@settings(max_examples=40)
@given(st.lists(st.sampled_from(parsers.PIECES), min_size=1, max_size=4).map("".join))
@example("****\n```\n")
@example("x\n```\ny\n```\n")
def test_a_platform_is_asked_about_a_bounded_multiple_of_the_text(unit):
    """It parses whatever it is asked about, and that is nearly all of the work."""
    asked = []

    def fits(text):
        asked.append(len(text))
        return len(text) <= 300

    parts = split(text := unit * (6000 // len(unit)), fits)
    assert sum(asked) < 25 * max(len(text), sum(map(len, parts)))
