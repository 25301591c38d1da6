"""Listing and searching, held alike on both stores."""

import random
from datetime import timedelta

import pytest

from tests.store.samples import NOW, conversation
from threadcrew.archive.exporting import export_archive
from threadcrew.archive.importing import import_archive
from threadcrew.conversation import events as ev
from threadcrew.crew.catalogue import Catalogue
from threadcrew.errors import InvalidInput
from threadcrew.models.interface import Usage
from threadcrew.store.index import term
from threadcrew.store.interface import Batch
from threadcrew.store.records import Conflict
from threadcrew.store.redis import store as redis_store
from threadcrew.teams.agents import Agent
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team

ADA = Person(id="slack:U1", name="Ada Lovelace")
CARD = ev.ApprovalRequested(approval_id="c1", digest="d", author="Coder")
APPROVED = ev.ApprovalSettled(approval_id="c1", decision="approve", by="Bob", person_id="slack:U2")


def request(text, team="coder", by=ADA):
    team = Team(name=team, participants=[Agent(name="Coder", type="CodeGenAgent")])
    said = ev.Message(role="user", author=by.name, person_id=by.id, text=text)
    return ev.RunStarted(team=team, requester=by), said


def finished(outcome="completed", answer=""):
    receipt = ev.Receipt(checks=(), attempts=1, turns=1, tokens=30, usd=0.5, seconds=2)
    return ev.RunFinished(outcome=outcome, reason="", answer=answer, receipt=receipt)


async def write(store, id, *events, minute=0, owner=ADA.id):
    at = NOW + timedelta(minutes=minute)
    await store.create(conversation(id, owner=owner, created_at=at))
    log = await store.read(id)
    teams = [event.team.name for event in log if event.type == "run_started"]
    run, stamped = len(teams), []
    for seq, event in enumerate(events, len(log) + 1):
        run += event.type == "run_started"
        stamped.append(event.model_copy(update={"seq": seq, "run": run, "at": at}))
    await store.append(id, Batch(stamped, len(log), None, team=teams[-1] if teams else ""))


async def found(store, **conditions):
    return [each.id for each in (await Catalogue(store).conversations(**conditions)).conversations]


async def test_a_summary_follows_its_conversation(store):
    await write(store, "x", *request("Sort  this\nlist 😀 a/b"))
    turn = ev.TurnFinished(agent="Coder", purpose="speak", usage=Usage(prompt_tokens=7, usd=0.25))
    await write(store, "x", turn, CARD)
    assert await found(store, status="waiting") == ["x"]
    await write(store, "x", APPROVED, turn, finished())
    await write(store, "x", *request("Again", team="Review"), finished("failed"), minute=5)
    [summary] = await store.summaries(["gone", "x"])
    assert dict(summary) == {
        "id": "x",
        "owner": ADA.id,
        "owner_name": ADA.name,
        "title": "Sort this list 😀 a/b",
        "team": "Review",
        "status": "failed",
        "runs": 2,
        "tokens": 14,
        "usd": 0.5,
        "unpriced_tokens": 0,
        "is_private": True,
        "seq": 10,
        "created_at": NOW,
        "active_at": NOW + timedelta(minutes=5),
    }
    assert await found(store, status="waiting") == await found(store, status="completed") == []
    assert await found(store, team="coder") == await found(store, team="review") == ["x"]


async def test_words_and_people_are_found_however_they_are_written(store):
    await write(store, "x", *request("Le CAFÉ: sales_2024.csv 销售报告"), CARD, APPROVED)
    await write(store, "x", finished(answer="Forty-two"))
    for text in ("cafe", "Café le", "sales_2024.csv", "2024", "报告", "forty", " "):
        assert await found(store, text=text) == ["x"], text
    for text in ("caf", "cafe tea", "%", "' OR 1 --"):
        assert await found(store, text=text) == [], text
    for person in ("slack:U1", "ada lovelace", "Ada", "bob", "slack:U2"):
        assert await found(store, person=person) == ["x"], person
    for owner in ("slack:U2", "Ada", "slack:u1", ""):
        assert await found(store, owner=owner) == [], owner


async def test_pages_of_any_search_match_a_plain_filter(store, monkeypatch):
    monkeypatch.setattr(redis_store, "_STRETCH", 4)
    pick, facts = random.Random(1).choice, []
    choices = {"text": "pq", "team": "rs", "status": ("failed", "verified"), "owner": "uv"}
    for number in range(40):
        fact = {name: pick(values) for name, values in choices.items()}
        asked = request(fact["text"], fact["team"], Person(id=fact["owner"], name="N"))
        await write(store, f"{number:02}", *asked, finished(fact["status"]), minute=number // 2)
        facts.append(fact)
    for _ in range(25):
        wanted = {name: pick(values) for name, values in choices.items() if pick((0, 1))}
        first, last = pick(range(8)), pick(range(12, 22))
        dates = {"since": NOW + timedelta(minutes=first), "until": NOW + timedelta(minutes=last)}
        ids, cursor = [], None
        while cursor or not ids:
            page = await Catalogue(store).conversations(**wanted, **dates, cursor=cursor, limit=3)
            ids, cursor = [*ids, [each.id for each in page.conversations]], page.next
        assert [id for page in ids for id in page] == [
            f"{number:02}"
            for number in reversed(range(40))
            if wanted.items() <= facts[number].items() and first <= number // 2 < last
        ]


async def test_decisions_and_runs_are_listed_by_when_they_happened(store):
    chatter = [ev.Message(role="user", author="Ada", text="Well?")] * 40
    await write(store, "old", *request("one"), CARD, *chatter)
    waived = APPROVED.model_copy(update={"by": "approval: never", "person_id": None})
    await write(store, "new", *request("two", "review"), CARD, waived, finished(), minute=1)
    await write(store, "old", APPROVED, finished("failed"), minute=2)
    catalogue = Catalogue(store)
    decisions = [each async for each in catalogue.decisions()]
    assert [(r.conversation.id, r.request.seq, r.answer.by) for r in decisions] == [
        ("old", 3, "Bob"),
        ("new", 3, "approval: never"),
    ]
    assert [each async for each in catalogue.decisions(person="bob")] == decisions[:1]
    runs = [(run.team, run.outcome, run.usd) async for run in catalogue.finished_runs(NOW)]
    assert runs == [("coder", "failed", 0.5), ("review", "completed", 0.5)]


async def test_a_reader_is_listed_what_is_public_and_what_they_took_part_in(store):
    def said(privacy, by=ADA.id, name="Ada"):
        return ev.Message(role="user", author=name, person_id=by, text="hello", privacy=privacy)

    started = request("hello")[0]
    await write(store, "unknown", started, said(None), said("public"))
    await write(store, "open", started, said("public"), said(None), minute=1)
    await write(store, "closed at once", started, said("public"), said("private"), minute=2)
    await write(store, "closed later", started, said("public"), minute=3)
    await write(store, "closed later", said("private"), said("public"), minute=3)
    await write(store, "joined", started, said("private"), said("private", "slack:U7"), minute=4)
    await write(store, "namesake", started, said("private", name="slack:U7"), minute=5)

    theirs = Catalogue(store).read_by(Person(id="console:cy", name="Cy", aliases=["slack:U7"]))
    assert [it.id for it in (await theirs.conversations()).conversations] == ["joined", "open"]
    every = (await Catalogue(store).conversations()).conversations
    assert [it.id for it in every if await theirs.summary(it.id)] == ["joined", "open"]
    strangers = Catalogue(store).read_by(Person(id="console:di", name="Di"))
    page = await strangers.conversations(text="hello", limit=1)
    assert ([it.id for it in page.conversations], page.next) == (["open"], None)


async def test_nothing_is_listed_of_a_refused_append_or_a_deleted_conversation(store):
    with pytest.raises(Conflict):
        await store.append("a", Batch(request("hello"), 5, None))
    await write(store, "x", *request("hello"), CARD, APPROVED, finished())
    terms = [term("all"), term("run"), term("decision"), term("word", "hello")]
    assert [len(await store.positions([each], "", "~", 9)) for each in terms] == [1] * 4
    await store.delete("x")
    assert [await store.positions([each], "", "~", 9) for each in terms] == [[]] * 4


async def test_an_import_builds_the_index_again(store, opened, new_place, tmp_path):
    copy = await opened(new_place("sqlite"))
    await write(store, "x", *request("hello", "review"), CARD)
    for name in ("begun", "whole"):
        await export_archive(store, tmp_path / name)
        await import_archive(copy, tmp_path / name)
        if name == "begun":
            await write(store, "x", APPROVED, finished())
    ours, theirs = Catalogue(store), Catalogue(copy)
    assert await theirs.conversations(text="hello") == await ours.conversations()
    assert await anext(theirs.decisions()) == await anext(ours.decisions())
    assert [run.team async for run in theirs.finished_runs(NOW)] == ["review"]


@pytest.mark.parametrize(
    "bad", [{"limit": 0}, {"cursor": "x"}, {"status": "done"}, {"text": str(list(range(21)))}]
)
async def test_a_bad_search_is_refused(bad):
    with pytest.raises(InvalidInput):
        await Catalogue(None).conversations(**bad)
