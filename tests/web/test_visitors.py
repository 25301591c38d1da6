"""The widget's routes: who gets in, and what they can see."""

import json
import time

import httpx
import pytest
from itsdangerous import TimestampSigner

from tests.web.harness import ADMIN_TOKEN, bearer, python
from threadcrew.testing import Completion
from threadcrew_web.app import create_app
from threadcrew_web.sites import visitors

pytestmark = pytest.mark.asyncio(loop_scope="module")

SESSION = "/widget/demo/session"
LISTED = {"demo_hosts": ("crew.example",)}


async def test_a_visitor_cannot_touch_anothers_conversation(launch):
    site = await launch(python("print(1)"))
    owner, stranger = await site.visitor(), await site.visitor()
    conversation = await owner.start()
    card = await owner.until(conversation, "approval_requested")

    attempts = [
        await stranger.get(f"{conversation}/events"),
        await stranger.get(f"{conversation}/events", headers={"Accept": "text/event-stream"}),
        await stranger.get(f"{conversation}/files/{'0' * 64}"),
        await stranger.post(f"{conversation}/messages", json={"text": "Hi"}),
        await stranger.post(f"{conversation}/inputs/any", json={"choice": "accept"}),
        await stranger.post(f"{conversation}/stop"),
        await stranger.post(
            f"{conversation}/approvals/{card['approval_id']}", json={"decision": "approve"}
        ),
    ]
    missing = await stranger.get("/conversations/none/events")
    assert {(each.status_code, each.text) for each in attempts} == {(404, missing.text)}
    assert (await site.admin.events(conversation))[-1]["seq"] == card["seq"]


async def test_a_key_does_not_lead_into_anothers_conversation(launch):
    site = await launch("Hello.", "Hello.")
    first, second = await site.visitor(), await site.visitor()
    assert await first.start(key="same") != await second.start(key="same")


async def test_a_visitor_gets_only_the_default_team(launch):
    site = await launch(team={"participants": ["ConversationAgent"]})
    body = {"text": "Hi", "team": "coder"}
    assert (await (await site.visitor()).post("/conversations", json=body)).status_code == 403


async def test_prompts_reasoning_and_a_checks_files_stay_hidden(launch):
    team = {
        "participants": [{"name": "Coder", "type": "CodeGenAgent", "system_message": "SECRET-1"}],
        "checks": [{"command": "cat rule.txt; false", "files": {"rule.txt": "SECRET-2"}}],
        "approval": "never",
        "max_iterations": 1,
    }
    site = await launch(Completion(text=python("print(1)"), reasoning="SECRET-3"), team=team)
    visitor = await site.visitor()
    conversation = await visitor.start()
    async with visitor.stream(conversation) as stream:
        streamed = [await stream.next()]
        while streamed[-1]["type"] != "run_finished":
            streamed.append(await stream.next())

    whole, shown = await site.admin.events(conversation), await visitor.events(conversation)
    assert all(f"SECRET-{number}" in json.dumps(whole) for number in (1, 2, 3))
    assert "SECRET" not in json.dumps([shown, streamed])
    assert [event["seq"] for event in shown] == [event["seq"] for event in whole]
    assert [e["actor"] for e in shown if e["type"] == "approval_settled"] == ["policy"]


async def test_advice_to_the_agents_and_the_teams_definition_stay_hidden(launch):
    site = await launch("", "Hello.")
    visitor = await site.visitor()
    conversation = await visitor.start()
    for kind, hidden in (("run_started", "team"), ("notice", "advice")):
        assert (await site.admin.until(conversation, kind))[hidden]
        assert hidden not in await visitor.until(conversation, kind)
        assert all(hidden not in event for event in await visitor.events(conversation))


async def test_a_token_opens_only_its_own_door(launch):
    site, other = await launch(), await launch()
    token = (await site.http.post(SESSION)).json()["token"]
    altered = ("1" if token[0] == "0" else "0") + token[1:]

    async def status(server, prefix, token):
        route = f"{prefix}/conversations/none/events"
        return (await server.http.get(route, headers=bearer(token))).status_code

    assert await status(site, "/widget/demo", token) == 404
    assert await status(site, "/widget/demo", altered) == 401
    assert await status(site, "/widget/demo", ADMIN_TOKEN) == 401
    assert await status(site, "/v1", token) == 401
    assert await status(other, "/widget/demo", token) == 401


async def test_a_token_is_renewed_until_it_expires(launch, monkeypatch):
    visitor = await (await launch("Hello.")).visitor()
    events = f"{await visitor.start()}/events"
    renewed = await visitor.post("/session")
    assert "set-cookie" not in renewed.headers
    assert (await visitor.get(events, headers=bearer(renewed.json()["token"]))).status_code == 200

    too_late = int(time.time() + visitors.TOKEN_LIFETIME.total_seconds()) + 60
    monkeypatch.setattr(TimestampSigner, "get_timestamp", lambda _: too_late)
    assert (await visitor.get(events)).status_code == 401
    newcomer = (await visitor.post("/session")).json()["token"]
    assert (await visitor.get(events, headers=bearer(newcomer))).status_code == 404


LOCAL_REQUESTS = [
    ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, True),
    ({"Host": "[::1]:8000"}, True),
    ({"Host": "rebound.example"}, False),
    ({"Host": "127.0.0.1.rebound.example"}, False),
    ({"Origin": "https://other.example"}, False),
    ({"Origin": "http://localhost.other.example"}, False),
    ({"Origin": "null"}, False),
    ({"X-Forwarded-For": "203.0.113.7"}, False),
    ({"Host": "crew.example"}, False),
]
SHARED_REQUESTS = [
    ({"Host": "Crew.example", "Origin": "https://crew.example", "Via": "1.1 a"}, True),
    ({"Host": "crew-example"}, False),
    ({"Host": "crew.example", "Origin": "https://other.example"}, False),
]


@pytest.mark.parametrize("shared", [False, True])
async def test_the_demo_checks_where_a_request_comes_from(launch, shared):
    site = await launch(settings=LISTED, demo=shared)
    visitor = await site.visitor()
    for headers, admitted in SHARED_REQUESTS if shared else LOCAL_REQUESTS:
        answers = [
            await site.http.get("/", headers=headers),
            await site.http.post(SESSION, headers=headers),
            await visitor.get("/conversations/none/events", headers=headers),
        ]
        statuses = [each.status_code for each in answers]
        assert statuses == ([200, 200, 404] if admitted else [403] * 3), headers
        allowed_origin = headers.get("Origin") if admitted else None
        assert answers[1].headers.get("Access-Control-Allow-Origin") == allowed_origin


async def test_with_the_demo_off_there_is_no_way_in_for_visitors(launch):
    site = await launch()
    token = (await site.http.post(SESSION)).json()["token"]
    transport = httpx.ASGITransport(create_app(site.crew))
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as http:
        page, session = await http.get("/"), await http.post(SESSION)
        start = await http.post(
            "/widget/demo/conversations", json={"text": "Hi"}, headers=bearer(token)
        )
        assert [each.status_code for each in (page, session, start)] == [404] * 3
        assert "--demo" in page.json()["error"]["message"]
        assert (await http.get("/widget.js")).status_code == 200
