"""A thumb up or down: who may give it, what it leaves alone, and where it is counted."""

import asyncio
from datetime import timedelta

import pytest

from tests.api.asking import WAIT, ask, failure, settled
from tests.console.driver import signed_in
from tests.web.harness import PATIENCE_SECONDS, PAUSE, python
from threadcrew import Person
from threadcrew.access import quotas
from threadcrew.archive.exporting import export_archive
from threadcrew.archive.importing import import_archive
from threadcrew.crew.crew import internals
from threadcrew.crew.responder import Responder
from threadcrew.inbound import ratings
from threadcrew.store.deletion import delete_person
from threadcrew.testing import Completion
from threadcrew_web.access import ADMIN
from threadcrew_web.console import ratings as console_ratings


def rate(caller, path, rating="bad", run=1, **body):
    return caller.post(f"{path}/runs/{run}/rating", json={"rating": rating, **body})


async def test_a_late_rating_leaves_a_later_runs_step_card_and_prompts_alone(launch):
    server = await launch("It is 7.", f"Let me{PAUSE}" + python("print(42)", " see."), "42.")
    admin = server.admin
    _, path = await ask(admin, team="coder")
    assert (await rate(admin, path, "good")).json() == {"ok": True}
    assert (await settled(admin, path))["result"]["answer"] == "It is 7."

    over = (await settled(admin, path))["seq"]
    await admin.post(f"{path}/messages", json={"text": "Work it out"})
    await admin.until(path, "turn_started", over)
    assert failure(await rate(admin, path, run=2)) == (422, "invalid_input")
    await rate(admin, path, comment="MARMALADE")
    async with admin.stream(path, over) as latecomer:
        assert (await latecomer.next("delta"))["text"] == "Let me"
    server.model.go_on()
    card = (await settled(admin, path))["awaiting"]
    await rate(admin, path, comment="MARMALADE again")
    assert (await settled(admin, path))["awaiting"] == card
    await admin.approve(path, decision="deny", reason="Use words")
    await admin.until(path, "run_finished", over)

    events = await admin.events(path)
    assert [it["run"] for it in events if it["type"] == "run_rated"] == [1, 1, 1]
    assert "Use words" in str(server.model.requests[2].messages)
    assert "MARMALADE" not in str(server.model.requests)
    await rate(admin, path, "good")
    console, id = await signed_in(server), path.rpartition("/")[2]
    assert (await console.get(f"/traces/{id}/latest")).json()["trace"]["run"] == 2
    steps = (await console.get(f"/traces/{id}/1")).json()["trace"]["steps"]
    assert steps[-1]["title"] == "Admin rated it good"


async def test_a_key_reads_no_comment_but_its_own(launch):
    server = await launch("Hello.", default_team="talker")
    _, path = await ask(key := await server.key())
    await rate(key, path, comment="Mine")
    await rate(server.admin, path, comment="Private")
    assert [it["comment"] for it in (await key.events(path))[-2:]] == ["Mine", ""]
    assert [it["comment"] for it in (await server.admin.events(path))[-2:]] == ["Mine", "Private"]


async def test_who_may_rate_and_how_much(launch, monkeypatch):
    closed = {"participants": ["ConversationAgent"], "allowed": {"people": ["key:ci", "key:qa"]}}
    server = await launch("Hello.", "Hello.", teams={"closed": closed}, default_team="talker")
    owner = await server.key()
    _, path = await ask(owner, team="closed")
    assert failure(await rate(await server.key("stranger"), path)) == (404, "not_found")
    assert failure(await rate(await server.key("qa", "read"), path)) == (403, "not_allowed")
    assert failure(await rate(await server.key("x", "read", "ask"), path)) == (403, "not_allowed")
    assert (await rate(await server.key("qa", "read", "ask"), path)).status_code == 200

    assert failure(await rate(owner, path, run=2)) == (404, "not_found")
    assert failure(await rate(owner, path, "fine")) == (422, "invalid_input")
    assert failure(await rate(owner, path, comment="x" * 2001)) == (413, "too_large")
    monkeypatch.setattr(ratings, "MAX_OF_ONE_RUN", 2)
    for comment in ("One", "One", "", "Two"):  # Only two of them say anything new.
        assert (await rate(owner, path, comment=comment)).status_code == 200
    assert failure(await rate(owner, path, "good")) == (413, "too_large")
    monkeypatch.setattr(quotas, "RATINGS_PER_MINUTE", 1)
    monkeypatch.setattr(quotas, "RATE_PERIOD", timedelta(days=365))
    assert (await rate(owner, path)).status_code == 200
    assert failure(await rate(owner, path)) == (429, "over_limit")

    visitor, other = await server.visitor(), await server.visitor()
    path = await visitor.start()
    await visitor.until(path, "run_finished")
    assert failure(await rate(other, path)) == (404, "not_found")
    await rate(visitor, path, "good", comment="Thanks")
    await rate(server.admin, path, comment="Rude")
    own, operators = (await visitor.events(path))[-2:]
    assert (own["rating"], own["comment"], own["actor"]) == ("good", "Thanks", "you")
    assert operators.keys() == {"seq", "type", "run", "at"}


@pytest.mark.parametrize("kind", ["sqlite", "redis"])
async def test_each_persons_latest_rating_counts_for_as_long_as_it_is_kept(
    launch, kind, request, tmp_path, monkeypatch
):
    where = {"redis_url": request.getfixturevalue("redis_server").url} if kind == "redis" else {}
    replies = (Completion(text=f"From {name}.", model=name) for name in ("small", "large"))
    server = await launch(*replies, default_team="talker", **where)
    ada, console = await server.key("ada"), await signed_in(server)
    store = internals(server.crew).store
    (_, first), (_, second) = await ask(server.admin), await ask(ada)

    async def seen(**query):
        page = (await console.get("/ratings", params=query)).json()
        usage = (await console.get("/usage")).json()["tallies"]
        return (
            [(it["team"], it["model"], it["good"], it["bad"]) for it in page["shares"]],
            [(it["answer"], it["event"]["comment"], it["scope"]) for it in page["ratings"]],
            {it["outcome"]: it["runs"] for it in usage},
        )

    await rate(server.admin, first, comment="No")
    await rate(ada, second, comment="<b>Wrong</b>")
    await rate(server.admin, second, "good")
    await rate(server.admin, first, "good")
    shares, listed, usage = whole = await seen()
    assert shares == [("talker", "large", 1, 1), ("talker", "small", 1, 0)]
    assert [answer for answer, *_ in listed] == ["From small.", "From large.", "From large."]
    assert usage == {"completed": 1, "rated bad": 1}
    assert (await seen(rating="bad"))[1] == [("From large.", "<b>Wrong</b>", "person:key:ada")]
    with monkeypatch.context() as patch:
        patch.setattr(console_ratings, "PAGE", 2)
        cursor = (await console.get("/ratings")).json()["next"]
        assert (await seen(cursor=cursor))[1] == listed[2:]

    await export_archive(store, archive := tmp_path / "all.jsonl.gz")
    await delete_person(store, "key:ada")
    assert await seen() == (shares[1:], listed[:1], {"completed": 1})
    await import_archive(store, archive)
    assert await seen() == whole


@pytest.mark.parametrize(("is_private", "scope"), [(False, "channel:discord:1"), (True, None)])
async def test_a_comment_in_a_private_thread_is_not_proposed_to_its_channel(
    launch, is_private, scope
):
    server = await launch("Hello.")
    ada = Person(id="discord:2", name="Ada", channel="discord:1", in_private_thread=is_private)
    id = await server.crew.start("talker", "Hi", by=ada)
    await settled(server.admin, f"/conversations/{id}")
    await internals(server.crew).reception.rate(id, 1, "bad", "Bob is leaving.", ada)
    [listed] = (await (await signed_in(server)).get("/ratings")).json()["ratings"]
    assert listed["scope"] == scope


async def test_a_program_that_follows_a_later_run_still_decides_its_card(launch):
    server = await launch("It is 7.", python("print(42)"))
    first, path = await ask(server.admin, team="coder")
    await server.admin.post(f"{path}/messages", params=WAIT, json={"text": "Work it out"})
    await rate(server.admin, path)
    parts = internals(server.crew)
    denier = Responder(parts.reception, parts.log, parts.store, first["id"], ADMIN, lambda _: False)
    async with asyncio.timeout(PATIENCE_SECONDS):
        events = [event async for event in denier.events(first["seq"])]
    assert {event.run for event in events} == {2} and events[-1].outcome == "stopped"
