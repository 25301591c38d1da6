"""`threadcrew eval` as a company's regression test."""

import asyncio
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.providers import Reply
from threadcrew import Person, Settings
from threadcrew.memory.notes import Notes
from threadcrew.store.choose import opened_store
from threadcrew.testing import tool_call

ADMIN = Person(id="admin", name="Admin", admin=True)
FINANCE = "channel:slack:C1"
COMMAND = "eval", "talker.yaml", "tasks", "--company"


@pytest.fixture(autouse=True)
def _tasks():
    Path("talker.yaml").write_text("participants: [ConversationAgent]")
    for id, place in {"payers": FINANCE, "other": "channel:slack:C2"}.items():
        Path(f"tasks/{id}").mkdir(parents=True)
        task = {"id": id, "task": "Sum", "answer": 605.95, "asked": {"place": place, "by": "ada"}}
        Path(f"tasks/{id}/{id}.task.yaml").write_text(json.dumps([task]))


def in_the_store(work):
    async def run():
        async with opened_store(Settings()) as store:
            return await work(store)

    return asyncio.run(run())


def note(text, replaces=None):
    return in_the_store(
        lambda it: Notes(it.records).add(FINANCE, text, by=ADMIN, replaces=replaces)
    )


def by_the_note(request):
    return "It is 605.95." if "within 45 days" in request.text else "It is 2,155.35."


def changes(done):
    return {kind: ids for kind, ids in json.loads(done.stdout)["changes"].items() if ids}


def test_an_edited_note_breaks_its_tasks_until_it_is_put_right(threadcrew, provider):
    provider.script(*[by_the_note] * 3)
    first = note("Active means paid within 45 days.")
    done = threadcrew(*COMMAND, "--json", "--fail-on-regression")
    report = json.loads(done.stdout)
    assert (done.returncode, report["team"]["solved"], report["changes"]) == (0, 1, None)
    assert f"Asking as ada in {FINANCE}, with 1 note" in done.stderr

    edited = note("Active means ever paid.", first.id)
    broken = threadcrew(*COMMAND, "--fail-on-regression")
    assert broken.returncode == 1
    assert "Newly failing: payers\n  Was: It is 605.95.\n  Now: It is 2,155.35." in broken.stdout
    again = threadcrew(*COMMAND, "--json", "--fail-on-regression")
    assert (again.returncode, changes(again)) == (1, {"still_failing": ["payers"]})
    assert threadcrew(*COMMAND).returncode == 0

    note(first.text, edited.id)
    mended = threadcrew(*COMMAND, "--json", "--fail-on-regression")
    assert (mended.returncode, changes(mended)) == (0, {"newly_passing": ["payers"]})
    assert "no task changed" in threadcrew(*COMMAND).stdout
    assert len(provider.requests) == 3


def test_an_edited_skill_or_another_model_runs_the_tasks_again(threadcrew, capable, monkeypatch):
    Path("skills/sums").mkdir(parents=True)
    Path("skills/sums/SKILL.md").write_text("---\nname: sums\ndescription: Adds up.\n---\nAdd.")
    monkeypatch.setenv("THREADCREW_SKILLS_DIR", "skills")
    capable.script("1.5", "2.5", "605.95")
    one = *COMMAND, "--json", "--skip", "1"
    threadcrew(*one)
    assert "Adds up." in capable.requests[0].text
    Path("skills/sums/rates.csv").write_text("1")
    assert changes(threadcrew(*one)) == {"changed": ["payers"]}
    monkeypatch.setenv("THREADCREW_MODEL", f"{Settings().model}-2")
    assert changes(threadcrew(*one)) == {"newly_passing": ["payers"]}


def test_only_the_flag_brings_notes_and_it_leaves_nothing_behind(threadcrew, capable, monkeypatch):
    monkeypatch.setenv("THREADCREW_UNATTENDED_NOTES", "true")
    in_the_store(lambda it: Notes(it.records).add("everywhere", "Paid within 45 days.", by=ADMIN))
    capable.script(*[by_the_note] * 4)
    assert json.loads(threadcrew(*COMMAND, "--json", "--yes").stdout)["team"]["solved"] == 2
    with closing(sqlite3.connect(Settings().data_dir / "threadcrew.db")) as store:
        assert store.execute("SELECT count(*) FROM conversations").fetchone() == (0,)
    plain = threadcrew(*COMMAND[:-1], "--json")
    assert json.loads(plain.stdout)["team"]["solved"] == 0 and "add --company" in plain.stderr
    offered = {it["function"]["name"] for each in capable.requests for it in each.body["tools"]}
    assert offered.isdisjoint({"remember", "schedule"})


def test_a_query_needs_yes_and_an_asker_who_is_allowed(threadcrew, capable):
    with closing(sqlite3.connect("shop.db")) as db:
        db.executescript("CREATE TABLE sales (n); INSERT INTO sales VALUES (605.95)")
    Path("threadcrew.toml").write_text(
        '[databases.shop]\nurl = "sqlite:///shop.db"\nallowed = {channels = ["slack:C1"]}'
    )
    Path("talker.yaml").write_text(
        "participants: [{type: ConversationAgent, tools: [databases]}]\napprovers: {people: [bob]}"
    )

    def query(request):
        last = request.body["messages"][-1]
        if last["role"] == "tool":
            return "It is 605.95." if "605.95" in last["content"] else "I may not look."
        return Reply.of(tool_call("query_shop", sql="SELECT n FROM sales"))

    capable.script(*[query] * 7)
    unasked = threadcrew(*COMMAND, "--json")
    assert (unasked.returncode, json.loads(unasked.stdout)["not_scored"]) == (1, ["payers"])
    assert "query_shop needs approval. Add --yes" in unasked.stderr
    approved = threadcrew(*COMMAND, "--yes")
    assert "payers: solved" in approved.stderr and "other: not solved" in approved.stderr
    assert "C2, with 0 notes and 0 skills. The database shop is not open" in approved.stderr
