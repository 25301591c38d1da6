"""The published schema agrees with the loader."""

import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from threadcrew.teams.files import load_team
from threadcrew.teams.files.folder import BUILT_IN
from threadcrew.teams.files.schema import team_file_schema

PUBLISHED = Path(__file__).parents[2] / "docs" / "team.schema.json"
CODER = "participants: [CodeGenAgent]\n"
EVERY_BASIC_KEY = """\
name: review
pattern: group
participants:
  - CodeGenAgent
  - {name: Critic, type: ConversationAgent, system_message: "...", model: "..."}
speaker_selection: round_robin
allow_repeated_speaker: false
max_rounds: 10
max_iterations: 5
timeout: 600
approval: each
human_input_mode: NEVER
checks: [{command: "pytest -q"}]
budget: {tokens: 200000, usd: 1.00}
sandbox: {timeout: 60, memory_mb: 512}
"""


def fits(text):
    return Draft202012Validator(json.loads(PUBLISHED.read_text())).is_valid(yaml.safe_load(text))


def test_the_published_schema_is_current():
    Draft202012Validator.check_schema(json.loads(team_file_schema()))
    assert PUBLISHED.read_text() == team_file_schema(), (
        "Run: threadcrew teams schema > docs/team.schema.json"
    )


@pytest.mark.parametrize("path", sorted(BUILT_IN.glob("*.yaml")), ids=lambda path: path.stem)
def test_it_accepts_the_built_in_teams(path):
    assert fits(path.read_text())


@pytest.mark.parametrize(
    "text",
    [
        EVERY_BASIC_KEY,
        "group_chat: {name: a, participants: [CodeWriter, Reviewer], max_round: 3}",
        "participants: [{team: coder, name: b}, {type: Reviewer, reference_file: t.yaml}]",
        "participants: [{name: inner, participants: [CodeWriter]}]",
        CODER + "checks: [ls, tests: true, {tests: a.py, files: [t.yaml]}, output: 1060]",
    ],
)
def test_it_accepts_what_loads(text):
    Path("t.yaml").write_text(text)
    assert load_team("t.yaml").members
    assert fits(text)


@pytest.mark.parametrize(
    "text",
    [
        "name: a",
        "participants: [CodeGenAgnet]",
        "participants: [{name: A, sytem_message: Hi}]",
        "group_chat: {participants: [CodeWriter], max_ronds: 3}",
        CODER + "max_ronds: 3",
        CODER + "approval: always",
        CODER + "checks: [comand: ls]",
        CODER + "checks: [{command: ls, supplied_by: person}]",
    ],
)
def test_it_rejects_typos(text):
    assert not fits(text)
