"""Versions of teams, and what saving one cannot grant."""

import asyncio
import re
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from tests.store.places import new_place, place, shared_redis
from threadcrew import Crew, Person, Settings
from threadcrew.crew import saved_teams
from threadcrew.crew.crew import internals
from threadcrew.errors import AlreadySettled, InvalidInput, NotFound, SetupError
from threadcrew.teams.team import MAX_NESTING, Team
from threadcrew.testing import ScriptedModel

__all__ = ["new_place", "place", "shared_redis"]

BY = Person(id="admin", name="Admin", admin=True)


def team(name="mine", agent="", rest=""):
    return f"name: {name}\nparticipants:\n  - name: A\n    {agent}\n{rest}"


@pytest.fixture
async def open_crew():
    async with AsyncExitStack() as stack:
        yield lambda settings, *replies: stack.enter_async_context(
            Crew(settings, model=ScriptedModel(*replies))
        )


@pytest.fixture
async def crew(open_crew, tmp_path):
    (tmp_path / "used.md").write_text("For the team.")
    (tmp_path / "private.md").write_text("Not for any team.")
    (tmp_path / "a.yaml").write_text(team("filed", "reference_file: used.md\n    model: groq/x"))
    settings = {"model": "openai/a", "sandbox_hosts": ["shop.example"], "teams_dir": tmp_path}
    return await open_crew(Settings(**settings))


async def test_another_process_uses_each_version_from_its_very_next_run(place, open_crew):
    here, there = await open_crew(place), await open_crew(place, *"abcd")

    async def turns_allowed(name="MINE"):
        return (await there.run(name, "Hi")).events[0].team.max_rounds

    await internals(here).saved_teams.save(team(rest="max_rounds: 3"), by=BY)
    await internals(here).saved_teams.save("name: outer\nparticipants: [{team: mine}]", by=BY)
    assert await turns_allowed() == 3
    await internals(here).saved_teams.save(team(rest="max_rounds: 4"), by=BY, after=("mine", 1))
    assert await turns_allowed() == internals(there).teams.get("outer").members[0].max_rounds == 4
    await internals(here).saved_teams.restore("mine", 1, by=BY, after=2)
    assert await turns_allowed() == 3
    await internals(here).saved_teams.withdraw("outer", by=BY, after=1)
    await internals(here).saved_teams.withdraw("mine", by=BY, after=3)
    with pytest.raises(NotFound, match="no team 'MINE'"):
        await turns_allowed()
    assert [each.number for each in await internals(there).saved_teams.versions("mine")] == [
        4,
        3,
        2,
        1,
    ]


async def test_a_save_never_replaces_what_its_author_has_not_seen(crew, monkeypatch):
    monkeypatch.setattr(saved_teams, "KEPT_VERSIONS", 2)
    save = internals(crew).saved_teams.save
    await save(team(), by=BY)
    for name in ("Mine", "coder", "filed"):
        with pytest.raises(AlreadySettled, match="already a team"):
            await save(team(name), by=BY, after=("review", 0))
    racing = (save(team(rest=f"max_rounds: {n}"), by=BY, after=("mine", 1)) for n in (3, 4))
    results = await asyncio.gather(*racing, return_exceptions=True)
    assert sum(isinstance(each, AlreadySettled) for each in results) == 1
    await save(team(), by=BY, after=("mine", 2))
    assert [each.number for each in await internals(crew).saved_teams.versions("mine")] == [3, 2]


async def test_no_change_may_break_a_team_that_includes_this_one(crew, tmp_path):
    saved = internals(crew).saved_teams
    await saved.save(team(), by=BY)
    await saved.save(team("filed"), by=BY, after=("filed", 0))
    await saved.save("name: outer\nparticipants: [{team: mine}, {name: B}]", by=BY)
    await saved.save("name: top\nparticipants: [{team: filed}]", by=BY)
    deepest = "{name: A}"
    for level in range(MAX_NESTING - 1):
        deepest = f"{{name: t{level}, participants: [{deepest}]}}"
    with pytest.raises(InvalidInput, match=r"(?s)Change that team first.*The team outer, line"):
        await saved.save(f"name: mine\nparticipants: [{deepest}]", by=BY, after=("mine", 1))
    with pytest.raises(InvalidInput, match="The team outer, line 2"):
        await saved.withdraw("mine", by=BY, after=1)
    assert len(await saved.versions("mine")) == 1 and internals(crew).teams.listing().problems == ()

    await saved.withdraw("filed", by=BY, after=1)  # Its file stands in.
    (tmp_path / "a.yaml").unlink()
    await saved.save(team("other"), by=BY)  # That `top` is broken already is not its doing.


async def test_saving_grants_nothing_that_the_operator_has_not(crew, tmp_path):
    refused = {
        team(agent="model: anthropic/claude"): "line 4: model: .* not among the server's",
        team(agent="fallback_models: [groq/y]"): "not among",
        team(agent="model: local//etc/x.gguf"): "not among",
        team(agent="model: openai/http://127.0.0.1/x"): "not among",
        team(agent="tools: ['os:system']"): "no tool called",
        team(agent="tools: [databases]"): "not set up",
        team(agent="reference_file: private.md"): "none uses 'private.md'",
        team(agent=f"reference_file: {tmp_path}/used.md"): "none uses",
        team(rest="checks: [{tests: true, files: [private.md]}]"): "none uses",
        team(rest="sandbox: {hosts: [other.example]}"): "line 5: hosts: other.example is not in",
        team(rest="sandbox: {hosts: ['*']}"): "is not in",
        team(rest="until: {predicate: 'os:getcwd'}"): "no predicate",
        team(rest="mcp_servers: {x: {command: sh}}"): "not a key here",
        team(rest="  - {name: In, participants: [{name: B, model: x/y}]}"): "not among",
        team(rest="  - team: a.yaml"): "no team 'a.yaml'",
        team(rest="  - team: mine"): "cannot include itself",
    }
    for text, why in refused.items():
        with pytest.raises(SetupError, match=why):
            await internals(crew).saved_teams.save(text, by=BY)
    assert await internals(crew).saved_teams.versions("mine") == []

    agent = "model: openai/b\n    fallback_models: [groq/x]\n    reference_file: used.md"
    await internals(crew).saved_teams.save(
        team(agent=agent, rest="sandbox: {hosts: [shop.example]}"), by=BY
    )
    assert internals(crew).teams.get("mine").agents[0].reference == "For the team."


async def test_the_canvas_knows_every_key_of_a_team():
    source = Path(__file__).parents[2] / "widget/ui/src/console/editor/document.ts"
    keys = re.search(r"TEAM_KEYS = new Set\(\s*`([^`]+)`", source.read_text())[1]
    assert set(keys.split()) == Team.model_fields.keys()
