"""What each role may do and see, and what the audit list says of it."""

import asyncio
import csv
import io
import re
import sqlite3
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from tests.web.harness import python
from threadcrew import Person, Settings
from threadcrew.access.scopes import in_todays_role
from threadcrew.crew.crew import internals
from threadcrew.errors import NotAllowed
from threadcrew_web.console import audit
from threadcrew_web.console.routes import console_routes

pytestmark = pytest.mark.asyncio(loop_scope="module")

BOB = Person(id="slack:UBOB", name="Bob", channel="slack:C1", in_public=True)
ADA_IN_SLACK = Person(id="slack:UADA", name="Ada", channel="slack:D1")
LADDER = {"viewer": "vi", "approver": "ada", "builder": "bo", "admin": "grace"}
LEAST_ROLE = {
    "viewer": """
        GET session, GET search, GET inbox, GET usage, GET audit, GET audit.csv, GET teams,
        GET handoffs, GET recipes, GET traces/1/1, GET traces/1/1/1, GET prompts/1/1,
        GET conversations/1/events, GET conversations/1/files/1, DELETE session
    """,
    "approver": """
        POST conversations, POST conversations/1/messages, POST conversations/1/approvals/1,
        POST conversations/1/inputs/1, POST conversations/1/stop,
        POST conversations/1/runs/1/rating, GET recipe-draft, POST recipes,
        POST recipes/1/runs, DELETE recipes/1, POST conversations/1/handoffs/1/take,
        POST conversations/1/handoffs/1/replies, POST conversations/1/handoffs/1/end
    """,
    "builder": """
        GET team, GET team/suggestions, POST team/check, POST team/trials, POST team,
        POST team/restore, DELETE team, GET notes, POST notes, DELETE notes/1, GET ratings,
        GET tasks/1/1, POST tasks/1/1, GET schedules, POST schedules, POST schedules/pause,
        DELETE schedules
    """,
    "admin": """
        GET keys, POST keys, DELETE keys/1, GET people, DELETE people/sessions,
        DELETE conversations/1
    """,
}


def calls(site):
    return {
        (method, route.path.removeprefix("/console/api/"))
        for router in console_routes(site.crew, asyncio.Event())
        for route in router.routes
        for method in route.methods
        if route.path.startswith("/console/api/")
    } - {("POST", "session"), ("GET", "ways-in")}


async def asked(site, by, text="Do it", until="approval_requested"):
    path = f"/conversations/{await site.crew.start(None, text, by=by)}"
    await site.admin.until(path, until)
    return path


async def rows_of(caller, **query):
    rows = (await caller.get("/audit", params=query)).json()["rows"]
    return [(row["by"], row["verdict"], row["what"]) for row in reversed(rows)]


async def test_every_route_with_every_role(launch, company):
    site = await launch(settings=company.settings)
    least = {
        tuple(call.split()): rank
        for rank, listed in enumerate(LEAST_ROLE.values())
        for call in listed.split(",")
    }
    assert {(method, re.sub(r"\{\w+\}", "1", path)) for method, path in calls(site)} == set(least)
    for rank, who in enumerate(LADDER.values()):
        caller = await company.signed_in(site, who)
        for method, path in sorted(least, key=lambda call: call == ("DELETE", "session")):
            status = (await caller.http.request(method, path)).status_code
            assert status in ((403,) if rank < least[method, path] else (200, 404, 422)), (
                who,
                path,
            )


async def test_a_private_conversation_is_for_admins_and_those_who_took_part(launch, company):
    site = await launch(python("print(1)"), "Done.", python("print(2)"), settings=company.settings)
    private = await asked(site, ADA_IN_SLACK, "salaries")
    id = private.rpartition("/")[2]
    await site.admin.approve(private)
    end = await site.admin.until(private, "run_finished")
    await site.admin.post(f"{private}/runs/1/rating", json={"rating": "bad", "comment": "Too low"})
    await site.crew.say(id, "again", by=ADA_IN_SLACK)
    await site.admin.until(private, "approval_requested", after=end["seq"])
    await internals(site.crew).notes.add("channel:slack:D1", "salaries", by=ADA_IN_SLACK)
    bo, ada, grace = [await company.signed_in(site, who) for who in ("bo", "ada", "grace")]

    for path in (
        "search",
        "search?text=salaries",
        "inbox",
        "audit",
        "audit.csv",
        "ratings",
        "notes",
    ):
        assert "salaries" in (await grace.get(path)).text, path
        assert not re.search(f"salaries|{id}", (await bo.get(path)).text), path
    about_one = [(m, path) for m, path in calls(site) if "{id}" in path and m != "DELETE"]
    assert len(about_one) > 10
    for method, path in about_one:
        path = re.sub(r"\{\w+\}", "1", path.replace("{id}", id).replace("{format}", "json"))
        answer = await bo.http.request(method, path, json={})
        assert answer.json()["error"]["message"].startswith("There is no such conversation"), path
    assert (await bo.get(f"recipe-draft?conversation={id}&run=1")).status_code == 404
    assert (await bo.post("recipes", json={"name": "x", "conversation": id})).status_code == 404

    for path in ("search", "inbox", "audit", f"traces/{id}/1/json", f"{private}/events"):
        text = (await ada.get(path)).text
        assert "salaries" in text and "Too low" not in text, path


@pytest.mark.parametrize(
    ("by", "team", "is_private"),
    [
        (BOB, {"allowed": {"channels": ["slack:C1"]}}, False),
        (Person(id="api:someone", name="Someone"), {}, True),
        (Person(id="web:shop:1", name="Visitor", site="shop"), {}, False),
        (Person(id="webhook:ci", name="CI", unattended=True), {}, False),
        (Person(id="webhook:ci", name="CI", unattended=True, channel="slack:C1"), {}, True),
        (Person(id="admin", name="A", admin=True, in_public=True), {"allowed": {}}, True),
    ],
)
async def test_what_begins_private(launch, by, team, is_private):
    crew = (await launch("Hi.", team=team)).crew
    id = await crew.start(None, "Hello", by=by)
    assert (await internals(crew).catalogue.summary(id)).is_private == is_private


async def test_a_teams_rules_hold_for_one_person_on_every_surface(launch, company):
    team = {"approvers": {"not_requester": True, "people": ["slack:UADA", "oidc:bo"]}}
    site = await launch(*[python("print(1)")] * 6, team=team, settings=company.settings)
    ada, bo, vi = [await company.signed_in(site, who) for who in ("ada", "bo", "vi")]

    hers = await asked(site, ADA_IN_SLACK.model_copy(update={"in_public": True}))
    assert "someone other than" in (await ada.approve(hers)).json()["error"]["message"]
    for reader, may_deny in ((ada, True), (vi, False)):
        [waiting] = (await reader.get("inbox")).json()["waiting"]
        assert "(slack:UADA, oidc:bo) or an admin, but not by Ada" in waiting["barred"]["deciding"]
        assert waiting["barred"]["may_deny"] is may_deny
    assert (await vi.approve(hers)).status_code == 403
    assert (await bo.approve(hers)).status_code == 200

    card = await ada.until(from_console := await ada.start(), "approval_requested")
    id = from_console.rpartition("/")[2]
    with pytest.raises(NotAllowed, match="someone other than"):
        await site.crew.decide(id, card["approval_id"], "approve", by=ADA_IN_SLACK)
    assert (await ada.approve(await asked(site, BOB))).status_code == 200
    assert await rows_of(vi, person="lovelace") == [
        ("Ada Lovelace", "refused", "Approve a card"),
        ("Ada Lovelace", "approved", "python main.py"),
    ]


async def test_the_role_does_not_stand_in_for_approvers_that_a_team_names(launch, company):
    team = {"approvers": {"groups": ["oidc:makers"]}}
    site = await launch(python("print(1)"), "Done.", team=team, settings=company.settings)
    conversation = await asked(site, BOB)
    assert (await (await company.signed_in(site, "ada")).approve(conversation)).status_code == 403
    assert (await (await company.signed_in(site, "bo")).approve(conversation)).status_code == 200


async def test_only_an_admin_changes_who_approves_or_may_use_a_team(launch, company):
    def pay() -> None:
        """Pays."""

    payer = {"type": "CodeGenAgent", "tools": ["pay"]}
    guarded = {"participants": [payer], "allowed": {"groups": ["oidc:finance"]}}
    site = await launch(team=guarded, tools=[pay], settings=company.settings)
    bo, grace = await company.signed_in(site, "bo"), await company.signed_in(site, "grace")

    def typed(**changes):
        return yaml.safe_dump({"name": "custom", **guarded, **changes})

    async def save(caller, number, name="custom", **changes):
        base = {"name": "custom", "number": number}
        return await caller.post("team", json={"yaml": typed(name=name, **changes), "base": base})

    for changes, named in [
        ({"allowed": None}, "`allowed`"),
        ({"approval": "never"}, "`approval`"),
        ({"approvers": {"people": ["oidc:bo"]}}, "`approvers`"),
        ({"name": "copy", "allowed": None}, "the tool pay"),
        ({"name": "wrapper", "allowed": None, "participants": [{"team": "custom"}]}, "`allowed`"),
    ]:
        trial = await bo.post("team/trials", json={"yaml": typed(**changes), "text": "Go"})
        for answer in (await save(bo, 0, **changes), trial):
            assert answer.status_code == 403 and named in answer.json()["error"]["message"]
    assert (await save(bo, 0, description="Pays bills.")).status_code == 200
    assert (await save(bo, 0, "plain", allowed=None, participants=["CodeGenAgent"])).is_success

    assert (await save(grace, 1, approvers={"not_requester": True})).status_code == 200
    restore = await bo.post("team/restore", json={"name": "custom", "number": 1, "base": 2})
    assert (
        restore.status_code == (await bo.http.delete("team?name=custom&base=2")).status_code == 403
    )
    assert (await bo.http.delete("team?name=plain&base=1")).status_code == 200


def saver(caller):
    async def save(name, number=0, **keys):
        text = yaml.safe_dump({"name": name, "participants": ["ConversationAgent"], **keys})
        answer = await caller.post(
            "team", json={"yaml": text, "base": {"name": name, "number": number}}
        )
        return "saved" if answer.is_success else answer.json()["error"]["message"]

    return save


async def test_a_builder_cannot_reach_a_guarded_team_by_another_way(launch, company, tmp_path):
    def pay() -> None:
        """Pays."""

    (skill := tmp_path / "skills/margins/SKILL.md").parent.mkdir(parents=True)
    skill.write_text("---\nname: margins\ndescription: Ours.\n---\nHalf.")
    sqlite3.connect(tmp_path / "hr.db").close()
    payer = [{"type": "CodeGenAgent", "tools": ["pay"]}]
    settings = company.settings | {
        "skills_dir": tmp_path / "skills",
        "sites": {"shop": {"origins": ["https://shop.example"], "teams": ["custom"]}},
        "databases": {"hr": {"url": f"sqlite:///{tmp_path}/hr.db", "allowed": {"groups": ["hr"]}}},
    }
    site = await launch(
        team={"participants": ["ConversationAgent"]}, tools=[pay], settings=settings
    )
    bo, grace = [saver(await company.signed_in(site, who)) for who in ("bo", "grace")]
    assert (
        await grace("open", participants=payer) == await bo("copy", participants=payer) == "saved"
    )

    assert await bo("helper") == "saved"
    included = [{"team": "helper", "name": "Aide"}]
    assert await grace("unasked", participants=included, approval="never") == "saved"
    assert "give the team unasked the tool pay" in await bo("helper", 1, participants=payer)
    assert await bo("helper", 1, description="Helps.") == "saved"
    sites = site.crew.settings.sites
    sites["shop"] = sites["shop"].model_copy(update={"teams": ("custom", "front")})
    assert "give the team front the tool pay" in await bo("front", participants=payer)
    assert await bo("front") == "saved"
    assert "lets nobody run code" in await grace("front", 1, participants=["CodeGenAgent"])
    withdrawal = await (await company.signed_in(site, "bo")).http.delete("team?name=front&base=1")
    assert "The site shop uses the team front." in withdrawal.text
    assert "give the team analyst the tool pay" in await bo("analyst", participants=payer)
    assert "the skill margins" in await bo("custom", skills=["margins"])
    assert await bo("inside", skills=["margins"]) == "saved"


async def test_a_closed_teams_files_and_recipes_are_closed_too(launch, company):
    site = await launch(
        python("print(1)"), "Done.", team={"approval": "never"}, settings=company.settings
    )
    folder = site.crew.settings.teams_dir
    (folder / "pay.md").write_text("Salaries")
    readers = [{"name": "Clerk", "reference_file": "pay.md"}]
    closed = {"allowed": {"groups": ["oidc:finance"]}}
    (folder / "payroll.yaml").write_text(yaml.safe_dump({"participants": readers, **closed}))
    checkers = {
        "participants": ["CodeGenAgent"],
        "checks": [{"command": "true", "files": ["pay.md"]}],
    }
    bo, grace = await company.signed_in(site, "bo"), await company.signed_in(site, "grace")

    for keys in ({"participants": readers}, checkers):
        assert "a file of the team payroll" in await saver(bo)("mine", **keys)
    for keys in ({"participants": readers}, checkers, {"participants": [{"team": "payroll"}]}):
        body = {"yaml": yaml.safe_dump({"name": "mine", **keys})}
        assert "Salaries" in (await grace.post("team/check", json=body)).text
        assert (await bo.post("team/check", json=body)).json() == {"mistakes": [], "plain": None}
        assert (await bo.post("team/trials", json=body | {"text": "Quote it"})).status_code == 403
    assert await saver(bo)("mine", participants=[{"name": "A", "reference": "His"}]) == "saved"

    id = (await asked(site, BOB, until="run_finished")).rpartition("/")[2]
    await grace.post("recipes", json={"name": "one", "conversation": id})
    assert len((await bo.get("recipes")).json()) == 1
    assert await saver(grace)("custom", **closed) == "saved"
    assert (await bo.get("recipes")).json() == []


@pytest.mark.parametrize("cause", ["a closed team", "a personal note"])
async def test_a_later_message_closes_a_conversation_and_its_streams(launch, company, cause):
    site = await launch(
        "Hi.", "Salaries.", team={"participants": ["ConversationAgent"]}, settings=company.settings
    )
    vi, grace = await company.signed_in(site, "vi"), await company.signed_in(site, "grace")
    path = await grace.start("Hello")
    end = await vi.until(path, "run_finished")
    if cause == "a closed team":
        await saver(grace)("custom", allowed={"groups": ["oidc:finance"]})
    else:
        await grace.post(
            "notes", json={"scope": "person:console:grace@corp.example", "text": "Salaries"}
        )
    headers = {"Accept": "text/event-stream"}
    async with vi.http.stream("GET", f"{path}/events?after={end['seq']}", headers=headers) as news:
        await grace.post(f"{path}/messages", json={"text": "Salaries"})
        assert (await vi.get(f"{path}/events")).status_code == 404
        async for line in news.aiter_lines():
            assert "Salaries" not in line


async def test_a_schedule_keeps_no_id_that_the_settings_have_untied(company):
    ada = Person(id="console:ada@corp.example", name="Ada", aliases=("oidc:ada", "slack:UOLD"))
    today = in_todays_role(Settings(**company.settings), ada, "ask")
    assert today.aliases == ("oidc:ada", "slack:UADA")


async def test_a_search_takes_a_name_beside_words(launch):
    crew = (await launch(*["Hi."] * 3)).crew
    ada = Person(id="slack:U1", name="Ada Lovelace")
    hers, *_ = [
        await crew.start(None, text, by=by)
        for text, by in (("Sum late invoices", ada), ("Sum late invoices", BOB), ("Sum pay", ada))
    ]
    for text in ("Ada invoices", "late invoices ada lovelace", "slack:U1 late"):
        page = await internals(crew).catalogue.conversations(text=text)
        assert [it.id for it in page.conversations] == [hers], text


async def test_a_builder_has_their_own_schedules_until_they_lose_the_role(launch, company):
    site = await launch("Hello.", settings=company.settings)
    bo, grace = await company.signed_in(site, "bo"), await company.signed_in(site, "grace")
    weekly = {"cron": "0 9 * * MON", "task": "Report", "catch_up": 10**6}
    his, hers = [(await it.post("schedules", json=weekly)).json()["name"] for it in (bo, grace)]
    assert [each["name"] for each in (await bo.get("schedules")).json()] == [his]
    assert (
        await bo.post("schedules/pause", json={"name": hers, "paused": True})
    ).status_code == 404
    await grace.http.delete(f"schedules?name={hers}")

    site.crew.settings.roles = Settings(roles=dict(company.settings["roles"], builder={})).roles
    await internals(site.crew).schedules.fire_due(datetime.now(UTC) + timedelta(days=7))
    [entry] = (await grace.get("schedules")).json()
    assert "no longer has a role" in entry["state"]["problem"]


async def test_the_audit_list_has_changes_refusals_and_sign_offs(launch, company, monkeypatch):
    team = {"human_input_mode": "TERMINATE", "approval": "never"}
    replies = [python("print(1)"), "Done."] * 2
    site = await launch(*replies, team=team, settings=company.settings)
    vi, grace = await company.signed_in(site, "vi"), await company.signed_in(site, "grace")
    formula = Person(id="slack:U1", name='=HYPERLINK("x");+cmd', channel="slack:C1", in_public=True)
    for choice in ("reject", "accept"):
        card = await grace.until(path := await asked(site, formula, "@SUM(1)"), "input_requested")
        id = path.rpartition("/")[2]
        await site.crew.answer(id, card["request_id"], choice, by=formula)
        await grace.until(path, "run_finished")
    await grace.post("recipes", json={"name": "one", "conversation": id})
    await grace.http.delete("recipes/one")
    note = (await grace.post("notes", json={"scope": "everywhere", "text": "A secret"})).json()[
        "id"
    ]
    await grace.http.delete(f"notes/{note}?scope=everywhere")
    name = (await grace.post("schedules", json={"cron": "0 9 * * 1", "task": "Go"})).json()["name"]
    await grace.post("schedules/pause", json={"name": name, "paused": True})
    await grace.http.delete(f"schedules?name={name}")
    token = (await grace.post("keys", json={"name": "ci", "scopes": ["ask"]})).json()["token"]
    await grace.http.delete(f"keys/{(key := token.split('_')[1])}")
    await grace.post(
        "team", json={"yaml": "name: new\nparticipants: [CodeGenAgent]", "base": {"number": 0}}
    )
    for _ in range(3):
        await vi.get("keys")
    await grace.http.delete("people/sessions?person=oidc:vi")
    assert (await vi.get("session")).status_code == 401

    rows = await rows_of(grace)
    assert [(verdict, what) for _, verdict, what in rows] == [
        ("signed in", "As viewer"),
        ("signed in", "As admin"),
        *(("waived", "python main.py"), ("rejected", "The result")),
        *(("waived", "python main.py"), ("signed off", "The result")),
        *(("changed", f"{did} the recipe one") for did in ("Saved", "Deleted")),
        *(("changed", f"{did} the note {note}") for did in ("Added", "Deleted")),
        *(("changed", f"{did} the schedule {name}") for did in ("Added", "Paused", "Removed")),
        *(("changed", f"{did} the key ci ({key})") for did in ("Made", "Revoked")),
        ("changed", "Saved version 1 of the team new"),
        ("refused", "List keys"),
        ("changed", "Ended 1 session of oidc:vi"),
    ]
    assert {by for by, verdict, _ in rows if verdict == "changed"} == {"Grace Hopper"}

    monkeypatch.setattr(audit, "PAGE", 4)
    paged, cursor = [], ""
    while cursor is not None:
        page = (await grace.get("audit", params={"cursor": cursor})).json()
        paged, cursor = paged + [row["what"] for row in page["rows"]], page["next"]
    exported = (await grace.get("audit.csv")).content.decode("utf-8-sig")
    table = list(csv.DictReader(io.StringIO(exported)))
    assert paged == [row["what"] for row in table] == [what for *_, what in reversed(rows)]
    assert token not in exported and "A secret" not in exported
    assert (table[-4]["by"], table[-4]["title"]) == ("'=HYPERLINK(\"x\");'+cmd", "'@SUM(1)")
