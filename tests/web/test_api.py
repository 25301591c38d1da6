"""The /v1 routes, over real HTTP."""

import asyncio

import pytest

from tests.web.harness import ADMIN_TOKEN, PATIENCE_SECONDS, PAUSE, bearer, python
from threadcrew_web import streaming
from threadcrew_web.access import MAX_BODY_BYTES_WITH_FILES

pytestmark = pytest.mark.asyncio(loop_scope="module")

JSON = {"Content-Type": "application/json"}


def failure(response):
    return response.status_code, response.json()["error"]["code"]


async def test_every_route_wants_the_token_before_it_reads_the_body(launch):
    site = await launch()
    paths = (await site.http.get("/openapi.json")).json()["paths"]
    guarded = paths.keys() - {"/healthz", "/readyz", "/webhooks/{name}"}
    routes = [(method, path) for path in guarded for method in paths[path]]
    assert len(routes) == 25
    wrong = [
        {},
        bearer("wrong"),
        {"Authorization": ADMIN_TOKEN},
        {b"Authorization": b"Bearer \xe9"},
    ]
    for method, path in routes:
        for headers in wrong:
            answer = await site.http.request(method, path, content="{", headers=JSON | headers)
            assert failure(answer) == (401, "unauthenticated")
            assert answer.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize("token", [None, " "])
async def test_without_an_admin_token_the_api_says_how_to_open_it(launch, token):
    site = await launch(settings={"admin_token": token})
    for headers in ({}, {"Authorization": "Bearer"}, bearer("None")):
        answer = await site.http.post("/v1/conversations", json={"text": "Hi"}, headers=headers)
        assert answer.status_code == 401
        assert "Set THREADCREW_ADMIN_TOKEN" in answer.json()["error"]["message"]


async def test_approved_code_runs_once_however_many_clicks_race(launch):
    admin = (await launch(python("print(6 * 7)"), "It is 42.")).admin
    conversation = await admin.start(team="coder")
    clicks = await asyncio.gather(*(admin.approve(conversation) for _ in range(20)))

    assert sorted(click.status_code for click in clicks) == [200] + [409] * 19
    refused = next(click for click in clicks if click.status_code == 409)
    assert refused.json()["error"]["decision"] == "approve"
    assert (await admin.until(conversation, "run_finished"))["outcome"] == "completed"
    events = await admin.events(conversation)
    assert [e["stdout"] for e in events if e["type"] == "execution_finished"] == ["42\n"]


async def test_an_edit_is_what_runs(launch):
    admin = (await launch(python("print('proposed')"), "Done.")).admin
    conversation = await admin.start()
    await admin.approve(conversation, code="print('edited')")

    assert (await admin.until(conversation, "execution_finished"))["stdout"] == "edited\n"
    decisions = [e["decision"] for e in await admin.events(conversation) if "decision" in e]
    assert decisions == ["superseded", "approve"]


async def test_stop_withdraws_the_card(launch):
    admin = (await launch(python("print(1)"))).admin
    conversation = await admin.start()
    await admin.until(conversation, "approval_requested")

    assert (await admin.post(f"{conversation}/stop")).json() == {"stopped": True}
    assert (await admin.post(f"{conversation}/stop")).json() == {"stopped": False}
    assert failure(await admin.approve(conversation)) == (409, "already_settled")


async def test_a_request_takes_one_of_its_choices(launch):
    team = {"participants": ["ConversationAgent"], "human_input_mode": "TERMINATE"}
    admin = (await launch("A draft.", team=team)).admin
    conversation = await admin.start()
    request = await admin.until(conversation, "input_requested")
    route = f"{conversation}/inputs/{request['request_id']}"

    assert failure(await admin.post(route, json={"choice": "maybe"})) == (422, "invalid_input")
    assert failure(await admin.post(route, json={"choice": "changes"})) == (422, "invalid_input")
    assert (await admin.post(route, json={"choice": "accept"})).status_code == 200
    assert (await admin.until(conversation, "run_finished"))["outcome"] == "completed"


async def test_a_retry_with_the_same_key_posts_nothing_twice(launch):
    admin = (await launch(f"Thinking{PAUSE}")).admin
    conversation = await admin.start("First", key="a")
    assert await admin.start("First", key="a") == conversation
    for _ in range(2):
        await admin.post(f"{conversation}/messages", json={"text": "Second", "key": "b"})

    said = [e["text"] for e in await admin.events(conversation) if e["type"] == "message"]
    assert said == ["First", "Second"]


async def test_events_come_in_pages(launch):
    admin = (await launch("Hello.")).admin
    conversation = await admin.start()
    last = (await admin.until(conversation, "run_finished"))["seq"]

    first = (await admin.get(f"{conversation}/events?limit=2")).json()
    rest = (await admin.get(f"{conversation}/events?after=2")).json()
    assert (first["more"], rest["more"]) == (True, False)
    assert [e["seq"] for e in first["events"] + rest["events"]] == list(range(1, last + 1))


async def test_a_stream_resumes_from_its_last_id_with_the_whole_draft(launch):
    site = await launch(f"One 🙂{PAUSE} two{PAUSE}.")
    conversation = await site.admin.start()
    async with site.admin.stream(conversation) as stream:
        assert stream.headers["X-Accel-Buffering"] == "no"
        turn = (await stream.next("delta"))["turn"]
        assert stream.last_id == str(turn)

    async with site.admin.stream(conversation, headers={"Last-Event-ID": str(turn)}) as stream:
        draft = await stream.next()
        site.model.go_on()
        addition = await stream.next()
        site.model.go_on()
        assert (draft["offset"], draft["text"]) == (0, "One 🙂")
        assert (addition["offset"], addition["text"]) == (5, " two")
        assert (await stream.next("turn_finished"))["seq"] == turn + 1


async def test_a_quiet_stream_has_heartbeats_and_still_delivers(launch, monkeypatch):
    monkeypatch.setattr(streaming, "HEARTBEAT_SECONDS", 0.01)
    admin = (await launch("Hello.", "Hello again.")).admin
    conversation = await admin.start()
    last = (await admin.until(conversation, "run_finished"))["seq"]
    async with admin.stream(conversation, after=last) as stream:
        assert [await anext(stream.lines) for _ in range(6)] == [": heartbeat", ""] * 3
        await admin.post(f"{conversation}/messages", json={"text": "More"})
        assert (await stream.next())["seq"] == last + 1


async def test_a_reader_who_leaves_is_no_longer_followed(launch, monkeypatch):
    site = await launch("Hello.")
    follow, released = site.crew.follow, asyncio.Event()

    async def follow_until_released(*arguments):
        try:
            async for item in follow(*arguments):
                yield item
        finally:
            released.set()

    monkeypatch.setattr(site.crew, "follow", follow_until_released)
    await site.admin.until(await site.admin.start(), "run_finished")
    assert await asyncio.wait_for(released.wait(), PATIENCE_SECONDS)


async def test_no_file_can_run_as_a_page(launch):
    code = (
        "open('page.html', 'w').write('<script>alert(1)</script>')\n"
        "open('fake.png', 'w').write('<svg onload=alert(1)>')\n"
        "open('real.gif', 'wb').write(b'GIF89a')"
    )
    admin = (await launch(python(code), "Done.")).admin
    conversation = await admin.start()
    await admin.approve(conversation)

    types = {}
    for file in (await admin.until(conversation, "execution_finished"))["files"]:
        answer = await admin.get(f"{conversation}/files/{file['sha256']}")
        assert len(answer.content) == file["size"]
        assert answer.headers["Content-Disposition"] == "attachment"
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
        assert "sandbox" in answer.headers["Content-Security-Policy"]
        types[file["path"]] = answer.headers["Content-Type"]
    opaque = "application/octet-stream"
    assert types == {"page.html": opaque, "fake.png": opaque, "real.gif": "image/gif"}


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        pytest.param("{", 422, "JSON object", id="broken"),
        pytest.param("[]", 422, "JSON object", id="a list"),
        pytest.param("{}", 422, "text is missing. Add it.", id="no text"),
        pytest.param('{"text": "Hi", "taem": "x"}', 422, "taem", id="a typo"),
        pytest.param('{"text": " "}', 422, "empty", id="blank"),
        pytest.param('{"text": "\\ud83d"}', 422, "nicode", id="half an emoji"),
        pytest.param('{"text": "Hi", "key": "\\ud83d"}', 422, "key", id="half an emoji as key"),
        pytest.param('{"text": "Hi", "team": "nobody"}', 404, "nobody", id="unknown team"),
        pytest.param(f'{{"text": "{"x" * 200_001}"}}', 413, "200,000", id="long text"),
    ],
)
async def test_a_bad_body_is_refused_in_words(launch, body, status, words):
    answer = await (await launch()).admin.post("/conversations", content=body, headers=JSON)
    assert answer.status_code == status
    assert words in answer.json()["error"]["message"]


async def test_a_body_of_unstated_length_is_cut_off_at_the_limit(launch):
    async def chunks():
        yield b" " * MAX_BODY_BYTES_WITH_FILES
        yield b" "

    answer = await (await launch()).admin.post("/conversations", content=chunks(), headers=JSON)
    assert failure(answer) == (413, "too_large")


async def test_every_failure_has_the_same_shape(launch, monkeypatch):
    site = await launch("Hello.")
    admin, conversation = site.admin, await site.admin.start()
    deny = {"decision": "deny"}

    assert failure(await admin.get("/conversations/none/events")) == (404, "not_found")
    assert failure(await admin.get(f"{conversation}/files/none")) == (404, "not_found")
    assert failure(await admin.post(f"{conversation}/approvals/x", json=deny)) == (404, "not_found")
    assert failure(await admin.get(f"{conversation}/events?after={2**70}")) == (
        422,
        "invalid_input",
    )
    assert failure(await admin.get(f"{conversation}/stop")) == (405, "method_not_allowed")
    assert failure(await site.http.get("/redoc")) == (404, "not_found")

    async def break_down(*_):
        raise RuntimeError("an internal detail")

    monkeypatch.setattr(site.crew, "events", break_down)
    answer = await admin.get(f"{conversation}/events")
    assert failure(answer) == (500, "internal")
    assert "an internal detail" not in answer.text
