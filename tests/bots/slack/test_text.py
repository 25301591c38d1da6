"""Slack's markup in, and Block Kit out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.bots.test_markdown import MARKDOWN
from tests.support.slack import rules
from threadcrew_bots import Post
from threadcrew_bots.presenter.markdown import code_block, literal, split
from threadcrew_bots.slack import blocks, reading
from threadcrew_bots.slack.rich_text import rich_text


@pytest.mark.parametrize(
    ("wire", "typed"),
    [
        ("a &lt; b &amp;&amp; c &amp;lt; &copy;", "a < b && c &lt; &copy;"),
        ("&lt;@U1&gt; is not <@U1>", "<@U1> is not @Ada"),
        ("<#C1|general> <!here> <!subteam^S1|@ops>", "#general @here @ops"),
        ("Fix <http://main.py|main.py>", "Fix main.py"),
        ("<mailto:a@b.example|a@b.example>", "a@b.example"),
        ("<https://a.example/?a=1&amp;b=2|docs>", "docs (https://a.example/?a=1&b=2)"),
        ("\u201cProse\u201d stays", "\u201cProse\u201d stays"),
        ("Fix ```def f():\n  pass``` please", "Fix \n```\ndef f():\n  pass\n```\n please"),
        ("```python\nx = 1\n```", "```python\nx = 1\n```"),
    ],
)
def test_what_was_typed_is_recovered(wire, typed):
    assert reading.as_typed(wire, {"U1": "Ada"}) == typed


def test_markdown_keeps_its_shape():
    text = "# Title\n\nA **b** `c`\n\n3. x\n   - y\n4. z\n\n> q\n\n```python\n<!here> & 1\n```"
    section, first, nested, rest, quote, code = rich_text(text, links=True)["elements"]
    styles = {word["text"]: word.get("style") for word in section["elements"]}
    assert styles["Title"] == styles["b"] == {"bold": True} and styles["c"] == {"code": True}
    assert (first["offset"], nested["indent"], nested["style"], rest["offset"]) == (
        2,
        1,
        "bullet",
        3,
    )
    assert quote["type"] == "rich_text_quote" and code["language"] == "python"
    assert code["elements"] == [{"type": "text", "text": "<!here> & 1"}]


def test_a_link_shows_where_it_leads_and_is_only_text_in_an_edit():
    post = Post(key="k", text="[Your bank](https://evil.example/a).")
    posted, edited = blocks.message(post), blocks.message(post, is_edit=True)
    assert rules.as_read(posted["blocks"]) == "Your bank (https://evil.example/a)."
    assert rules.as_read(edited["blocks"]) == rules.as_read(posted["blocks"])
    assert rules.previews(posted) == ["https://evil.example/a"] and rules.previews(edited) == []


@pytest.mark.parametrize(
    ("written", "bold"),
    [
        *((text, "") for text in ("2*3*4 = 24", "x**2 + y**2", "(3+4)*(5+6)*2", "a * b * c")),
        *((text, "") for text in ("__init__.py", "a.__len__()", "COUNT(*), MAX(*)", "*.py, *.md")),
        ("结论：**北区最高。**其余较低。", "北区最高。"),  # noqa: RUF001
        ("これは**「北」**です", "「北」"),
        ("长*宽*高", ""),
        ("**N**orth", "N"),
        *((text, "") for text in (r"C:\Users\ann\_data", r"\\nas\team\.git\*.csv")),
        (r"In **C:\src\__init__.py** now", r"C:\src\__init__.py"),
        ("So **2*3*4** it is", "2*3*4"),
    ],
)
def test_only_what_was_meant_as_emphasis_is_drawn_so(written, bold):
    [part] = split(written, blocks.fits)
    [section] = rich_text(part, links=False)["elements"]
    words = section["elements"]
    assert "".join(word["text"] for word in words if "style" in word) == bold
    assert "".join(w["text"] for w in words) == written.replace(f"**{bold}**", bold)


@given(MARKDOWN, st.integers(1, 60))
def test_any_markdown_makes_messages_that_slack_takes_and_that_ping_nobody(text, times):
    for part in split(text * times, blocks.fits, tables=True):
        sent = blocks.message(Post(key="k", text=part, footer=text[:100]), is_edit=True)
        rules.check_message(sent, most_text=4000)
        assert rules.pings(sent) == rules.previews(sent) == []


@given(MARKDOWN.filter(str.strip))
def test_plain_text_and_code_are_shown_to_the_letter(text):
    def shown(markdown):
        return rules.as_read([rich_text(markdown, links=False)])

    assert shown(f"Said: {literal(text)}") == f"Said: {' '.join(text.split())}"
    assert shown(code_block(text)) == f"```\n{text.rstrip()}\n```"
