"""What a team file may say, and the ways in which people save and type it."""

from pathlib import Path

import pytest

from threadcrew.errors import SetupError
from threadcrew.teams.files import load_team
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.team import Team

CODER = "participants: [CodeGenAgent]\n"
REVIEW = """\
name: review
participants:
  - CodeGenAgent
  - name: Critic
    type: CriticAgent
    system_message: |
      Say \u201cno\u201d when it\u2019s\u00a0wrong.
      \tThen   explain.
speaker_selection: round_robin
human_input_mode: NEVER
allow_repeated_speaker: false
max_rounds: 12
"""
PASTE = """\
group_chat:
  name: "Code Review Team"
  participants:
    - CodeWriter
    - Reviewer
  admin: SupervisorAgent
  max_rounds: 8
  speaker_selection: auto
  allow_repeated_speaker: False
"""


def load(content, name="team.yaml"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_team(name)


def test_a_team_is_named_after_its_file():
    assert load(CODER, "solo.yml").name == "solo"


@pytest.mark.parametrize(
    "saved",
    [
        REVIEW.encode("utf-8-sig"),
        REVIEW.encode("utf-16"),
        REVIEW.replace("\n", "\r\n"),
        f"---\n{REVIEW}---\n",
        REVIEW.replace("NEVER", "\uff2e\uff25\uff36\uff25\uff32"),
        REVIEW.replace("max_rounds", "Max Rounds").replace("system_message", "systemMessage"),
        REVIEW.replace("round_robin", "Round-Robin").replace("NEVER", "never"),
        REVIEW.replace("CodeGenAgent", "codegenagent").replace("false", "NO"),
        REVIEW.replace("review", "\u201creview\u201d").replace("12", '" 12 "'),
        REVIEW.replace("Critic\n", "Critic\u00a0  \n").replace("name:", "name :"),
    ],
)
def test_a_file_as_people_save_and_type_it(saved):
    team = load(saved)
    assert team == load(REVIEW)
    assert team.agents[1].system_message == (
        "Say \u201cno\u201d when it\u2019s\u00a0wrong.\n\tThen   explain.\n"
    )


@pytest.mark.parametrize("typed", ["1060", "1.10", "no", "YES", "010", "12:30", "null", "1e3"])
def test_text_stays_as_it_was_typed(typed):
    team = load(f"{CODER}checks:\n  - output: {typed}\nuntil:\n  keyword: {typed}")
    assert (team.checks[0].output, team.until.keyword) == (typed, typed)


def test_words_that_yaml_would_take_for_something_else():
    team = load(f"{CODER}name: no\napproval: never\nmax_rounds: 010\nbudget: {{tokens: 20_000}}")
    assert (team.name, team.approval, team.max_rounds) == ("no", "never", 10)
    assert team.budget.tokens == 20_000


def test_full_width_digits_are_digits():
    team = load(f"{CODER}max_rounds: \uff11\uff12\ntimeout: \uff11.5")
    assert (team.max_rounds, team.timeout) == (12, 1.5)


def test_a_json_schema_is_read_by_jsons_rules():
    team = load(f"{CODER}checks: [json_schema: {{enum: [no, 2024-01-01, 1.5, '2', True, null]}}]")
    assert team.checks[0].json_schema == {"enum": ["no", "2024-01-01", 1.5, "2", True, None]}


def test_anchors_and_merges():
    team = load("participants: [&a {name: A, model: m, temperature: 1}, {<<: *a, name: B}]")
    assert [(agent.name, agent.model) for agent in team.agents] == [("A", "m"), ("B", "m")]


def test_endings_combine():
    team = load(f"{CODER}checks: [ls]\nuntil: {{any: [Checks_Pass, all: [tokens: 9, sign_off]]}}")
    assert team.until.model_dump(mode="json", exclude_none=True) == {
        "any": ["checks_pass", {"all": [{"tokens": 9}, "sign_off"]}]
    }


def test_the_shorthands_of_checks():
    Path("spec").mkdir()
    Path("spec/test_x.py").write_text("assert 1\n")
    command, everything, one = load(
        f"{CODER}checks: [pytest -q, tests: true, {{tests: test_x.py, files: [./spec/test_x.py]}}]"
    ).checks
    assert (command.command, everything.tests, one.tests) == ("pytest -q", (), ("test_x.py",))
    assert one.files == {"spec/test_x.py": "assert 1\n"}


def test_a_team_holds_all_that_its_file_refers_to():
    Path("teams").mkdir()
    Path("teams/facts.md").write_text("Café facts", encoding="utf-16")
    load("name: writers\nparticipants: [{name: W, reference_file: facts.md}]", "teams/w.yaml")
    team = load(
        "participants: [team: writers, {team: w.yaml, name: again}, team: coder]", "teams/all.yaml"
    )
    assert [member.name for member in team.members] == ["writers", "again", "coder"]
    assert team.members[1].agents[0].reference == "Café facts"
    assert Team.model_validate_json(team.model_dump_json()) == team


@pytest.mark.parametrize("team", TeamLibrary(None).listing().teams, ids=lambda team: team.name)
def test_a_recorded_team_can_be_saved_as_a_file(team):
    recorded = team.model_dump_json(exclude={"checks": {"__all__": {"supplied_by"}}})
    assert load(recorded) == team


@pytest.mark.parametrize(
    "pasted",
    [
        PASTE,
        "\n".join(line.strip() for line in PASTE.splitlines()),
        PASTE.replace("max_rounds", "max_round")
        .replace("selection", "selection_method")
        .replace("repeated", "repeat"),
    ],
)
def test_a_pasted_group_chat(pasted):
    team = load(pasted)
    assert (team.name, team.pattern, team.max_rounds) == ("Code Review Team", "group", 8)
    assert (team.speaker_selection, team.allow_repeated_speaker) == ("auto", False)
    assert [agent.type for agent in team.speakers] == ["CodeGenAgent", "CriticAgent"]
    assert team.supervisor.type == "SupervisorAgent"


@pytest.mark.parametrize(
    ("admin", "supervisor"),
    [
        ("AssistantAgent", "AssistantAgent"),
        ("CriticAgent", "Reviewer"),
        ("reviewer", "Reviewer"),
        ("UserProxy", None),
        ("user_proxy", None),
    ],
)
def test_a_pasted_admin(admin, supervisor):
    team = load(PASTE.replace("SupervisorAgent", admin))
    assert (team.supervisor and team.supervisor.name) == supervisor


def test_a_paste_with_one_agent_is_still_a_group():
    assert (
        load(PASTE.replace("    - Reviewer\n", "").replace("Supervisor", "UserProxy")).pattern
        == "group"
    )


def test_autogens_spellings_in_python():
    team = Team(name="t", participants=["CodeWriter"], max_round=3, allow_repeat_speaker=False)
    assert (team.max_rounds, team.allow_repeated_speaker) == (3, False)


def test_a_cycle_of_includes_is_spelled_out():
    Path("b.yaml").write_text("participants: [team: a]")
    with pytest.raises(SetupError, match=r"b.yaml:1: .*\(a.yaml -> b.yaml -> a.yaml\)"):
        load("participants: [team: b]", "a.yaml")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("../outside.md", "stays inside"),
        ("{cwd}/teams/facts.md", "must be a relative path"),
        ("link.md", "stays inside"),
        (".env", "hidden"),
        ("fact.md", "Did you mean 'facts.md'"),
    ],
)
def test_a_file_must_be_beside_the_team(path, cause):
    Path("teams").mkdir()
    for name in ("outside.md", "teams/facts.md", "teams/.env"):
        Path(name).write_text("text")
    Path("teams/link.md").symlink_to("../outside.md")
    path = path.format(cwd=Path.cwd())
    with pytest.raises(SetupError, match=f"t.yaml:1: reference_file: .*{cause}"):
        load(f"participants: [{{name: A, reference_file: {path}}}]", "teams/t.yaml")
