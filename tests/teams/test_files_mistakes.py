"""A mistake in a team file is given with its line, its cause and the nearest valid word."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadcrew.errors import SetupError
from threadcrew.teams.files import load_team
from threadcrew.teams.team import Team

CODER = "participants: [CodeGenAgent]\n"


def problems(content):
    Path("t.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(SetupError) as caught:
        load_team("t.yaml")
    return str(caught.value).splitlines()


def test_all_mistakes_are_given_together():
    assert problems("""\
participants:
  - CodeGenAgnet
  - {name: B, sytem_message: Hi, temperature: 3}
aproval: each
max_rounds: 0
checks:
  - comand: ls
until: {any: [aproved]}
""") == [
        "t.yaml:2: an agent's type cannot be 'CodeGenAgnet'. Did you mean 'CodeGenAgent'?",
        "t.yaml:3: 'sytem_message' is not a key here. Did you mean 'system_message'?",
        "t.yaml:3: temperature must be at most 2.",
        "t.yaml:4: 'aproval' is not a key here. Did you mean 'approval'?",
        "t.yaml:5: max_rounds must be more than 0.",
        "t.yaml:7: 'comand' is not a key here. Did you mean 'command'?",
        "t.yaml:8: an ending cannot be 'aproved'. Did you mean 'approved'?",
    ]


def test_fields_that_disagree_are_given_at_the_value_at_fault():
    assert problems("""\
participants: [CodeWriter, Reviewer]
speaker_selection: rules
rules:
  - {after: CodeWriter, next: Reviewer}
  - {after: Reviewer, next: CodeWritter}
until: checks_pass
""") == [
        "t.yaml:5: rules: nobody is named 'CodeWritter'. Did you mean 'CodeWriter'?",
        "t.yaml:6: until: checks_pass needs `checks` or a TestGenAgent.",
    ]


@pytest.mark.parametrize(
    ("rest", "line", "cause"),
    [
        ("max_rounds: 1\nMAX_ROUND: 2", 3, "already set on line 2"),
        ("checks: [json_schema: {type: object, type: array}]", 2, "already set"),
        ("max_rounds: 1.000", 2, "whole number"),
        ("max_rounds: true", 2, "whole number"),
        ("timeout: .inf", 2, "must be a number"),
        ("timeout: inf", 2, "must be a number"),
        ("timeout: 1e999", 2, "must be a number"),
        pytest.param("max_rounds: " + "9" * 400, 2, "whole number", id="400 digits"),
        ("timeout: 10m", 2, "no unit"),
        ("budget: {tokens: 200,000}", 2, "a comma splits the number"),
        ("budget: {tokens:5}", 2, "space after"),
        ("max_rounds:5\nname: a", 2, "space after"),
        ("allowed:", 2, "must hold `key: value` lines"),
        ("sandbox:\ntimeout: 5", 2, "must hold `key: value` lines"),
        ("sandbox:\n  cpus: 1\n\u00a0\u00a0timeout: 5", 4, "non-breaking"),
        ("name:\u00a0a\napproval: each", 2, "non-breaking"),
        ("sandbox:\n\ttimeout: 5", 3, "tab"),
        ("description: \u201cOne: two\u201d", 2, "curly quotes"),
        ("checks: [\u201cpytest -q\u201d]", 2, "curly quotes"),
        ("checks: [pytest\u00a0-q]", 2, "non-breaking"),
        ("checks:\n  - ! grep -q TODO main.py", 3, "leading !"),
        ("description: We are #1 at this", 2, "cut short at #"),
        ('description: "open\nname: a', 2, "closing quote"),
        ("checks: [ls\nname: a", 2, "not closed"),
        ("checks: ls", 2, "must be a list"),
        ("checks: [tests: false]", 2, "remove the check"),
        ("checks: [lint: false]", 2, "lint must be True"),
        ("checks: [{command: ls, supplied_by: person}]", 2, "supplied_by cannot be set"),
        ("checks: [{command: ls, files: {../x: y}}]", 2, r"\.\./x"),
        ("checks:\n  - rubric: {judged: [Good]}", 3, "a rule that code decides"),
        ("checks: [json_schema: {type: objekt}]", 2, "not a valid JSON Schema"),
        ("until: [approved]", 2, "`any:` or `all:`"),
        ("name: a@b", 2, "without any of"),
        ("llm_config: {}", 2, "docs/from-autogen.md"),
        ("admin: {name: A, is_termination_msg: x}", 2, "Use until .* docs/from-autogen.md"),
        ("group_chat: {name: a}", 2, "only top-level key"),
        ("---\nname: b", 3, "one team"),
        ("name: a\x07", 2, "control character"),
        ("until: &a {any: [*a]}", 2, "inside what it stands for"),
        pytest.param("until: " + "[" * 5000, 2, "limit of 40 levels", id="deep"),
    ],
)
def test_the_cause_is_named(rest, line, cause):
    (problem,) = problems(CODER + rest)
    assert re.match(f"t.yaml:{line}: .*{cause}", problem)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("# Nothing yet\n", "t.yaml:1: the file is empty"),
        ("name: a", "t.yaml:1: participants is missing"),
        ("- CodeGenAgent", "t.yaml:1: a team must hold"),
        ("participants: [team: codr]", "t.yaml:1: team: There is no team 'codr'. Did you mean"),
        (f"{CODER}name: Café".encode("cp1252"), "t.yaml:2: a character here is not UTF-8"),
        (CODER.encode("utf-16-le"), "t.yaml: is not text"),
        pytest.param("#" * 1_000_001, "t.yaml: is over the limit", id="large"),
    ],
)
def test_a_file_that_holds_no_team(content, expected):
    assert problems(content)[0].startswith(expected)


def test_aliases_count_as_what_they_stand_for():
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 10)]
    assert "with its aliases written out" in problems("\n".join(["k0: &k0 x", *levels]))[0]


def test_includes_cannot_multiply_without_limit():
    stages = ", ".join(f"{{team: INNER, name: s{n}}}" for n in range(20))
    Path("inner.yaml").write_text(f"participants: [{stages.replace('INNER', 'coder')}]")
    found = problems(f"participants: [{stages.replace('INNER', 'inner')}]")
    assert any("may refer to 100 files" in problem for problem in found)


VALUES = st.recursive(
    st.sampled_from(["", "null", "1", "true", "x", "''", "CodeGenAgent", "approved"]),
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(
            st.sampled_from(["name", "type", "team", "tests", "files", "any", "rubric", "[a]"]),
            inner,
            max_size=2,
        ).map(lambda pairs: "{" + ", ".join(f"{k}: {v}" for k, v in pairs.items()) + "}")
    ),
    max_leaves=5,
)


@pytest.mark.parametrize("key", ["participants", "admin", "checks", "until", "output"])
@given(value=VALUES)
def test_any_value_gives_a_team_or_a_line(key, value):
    Path("t.yaml").write_text(f"{key}: {value}\n{'' if key == 'participants' else CODER}")
    try:
        outcome = load_team("t.yaml")
    except SetupError as error:
        outcome = str(error)
    assert isinstance(outcome, Team) or re.match(r"t\.yaml:1: ", outcome)
