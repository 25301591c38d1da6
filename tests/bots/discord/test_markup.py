"""Markdown, as it must be written for Discord."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadcrew_bots.discord import markup
from threadcrew_bots.outgoing import MAX_AUTHOR_CHARACTERS, MAX_FOOTER_CHARACTERS, Post
from threadcrew_bots.presenter.markdown import literal, split


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("**bold**, *it*, `a || b`, 1 < 2", "**bold**, *it*, `a || b`, 1 < 2"),
        ("a || b || c", r"a \|\| b \|\| c"),
        ("<@1> <@&2> <#3> </crew:4> <t:5>", r"\<@1> \<@&2> \<#3> \</crew:4> \<t:5>"),
        ("-# ✅ Approved by Ada", r"\-\# ✅ Approved by Ada"),
        (">>> 1 + 1", r"\>\>\> 1 + 1"),
        ("#### Small\n---", "### Small\n────────────"),
        ("See https://a.example/x_(y)?q=1.", "See <https://a.example/x_(y)?q=1>."),
        ("![plot](https://a.example/p.png)", "plot (<https://a.example/p.png>)"),
        ("[a [b] c](https://a.example)", "[a [b] c] (<https://a.example>)"),
        ("<https://a.example>", "<https://a.example>"),
        (literal("https://a.example/a_b"), "<https://a.example/a_b>"),
        (literal("a || <@1>"), r"a \|\| \<@1\>"),
        ("stray ``` ticks", r"stray \`\`\` ticks"),
        ("``` a``b ```", "`` a`\u200b`b ``"),
        ("```py\nx = a || b  # <@1>\n```", "```py\nx = a || b  # <@1>\n```"),
        ("````md\n```\n````", "```md\n`\u200b`\u200b`\n```"),
    ],
)
def test_conversion(written, sent):
    assert markup.convert(written) == sent


def test_only_what_was_meant_as_emphasis_is_left_for_discord_to_draw():
    bold = "**北区最高。**其余, `a*b*c`, https://a.example/__x__"
    [part] = split(f"2*3*4 in __init__.py, {bold}", markup.fits)
    assert markup.convert(part) == rf"2\*3\*4 in \_\_init\_\_.py, {markup.convert(bold)}"


PIECES = [
    "word ",
    "\n",
    "\n\n",
    "😀" * 90,
    "||" * 200,
    "```",
    "\n```py\n",
    "\n```\n",
    "`",
    "x" * 700,
]


@given(
    st.lists(st.sampled_from([*PIECES, "https://a.example/", "\\", "\n~~~\n"]), max_size=30),
    st.sampled_from(["*", "😀", "a"]),
)
def test_every_part_fits_a_message_and_closes_its_fences(pieces, filler):
    author, footer = filler * MAX_AUTHOR_CHARACTERS, filler * MAX_FOOTER_CHARACTERS
    for part in split("".join(pieces), markup.fits):
        content = markup.content(Post(key="", text=part, author=author, footer=footer))
        assert len(content.encode("utf-16-le")) <= 2 * 2000
        assert content.count("```") % 2 == 0
