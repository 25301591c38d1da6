"""Health, metrics, deletion, and a store that goes away."""

import asyncio

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.redis_server import RedisServer
from tests.web.harness import ADMIN_TOKEN, PATIENCE_SECONDS, PAUSE, bearer, python
from threadcrew.inbound.reception import Reception

pytestmark = pytest.mark.asyncio(loop_scope="module")

REDIS_PASSWORD = "a-redis-password"


async def requests_counted(site):
    text = (await site.http.get("/metrics", headers=bearer(ADMIN_TOKEN))).text
    return {
        (sample.labels["method"], sample.labels["route"], sample.labels["status"]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if sample.name == "threadcrew_http_requests_total"
    }


async def test_requests_are_counted_by_template_whatever_callers_send(launch, monkeypatch):
    site = await launch()
    before = await requests_counted(site)
    visitor = await site.visitor()
    for word in ("one", "two"):
        await site.admin.get(f"/conversations/{word}/events")
        await visitor.get(f"/conversations/{word}/events")
        await visitor.get(f"/{word}")
        await site.http.get(f"/{word}")
    await site.http.request("PURGE", "/widget.js")
    monkeypatch.setattr(Reception, "begin", None)
    await site.admin.post("/conversations", json={"text": "Hi"})

    after = await requests_counted(site)
    assert {it: n - before.get(it, 0) for it, n in after.items() if n != before.get(it)} == {
        ("GET", "/metrics", "200"): 1,
        ("POST", "/widget/demo/session", "200"): 1,
        ("GET", "/v1/conversations/{id}/events", "404"): 2,
        ("GET", "/widget/demo/conversations/{id}/events", "404"): 2,
        ("GET", "other", "404"): 4,
        ("OTHER", "/widget.js", "405"): 1,
        ("POST", "/v1/conversations", "500"): 1,
    }


async def test_a_deleted_conversation_is_gone_with_its_files(launch):
    code = python("open('made.txt', 'w').write('x')")
    admin = (await launch(code, "Done.", team={"approval": "never"})).admin
    conversation = await admin.start()
    ran = await admin.until(conversation, "execution_finished")
    file = f"{conversation}/files/{ran['files'][0]['sha256']}"
    assert (await admin.get(file)).content == b"x"

    assert (await admin.http.delete(conversation)).json() == {"ok": True}
    assert (await admin.get(file)).status_code == 404
    assert (await admin.get(f"{conversation}/events")).status_code == 404
    assert (await admin.http.delete(conversation)).status_code == 404


async def test_deleting_a_conversation_ends_its_streams(launch):
    admin = (await launch(f"Let me think{PAUSE}")).admin
    conversation = await admin.start()
    async with admin.stream(conversation) as stream, asyncio.timeout(PATIENCE_SECONDS):
        await stream.next("delta")
        await admin.http.delete(conversation)
        assert not any([line async for line in stream.lines])


async def test_a_visitor_cannot_delete_even_their_own(launch):
    visitor = await (await launch("Hello.")).visitor()
    conversation = await visitor.start()
    assert (await visitor.http.delete(conversation)).status_code == 403
    assert await visitor.events(conversation)


async def test_while_redis_is_away_requests_are_refused_and_afterwards_all_resumes(
    launch, tmp_path
):
    with RedisServer(tmp_path / "redis", password=REDIS_PASSWORD) as redis:
        site = await launch("Hello.", "Again.", settings={"redis_url": redis.url})
        visitor = await site.visitor()
        conversation = await visitor.start()
        messages = f"{conversation}/messages"
        assert (await site.http.get("/readyz")).json() == {"status": "ready"}

        async with visitor.stream(conversation) as stream:
            last = (await stream.next("run_finished"))["seq"]
            redis.kill()
            alive, ready, operators, visitors = await asyncio.gather(
                site.http.get("/healthz"),
                site.http.get("/readyz"),
                site.admin.post(messages, json={"text": "Lost"}),
                visitor.post(messages, json={"text": "Lost"}),
            )
            assert [it.status_code for it in (alive, ready, operators, visitors)] == [
                200,
                *[503] * 3,
            ]
            assert "Redis" in ready.text and "Redis" in operators.text
            assert REDIS_PASSWORD not in ready.text + operators.text
            assert "Redis" not in visitors.text and visitors.headers["Retry-After"] == "2"

            redis.start()
            assert (await site.http.get("/readyz")).status_code == 200
            assert (await visitor.post(messages, json={"text": "Kept"})).status_code == 200
            resumed = await stream.next("message")
            assert (resumed["text"], resumed["seq"]) == ("Kept", last + 2)
        await site.stop()
