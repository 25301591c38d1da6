"""What a key can do, and what it cannot."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from typer.testing import CliRunner

from tests.api.asking import SIGN_OFF, ask, failure, settled
from tests.support.threads import ADA
from tests.web.harness import bearer, python
from threadcrew import Crew, cli
from threadcrew.access import keys
from threadcrew.access.scopes import KEY_SCOPES
from threadcrew.crew.crew import internals
from threadcrew.errors import InvalidInput, NotFound
from threadcrew_web import streaming
from threadcrew_web.scopes import SCOPES_BY_ROUTE

REFUSED = (403, "not_allowed")


async def test_a_key_made_in_the_terminal_works_until_it_is_revoked_there(launch):
    server = await launch("Hello.")

    async def command(*words):
        result = await asyncio.to_thread(CliRunner().invoke, cli.app, ["keys", *words])
        assert result.exit_code == 0, result.exception
        return result.stdout

    token = (await command("create", "nightly", "--days", "30")).strip()
    assert (await server.http.get("/v1/teams", headers=bearer(token))).status_code == 200
    listed = await command("list")
    assert "nightly  active; scopes: ask; until" in listed and "last used" in listed

    stored = b"".join(path.read_bytes() for path in server.crew.settings.data_dir.glob("*.*"))
    assert b"nightly" in stored and token[-64:].encode() not in stored

    await command("revoke", listed.split()[0])
    answer = await server.http.get("/v1/teams", headers=bearer(token))
    assert failure(answer) == (401, "unauthenticated")
    assert "nightly  revoked" in await command("list")


async def test_only_the_whole_token_of_an_active_key_is_accepted(monkeypatch):
    async with Crew() as crew:
        tomorrow = datetime.now(UTC) + timedelta(days=1)
        key, token = await internals(crew).keys.create("ci", by=ADA, expires_at=tomorrow)
        assert (await internals(crew).keys.verify(token)).id == key.id
        for wrong in ("", key.id, f"tck_{key.id}_", token[:-1], token[4:], f"{token}\ud83d"):
            assert await internals(crew).keys.verify(wrong) is None
        monkeypatch.setattr(keys, "_now", lambda: tomorrow)
        assert await internals(crew).keys.verify(token) is None


async def test_a_stream_does_not_outlast_its_key(launch, monkeypatch):
    monkeypatch.setattr(streaming, "RECHECK_SECONDS", 0)
    server = await launch("Hello.", "Hello again.")
    key = await server.key()
    _, path = await ask(key)
    async with key.stream(path) as stream:
        await stream.next("run_finished")
        await internals(server.crew).keys.revoke(key.key.id, by=ADA)
        await server.admin.post(f"{path}/messages", json={"text": "A secret"})
        assert "secret" not in "".join([line async for line in stream.lines])


async def test_a_key_that_makes_no_sense_is_refused_in_words():
    async with Crew() as crew:
        for options, words in [
            ({"name": "Nightly build"}, "one word"),
            ({"scopes": ["aprove"]}, "Did you mean 'approve'"),
            ({"scopes": []}, "at least one scope"),
            ({"teams": ["codr"]}, "Did you mean 'coder'"),
            ({"teams": ["coder"], "scopes": ["read"]}, "covers every team"),
            ({"post_to": "#builds"}, "slack:C024BE91L"),
            ({"expires_at": datetime(2020, 1, 1, tzinfo=UTC)}, "must lie ahead"),
        ]:
            with pytest.raises((InvalidInput, NotFound), match=words):
                await internals(crew).keys.create(by=ADA, **{"name": "ci"} | options)
        assert await internals(crew).keys.all() == []


async def test_every_route_asks_for_the_scopes_that_its_description_names(launch):
    server = await launch()
    paths = (await server.http.get("/openapi.json")).json()["paths"]
    routes = [(m, path, it) for path in paths for m, it in paths[path].items() if "x-scopes" in it]
    named = {it["operationId"] for *_, it in routes}
    assert named - SCOPES_BY_ROUTE.keys() == {"delete_conversation"}
    for scope in KEY_SCOPES:
        headers = bearer((await server.key("ci", scope)).token)
        for method, path, operation in routes:
            answer = await server.http.request(method, path, headers=headers)
            assert (answer.status_code == 403) == (scope not in operation["x-scopes"]), path


async def test_a_key_that_asks_cannot_approve_but_one_of_its_name_with_that_scope_can(launch):
    server = await launch(python("print(6 * 7)"), "It is 42.")
    asker, approver = await server.key("ci"), await server.key("ci", "approve")
    stranger = await server.key("other", "approve", "read")
    _, path = await ask(asker)

    assert failure(await asker.approve(path)) == REFUSED
    await asker.post(f"{path}/messages", json={"text": "approve"})
    assert failure(await stranger.approve(path)) == REFUSED
    assert (await settled(asker, path))["status"] == "waiting"

    assert (await approver.approve(path)).status_code == 200
    assert (await settled(asker, path))["output"] == "42\n"


async def test_a_key_with_both_scopes_approves_its_own_unless_the_team_forbids_it(launch):
    strict = {"approvers": {"not_requester": True}}
    server = await launch(python("print(1)"), python("print(2)"), "Done.", teams={"strict": strict})
    key = await server.key("app", "ask", "approve")
    for team, status in (("strict", 403), ("coder", 200)):
        _, path = await ask(key, team=team)
        assert (await key.approve(path)).status_code == status


async def test_a_sign_off_is_an_approval_too(launch):
    server = await launch("A draft.", teams={"drafts": SIGN_OFF})
    asker = await server.key()
    status, path = await ask(asker, team="drafts")
    route, accept = f"{path}/inputs/{status['awaiting']['request_id']}", {"choice": "accept"}

    assert failure(await asker.post(route, json=accept)) == REFUSED
    await (await server.key("ci", "approve")).post(route, json=accept)
    assert (await settled(asker, path))["status"] == "completed"


async def test_a_team_can_name_a_key_as_its_approver(launch):
    team = {"approvers": {"people": ["key:gate"]}}
    server = await launch(python("print(1)"), "Done.", teams={"gated": team})
    asker = await server.key("ci", "ask", "approve")
    _, path = await ask(asker, team="gated")

    assert failure(await asker.approve(path)) == REFUSED
    assert (await (await server.key("gate", "approve", "read")).approve(path)).status_code == 200


async def test_others_conversations_are_hidden_or_only_readable(launch):
    server = await launch("Hello.")
    status, path = await ask(await server.key("ci"))
    other, reader = await server.key("other"), await server.key("audit", "ask", "read")

    for route in (path, f"{path}/events", f"{path}/files"):
        assert failure(await other.get(route)) == (404, "not_found")
        assert (await reader.get(route)).status_code == 200
    assert (await other.get("/conversations")).json()["conversations"] == []
    assert failure(await other.get("/conversations?owner=key:ci")) == REFUSED
    assert (await reader.get("/conversations")).json()["conversations"][0]["id"] == status["id"]
    for caller in (reader, await server.key("gate", "ask", "read", "approve")):
        assert failure(await caller.post(f"{path}/messages", json={"text": "Hi"})) == REFUSED
    assert failure(await reader.post(f"{path}/stop")) == REFUSED


async def test_a_key_for_one_team_reaches_no_other(launch):
    closed = {"allowed": {"people": ["slack:U1"]}}
    server = await launch("Hello.", "Hello.", teams={"closed": closed})
    free, bound = await server.key("ci"), await server.key("ci", teams=["Talker"])
    _, path = await ask(free, team="coder")

    assert [team["name"] for team in (await bound.get("/teams")).json()["teams"]] == ["talker"]
    assert (await ask(bound))[0]["team"] == "talker"
    assert (
        failure(await bound.post("/conversations", json={"text": "Hi", "team": "coder"})) == REFUSED
    )
    assert failure(await bound.post(f"{path}/messages", json={"text": "Hi"})) == REFUSED
    assert len((await bound.get("/conversations")).json()["conversations"]) == 1
    assert failure(await free.get("/teams/closed")) == (404, "not_found")
    assert (await free.get("/teams/CODER")).json()["runs_code"] is True


async def test_a_key_has_a_budget_and_hears_nothing_of_the_servers_folders(launch, tmp_path):
    server = await launch("Hello.", limits={"person": {"tokens_per_day": 1}})
    key = await server.key()
    (tmp_path / "broken.yaml").write_text("participants: [")
    broken = {"text": "Hi", "team": "broken"}
    assert str(tmp_path) in (await server.admin.post("/conversations", json=broken)).text
    answer = await key.post("/conversations", json=broken)
    assert answer.status_code == 503 and str(tmp_path) not in answer.text

    await ask(key)
    assert failure(await key.post("/conversations", json={"text": "More"})) == (429, "over_limit")
