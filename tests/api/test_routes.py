"""Waiting, retries, lists, files, recipes and schedules."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

from tests.api.asking import WAIT, ask, encoded, failure, settled, until
from tests.support.threads import ADA
from tests.web.harness import PAUSE, python
from threadcrew.crew.crew import internals

SUM = python("t = sum(map(int, open('n.txt')))\nprint(t)\nopen('total.txt', 'w').write(str(t))")
UNASKED = {"quick": {"approval": "never"}}


async def test_one_request_takes_a_file_in_and_gives_the_result(launch):
    key = await (await launch(SUM, "It is 3.", teams=UNASKED)).key()
    status, path = await ask(key, team="quick", files=encoded(n_txt="1\n2\n"))

    assert (status["status"], status["output"]) == ("completed", "3\n")
    assert status["result"]["answer"] == "It is 3."
    files = {it["path"]: it["sha256"] for it in (await key.get(f"{path}/files")).json()["files"]}
    assert files.keys() == {"main.py", "n.txt", "total.txt"}
    assert (await key.get(f"{path}/files/{files['total.txt']}")).text == "3"


async def test_a_wait_ends_when_its_time_is_up_and_the_run_goes_on(launch):
    server = await launch(f"One{PAUSE} two.", "Three.")
    first = await server.admin.post("/conversations?wait=0.05", json={"text": "Count"})
    assert (first.json()["status"], first.json()["result"]) == ("working", None)

    path = f"/conversations/{first.json()['id']}"
    server.model.go_on()
    assert (await settled(server.admin, path))["result"]["answer"] == "One two."
    second = await server.admin.post(f"{path}/messages", params=WAIT, json={"text": "Go on"})
    assert second.json()["result"]["answer"] == "Three."


async def test_a_caller_can_wait_past_a_card_that_someone_else_decides(launch):
    server = await launch(python("print(1)"))
    key = await server.key()
    status, path = await ask(key)
    waiting = asyncio.create_task(key.get(path, params=WAIT | {"after": status["seq"]}))
    await server.admin.events(path)
    assert not waiting.done()

    await server.admin.approve(path, decision="deny")
    assert (await waiting).json()["status"] == "stopped"


async def test_a_server_that_stops_answers_those_who_wait(launch):
    server = await launch(f"One{PAUSE}")
    waiting = asyncio.create_task(ask(server.admin))
    await until(lambda: server.model.requests)
    server.serving.cancel()
    assert (await waiting)[0]["status"] == "working"


async def test_an_idempotency_key_does_one_thing_once(launch):
    server = await launch("Hello.", "Hello.")
    key, other = await server.key("ci"), await server.key("other")

    def post(caller, **body):
        headers = {"Idempotency-Key": "a"}
        return caller.post("/conversations", params=WAIT, json=body, headers=headers)

    assert failure(await post(key, text="Hi", team="nobody")) == (404, "not_found")
    answers = await asyncio.gather(*(post(key, text="Hi") for _ in range(8)))
    (id,) = {answer.json()["id"] for answer in answers}
    assert (await ask(key, "Hi", key="a"))[0]["id"] == id
    assert len(server.model.requests) == 1
    assert failure(await post(key, text="Something else")) == (409, "key_reused")
    assert failure(await post(key, text="Hi", key="b")) == (422, "invalid_input")
    assert (await post(other, text="Hi")).json()["id"] != id


async def test_the_list_comes_in_pages_that_a_new_conversation_does_not_shift(launch):
    key = await (await launch(*["Hello."] * 5, python("print(1)"))).key()
    for number in range(5):
        await ask(key, f"Task {number}")

    async def page(**query):
        answer = (await key.get("/conversations", params=query)).json()
        return [each["title"] for each in answer["conversations"]], answer["next"]

    first, cursor = await page(limit=3)
    await ask(key, "Late")
    assert first == ["Task 4", "Task 3", "Task 2"]
    assert await page(limit=3, cursor=cursor) == (["Task 1", "Task 0"], None)
    assert await page(status="waiting") == (["Late"], None)
    assert await page(until="2020-01-01T00:00:00Z") == ([], None)
    assert failure(await key.get("/conversations?cursor=x")) == (422, "invalid_input")


async def test_a_recipe_is_saved_by_an_approver_and_run_by_anyone_with_no_model(launch):
    server = await launch(SUM, "It is 3.", teams=UNASKED)
    asker, approver = await server.key("ci"), await server.key("ci", "approve")
    status, _ = await ask(asker, team="quick", files=encoded(n_txt="1\n2\n"))
    saving = {"name": "total", "conversation": status["id"]}

    assert failure(await asker.post("/recipes", json=saving)) == (403, "not_allowed")
    stranger = await server.key("other", "ask", "approve")
    assert failure(await stranger.post("/recipes", json=saving)) == (404, "not_found")
    assert (await approver.post("/recipes", json=saving)).json()["files"] == ["n.txt"]

    body = {"files": encoded(any_txt="40\n2\n")}
    run = await stranger.post("/recipes/total/runs", params=WAIT, json=body)
    assert run.json()["output"] == "42\n" and len(server.model.requests) == 2
    assert failure(await stranger.post("/recipes/total/runs")) == (422, "invalid_input")
    assert "n.txt" in (await asker.get("/recipes/total")).json()["proposal"]["files"][0]["code"]

    bound = await server.key("bound", teams=["talker"])
    assert (await bound.get("/recipes")).json() == {"recipes": []}
    assert failure(await bound.post("/recipes/total/runs", json=body)) == (404, "not_found")
    assert failure(await stranger.http.delete("/recipes/total")) == (403, "not_allowed")
    await approver.http.delete("/recipes/total")
    assert (await asker.get("/recipes")).json() == {"recipes": []}


async def test_a_keys_schedule_is_its_own_and_ends_with_it(launch):
    server = await launch("Good morning.")
    key = await server.key("clock", "schedule", teams=["talker"])
    schedule = {"cron": "0 9 1 1 *", "task": "Greet", "team": "talker"}
    for change in ({"post_to": "slack:C1"}, {"team": "coder"}):
        assert failure(await key.post("/schedules", json=schedule | change)) == (403, "not_allowed")
    for _ in range(2):
        added = await key.post("/schedules", json=schedule, headers={"Idempotency-Key": "a"})
    path, tick = (
        f"/schedules/{added.json()['name']}",
        datetime.fromisoformat(added.json()["next_tick"]),
    )
    assert len((await server.admin.get("/schedules")).json()["schedules"]) == 1
    other = await server.key("other", "schedule")
    assert failure(await other.http.delete(path)) == (404, "not_found")

    assert (await key.http.patch(path, json={"paused": True})).json()["next_tick"] is None
    await key.http.patch(path, json={"paused": False})
    await internals(server.crew).schedules.fire_due(tick + timedelta(seconds=1))
    id = (await key.get(path)).json()["last_conversation"]
    assert (await settled(key, f"/conversations/{id}"))["result"]["answer"] == "Good morning."

    await internals(server.crew).keys.revoke(key.key.id, by=ADA)
    await internals(server.crew).schedules.fire_due(datetime(tick.year + 1, 1, 1, 9, 1, tzinfo=UTC))
    assert "revoked" in (await server.admin.get(path)).json()["problem"]
    unserved = schedule | {"post_to": "slack:C1", "files": {"a.txt": "YQ=="}}
    facts = (await server.admin.post("/schedules", json=unserved)).json()
    assert (facts["files"], facts["warning"][:23]) == (["a.txt"], "No Slack bot is running")
    await server.admin.http.delete(path)
    assert failure(await server.admin.get(path)) == (404, "not_found")


async def test_awkward_values_are_never_a_server_error(launch):
    admin = (await launch()).admin
    half, schedule = "\ud83d", {"cron": "@daily", "task": "Greet"}
    bodies = [
        *(
            ("/schedules", schedule | {name: f"a:{half}"})
            for name in ("post_to", "timezone", "team")
        ),
        *(("/schedules", schedule | {"cron": cron}) for cron in ("*/0 * * * *", "² * * * *", half)),
        ("/schedules", schedule | {"timezone": "Europe"}),
        ("/schedules", {"cron": "@daily", "recipe": half}),
        ("/recipes", {"name": half, "conversation": half}),
        ("/conversations", {"text": "Hi", "files": {"a": half}}),
        ("/conversations?wait=nan", {"text": "Hi"}),
    ]
    for path, body in bodies:
        headers = {"Content-Type": "application/json", "Idempotency-Key": "a"}
        answer = await admin.post(path, content=json.dumps(body), headers=headers)
        assert answer.status_code in (404, 422), ascii(body)
    for query in (
        "since=0001-01-01T00:00:00%2B23:59",
        "until=9999-12-31T23:59:59-23:59",
        "text=%00",
    ):
        assert (await admin.get(f"/conversations?{query}")).status_code == 200
