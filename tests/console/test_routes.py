"""Who gets into the console, and what its exports hold."""

import asyncio
import re
from datetime import UTC, datetime, timedelta

import pytest
from markdown_it import MarkdownIt

from tests.console.driver import signed_in
from tests.support.threads import ADA
from tests.web.harness import ADMIN_TOKEN, bearer, python
from threadcrew.access import admin_token
from threadcrew.crew.crew import internals
from threadcrew.testing import Completion, Usage, tool_call
from threadcrew_web import streaming
from threadcrew_web.console.routes import console_routes

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_every_route_needs_a_session_and_every_change_its_csrf_token(launch):
    site = await launch()
    operator, other = await signed_in(site), await signed_in(site)
    operator.http.headers["X-CSRF-Token"] = other.http.headers["X-CSRF-Token"]
    calls = {
        (method, re.sub(r"\{\w+\}", "1", route.path))
        for router in console_routes(site.crew, asyncio.Event())
        for route in router.routes
        for method in route.methods
        if route.path.startswith("/console/api/")
    } - {("POST", "/console/api/session"), ("GET", "/console/api/ways-in")}
    assert len(calls) > 30
    for method, path in calls:
        answer = await site.http.request(method, path, headers=bearer(ADMIN_TOKEN))
        assert answer.status_code == 401, path
        if method != "GET":
            assert (await operator.http.request(method, site.url + path)).status_code == 403, path


async def test_signing_in_gives_a_guarded_cookie_that_signing_out_ends(launch):
    site = await launch()

    def sign_in(token=ADMIN_TOKEN, **headers):
        return site.http.post("/console/api/session", json={"token": token}, headers=headers)

    for wrong in ("", "x", ADMIN_TOKEN[:-1], "é"):
        assert (await sign_in(wrong)).status_code == 401
    assert (await sign_in("x" * 100_000)).status_code == 413
    assert (await sign_in(**{"Sec-Fetch-Site": "same-site"})).status_code == 403
    cookie = (await sign_in(Origin="https://crew.example")).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=strict", "Secure"} <= set(cookie.split("; "))

    operator = await signed_in(site)
    [(name, secret)] = operator.http.cookies.items()
    assert secret not in str(await internals(site.crew).records.of_kind("console-session"))
    copied = {"Cookie": f"{name}={secret}"}
    assert (await site.http.get("/console/api/search", headers=copied)).status_code == 200
    assert (await site.http.get("/v1/conversations/x/events", headers=copied)).status_code == 401
    await operator.http.delete("/session")
    assert (await site.http.get("/console/api/search", headers=copied)).status_code == 401


@pytest.mark.parametrize(("token", "from_there"), [("short", 429), ("long" * 8, 200)])
async def test_guessing_is_throttled_and_locks_nobody_out(launch, monkeypatch, token, from_there):
    until = datetime.now(UTC) + timedelta(minutes=1)
    monkeypatch.setattr(admin_token, "end_of", lambda *_: until)
    site = await launch(settings={"admin_token": token, "trusted_proxies": ["127.0.0.1"]})
    _, key = await internals(site.crew).keys.create("ci", by=ADA)
    there, elsewhere = ({"X-Forwarded-For": f"192.0.2.{n}"} for n in (1, 2))
    operator = await signed_in(site, token=token)

    async def sign_in(token, headers=there):
        answer = await site.http.post(
            "/console/api/session", json={"token": token}, headers=headers
        )
        return answer.status_code

    async def call(token):
        return (await site.http.get("/v1/teams", headers=there | bearer(token))).status_code

    assert {await call("a stale token") for _ in range(12)} == {401}
    guesses = await asyncio.gather(*(sign_in(f"guess {n}") for n in range(12)))
    assert sorted(guesses) == [401] * 9 + [429] * 3 and await call("another") == 429
    assert await sign_in(token) == await call(token) == from_there
    assert await sign_in(token, elsewhere) == await call(key) == 200
    assert (await operator.get("/search", headers=there)).status_code == 200
    until += timedelta(minutes=1)
    assert (await sign_in("guess"), await sign_in(token)) == (401, 200)


async def test_an_open_stream_does_not_outlast_its_session(launch, monkeypatch):
    monkeypatch.setattr(streaming, "RECHECK_SECONDS", 0)
    site = await launch("Hello.", "Hello again.")
    operator = await signed_in(site)
    conversation = await operator.start()
    async with operator.stream(conversation) as stream:
        await stream.next("run_finished")
        await operator.http.delete("/session")
        await site.admin.post(f"{conversation}/messages", json={"text": "A secret"})
        with pytest.raises(AssertionError, match="stream ended"):
            await stream.next()


async def test_a_generated_token_opens_the_console_and_the_api_until_it_is_replaced(launch):
    site = await launch(settings={"admin_token": None})
    closed = await site.http.post("/console/api/session", json={"token": ""})
    assert "threadcrew admin-token" in closed.json()["error"]["message"]
    admin = internals(site.crew).admin_token
    [token] = filter(None, await asyncio.gather(*(admin.generate(replace=False) for _ in "ab")))
    assert token not in str(await internals(site.crew).records.of_kind("secret"))
    operator = await signed_in(site, token=token)

    async def statuses():
        api = await site.http.get("/metrics", headers=bearer(token))
        return api.status_code, (await operator.get("/search")).status_code

    assert await statuses() == (200, 200)
    await admin.generate(replace=True)
    assert await statuses() == (401, 401)


async def test_usage_and_traces_show_cached_tokens_and_what_has_no_price(launch):
    usages = Usage(prompt_tokens=90, cached_tokens=80, usd=0.5), Usage(prompt_tokens=10)
    replies = (Completion(text="Hi.", usage=usage) for usage in usages)
    site = await launch(
        *replies, team={"participants": [{"name": "A"}, {"name": "B"}], "pattern": "sequential"}
    )
    operator = await signed_in(site)
    await operator.until(conversation := await operator.start(), "run_finished")

    [tally] = (await operator.get("/usage")).json()["tallies"]
    assert (tally["cached_tokens"], tally["usd"], tally["unpriced_runs"]) == (80, 0.5, 1)
    [listed] = (await operator.get("/search")).json()["conversations"]
    assert (listed["usd"], listed["unpriced_tokens"]) == (0.5, 10)
    trace = await operator.get(f"{conversation.replace('conversations', 'traces')}/1/markdown")
    assert "100 tokens (80 cached), at least $0.5000" in trace.text
    assert "10 tokens, cost unknown" in trace.text


async def test_exports_hold_each_exact_prompt_and_keep_what_was_written_as_text(launch):
    def look_up(word: str) -> str:
        """Looks a word up."""
        return "````\n<script>alert(1)</script>"

    replies = ("Hello.", tool_call("look_up", word="x"), python("print(1)"), "It printed 1.")
    team = {"participants": [{"type": "CodeGenAgent", "tools": ["look_up"]}], "approval": "never"}
    site = await launch(*replies, team=team, tools=[look_up])
    operator = await signed_in(site)
    conversation = await operator.start("<b>Hi</b> ![x](http://127.0.0.1/x)")
    end = await operator.until(conversation, "run_finished")
    await operator.post(f"{conversation}/messages", json={"text": "Go on"})
    await operator.approve(conversation)
    end = await operator.until(conversation, "run_finished", after=end["seq"])

    path = conversation.replace("conversations", "traces")
    exported = (await operator.get(f"{path}/2/json")).json()
    assert [step["prompt"] for step in exported["steps"] if "prompt" in step] == [
        [message.model_dump(mode="json") for message in request.messages]
        for request in site.model.requests[1:]
    ]
    assert exported["tokens"] == end["receipt"]["tokens"]
    assert {"look_up answers", "The code exits 0"} <= {step["title"] for step in exported["steps"]}
    html = MarkdownIt().render((await operator.get(f"{path}/latest/markdown")).text)
    assert "&lt;script&gt;" in html
    assert not re.search("<(script|b|img)[ >]", html)
    assert (await operator.get(f"{path}/3")).status_code == 404


async def test_the_search_and_the_decisions_take_their_conditions_from_the_query(launch):
    operator = await signed_in(await launch("Hello."))
    id = (await operator.post("/conversations", json={"text": "count the otters"})).json()["id"]
    for text, found in {"otters": [id], "badgers": []}.items():
        page = (await operator.get("/search", params={"text": text})).json()
        assert [each["id"] for each in page["conversations"]] == found
    assert (await operator.get("/audit?person=ada")).json() == {"rows": [], "next": None}
    for wrong in ("/search?limit=0", "/search?status=odd", "/audit?cursor=odd"):
        assert (await operator.get(wrong)).status_code == 422
