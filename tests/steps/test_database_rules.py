"""Who may use a database, and how many clicks its queries take."""

import sqlite3
from contextlib import closing

import pytest

from tests.steps.chatting import ADA, BOB, CHANNEL, Chat, add_team
from tests.support.threads import Thread, run_code, team
from threadcrew import Person, Settings
from threadcrew.crew.crew import internals
from threadcrew.errors import NotAllowed
from threadcrew.testing import ScriptedModel, tool_call
from threadcrew_web.sites.teams import under_staff
from threadcrew_web.sites.view import visitor_view
from threadcrew_web.sites.visitors import Rights

QUERY = tool_call("query_shop", sql="SELECT n FROM sales")
SCHEMA = tool_call("schema_shop")
CODE = run_code("print(open('result.csv').read())")
AGENT = {"name": "Analyst", "type": "CodeGenAgent", "tools": ["databases"]}
ONLY_ADA = {"people": [ADA.id]}
ADMIN = Person(id="admin", name="Admin", admin=True)
VISITOR = Person(id="web:shop:1", name="Visitor", site="shop")


@pytest.fixture(autouse=True)
def _sales():
    with closing(sqlite3.connect("shop.db")) as db:
        db.executescript("CREATE TABLE sales (n); INSERT INTO sales VALUES (5)")


def shop(**keys):
    url = {"url": "sqlite:///shop.db"}
    return {"databases": {"shop": url | keys, "other": url | {"approval": "once"}}}


def approvers(thread):
    return [event.by for event in thread.all("approval_settled")]


def offered(thread):
    """The databases in each request, which must all agree."""
    [tools] = {tuple(tool.name for tool in request.tools) for request in thread.model.requests}
    return [name.removeprefix("query_") for name in tools if name.startswith("query_")]


async def after_a_restart(threads, thread, settings, *replies):
    model = ScriptedModel(*replies, actions=True)
    again = Thread(await threads.crew(model, settings), thread.id, model)
    again.events = thread.events
    return again


async def test_by_default_each_query_has_a_card_that_covers_nothing_else(ask):
    thread = await ask(team(AGENT, approval="once"), "Sum", QUERY, QUERY, CODE, settings=shop())
    assert list(thread.card.terms) == ["Saved as"]
    assert not (thread.card.covers or thread.card.offers_rest_of_run)
    await (await thread.approve()).approve()
    assert approvers(thread) == ["Ada", "Ada"] and thread.card.proposal


async def test_never_needs_no_click_and_the_log_says_why(ask):
    thread = await ask(team(AGENT), "Sum", QUERY, "Done.", settings=shop(approval="never"))
    assert approvers(thread) == ["policy (databases.shop.approval: never)"]
    assert "Saved 1 row" in thread.results[0]
    assert thread.all("approval_requested")[0].title == "Query the database shop, read-only"


async def test_once_covers_that_database_for_that_run(ask):
    other = tool_call("query_other", sql="SELECT 1")
    replies = QUERY, QUERY, other, CODE, QUERY
    thread = await ask(
        team(AGENT, approval="each"), "Sum", *replies, settings=shop(approval="once")
    )
    assert [file.code for file in thread.card.listings] == ["SELECT n FROM sales"]
    assert thread.card.terms["Approve covers"].endswith("later queries on shop")
    await (await thread.approve()).approve()
    assert approvers(thread) == [
        "Ada",
        "policy (databases.shop.approval: once, given by Ada)",
        "Ada",
    ]
    assert thread.card.proposal
    await (await thread.stop()).say("Again")
    assert thread.events[-1].tool_call.name == "query_shop"


@pytest.mark.parametrize(
    ("approval", "button", "policy"),
    [("once", "Approve", "approval: once"), ("each", "Approve all steps", "rest of the run")],
)
async def test_one_click_can_cover_the_queries_and_the_code(ask, approval, button, policy):
    crew, settings = team(AGENT, approval=approval), shop(approval="once")
    thread = await ask(crew, "Sum", QUERY, CODE, QUERY, "Done.", settings=settings)
    assert "this run's code, unseen" in thread.card.terms[f"{button} covers"]
    await thread.approve(rest_of_run=approval == "each")
    assert approvers(thread)[:2] == ["Ada", f"policy ({policy}, given by Ada)"]
    assert (thread.outcome, thread.printed) == ("completed", ["n\n5\n\n"])


@pytest.mark.parametrize("approval", ["each", "once"])
async def test_no_click_on_a_query_covers_code_with_a_network(ask, approval):
    crew = team(AGENT, approval=approval, sandbox={"hosts": ["example.com"]})
    settings = shop(approval="once") | {"sandbox_hosts": ["example.com"]}
    thread = await ask(crew, "Sum", QUERY, CODE, settings=settings)
    assert "code" not in str(thread.card.terms) and not thread.card.offers_rest_of_run
    assert (await thread.approve()).events[-1].proposal


async def test_a_click_covers_no_more_than_its_card_said(ask, threads):
    thread = await ask(team(AGENT, approval="once"), "Sum", QUERY, settings=shop())
    thread = await after_a_restart(threads, thread, shop(approval="once"), run_code("1"), QUERY)
    await (await thread.approve()).approve()
    assert approvers(thread) == ["Ada", "Ada"] and thread.events[-1].tool_call


@pytest.mark.parametrize("approval", ["once", "never"])
@pytest.mark.parametrize("override", ["always_ask", "staff"])
async def test_always_ask_and_staff_approval_override_the_database(ask, approval, override):
    crew, settings, by = team(AGENT), shop(approval=approval), VISITOR
    if override == "staff":
        crew = under_staff(crew, CHANNEL)
    else:
        settings, by = settings | {"ceilings": {"always_ask": True}}, ADA
    thread = await ask(crew, "Sum", QUERY, QUERY, settings=settings, by=by)
    assert list(thread.card.terms) == ["Saved as"]
    assert not (thread.card.covers or thread.card.offers_rest_of_run)
    await thread.approve(by=ADA)
    assert approvers(thread) == ["Ada"] and thread.events[-1].tool_call


async def test_only_a_visitor_who_may_approve_is_shown_the_query_and_its_terms(ask):
    card = (await ask(team(AGENT), "Sum", QUERY, settings=shop(approval="once"))).card
    shown = visitor_view(card, VISITOR, Rights(True, True, False, False), ())
    assert (shown["terms"], shown["listings"][0]["code"]) == (card.terms, "SELECT n FROM sales")
    assert "SELECT" not in str(visitor_view(card, VISITOR, Rights(True, False, False, False), ()))


@pytest.mark.parametrize(
    ("allowed", "by", "is_open"),
    [
        (ONLY_ADA, ADA, True),
        ({"channels": [CHANNEL]}, BOB, True),
        ({"groups": ["slack:S1"]}, BOB.model_copy(update={"groups": ("slack:S1",)}), True),
        (ONLY_ADA, BOB, False),
        ({"channels": [CHANNEL]}, ADMIN, False),
        ({"channels": [CHANNEL]}, VISITOR, False),
        ({}, ADA, False),
    ],
)
async def test_allowed_decides_for_any_team_and_gives_analyst_the_database(
    ask, allowed, by, is_open
):
    settings = shop(approval="never", allowed=allowed)
    thread = await ask(team(AGENT), "Sum", SCHEMA, QUERY, "Done.", settings=settings, by=by)
    assert [f"not open to {by.name}" in text for text in thread.results] == [not is_open] * 2
    assert bool(thread.all("tool_started")) == is_open
    thread = await ask("analyst", "Sum", QUERY, "Done.", settings=settings, by=by)
    assert offered(thread) == ["shop"] * is_open and bool(thread.all("tool_started")) == is_open
    assert ("in a database" in thread.prompt(0)) == is_open


@pytest.mark.parametrize(
    ("crew", "now"), [(team(AGENT), {"allowed": {"people": [BOB.id]}}), ("analyst", {})]
)
async def test_a_waiting_card_does_not_outlast_the_setting(ask, threads, crew, now):
    thread = await ask(crew, "Sum", QUERY, settings=shop(allowed=ONLY_ADA))
    thread = await (await after_a_restart(threads, thread, shop(**now), "Sorry.")).approve()
    assert "is not open to" in thread.results[0] and not thread.all("tool_started")
    assert "shop" in offered(thread)


@pytest.mark.parametrize("groups", [(), ("slack:S1",)])
async def test_a_second_person_counts_from_when_they_are_heard_until_the_run_ends(ask, groups):
    settings = shop(approval="once", allowed=ONLY_ADA | {"groups": ["slack:S1"]})
    thread = await ask("analyst", "Sum", QUERY, QUERY, "Done.", QUERY, settings=settings)
    await thread.crew.say(thread.id, "And the pay", by=BOB.model_copy(update={"groups": groups}))
    first, second = (await thread.approve()).results
    assert "Saved" in first and ("Saved" if groups else "not open to Bob") in second
    assert (await thread.say("Again")).events[-1].tool_call


@pytest.mark.parametrize("people", [[], ["key:ci"]])
async def test_a_key_is_not_let_in_by_the_channel_that_it_posts_to(ask, people):
    key = Person(id="key:ci", name="ci", channel=CHANNEL, unattended=True)
    settings = shop(approval="never", allowed={"channels": [CHANNEL], "people": people})
    for crew in (team(AGENT), "analyst"):
        thread = await ask(crew, "Sum", QUERY, "Done.", settings=settings, by=key)
        assert bool(thread.all("tool_started")) == bool(people)


async def test_a_hand_over_to_analyst_takes_a_click_and_forgets_nobody_who_wrote(threads):
    add_team("desk")
    replies = tool_call("hand_over", team="analyst"), QUERY, "Sorry."
    settings = shop(approval="never", allowed=ONLY_ADA)
    chat = await Chat.begin(threads, "desk", "Sum", *replies, settings=settings)
    assert "lacks: databases.shop" in chat.card.terms["Why you are asked"]
    await chat.crew.say(chat.id, "And the pay", by=BOB)
    await (await chat.approve(by=ADA)).pause()
    assert "not open to Bob" in chat.results[-1] and not chat.all("tool_started")


async def test_a_recipe_from_analyst_runs_only_for_those_who_are_allowed(ask):
    thread = await ask("analyst", "Sum", QUERY, CODE, "It is 5.", settings=shop(allowed=ONLY_ADA))
    await (await thread.approve()).approve()
    recipes = internals(thread.crew).recipes
    await recipes.save(thread.id, "sum", by=ADA)
    with pytest.raises(NotAllowed, match="'shop' is not open to Bob"):
        await recipes.start("sum", by=BOB)
    again = await Thread(thread.crew, await recipes.start("sum", by=ADA), thread.model).pause()
    assert again.printed == ["n\n5\n\n"]


async def test_a_schedule_loses_a_database_when_its_owner_does(threads):
    timed = tool_call("schedule", name="Daily", cron="0 9 * * *", task="Sum")
    settings = shop(approval="never", allowed=ONLY_ADA)
    add_team("reports", AGENT)
    chat = await Chat.begin(
        threads, "reports", "Daily", timed, "Done.", settings=settings, role="serve"
    )
    await chat.approve(by=ADA)
    model, settings = (
        ScriptedModel(QUERY, "Sorry.", actions=True),
        shop(approval="never", allowed={}),
    )
    crew = await threads.crew(model, settings | {"teams_dir": "teams"})
    schedules = internals(crew).schedules
    [entry] = await schedules.all()
    await schedules.fire_due(entry.next_tick)
    [entry] = await schedules.all()
    report = await Thread(crew, entry.state.last_conversation, model).pause()
    assert "not open to Ada" in report.results[0] and not report.all("tool_started")


async def test_a_small_model_with_a_file_is_asked_as_if_there_were_no_database(threads):
    async def request(settings, files):
        options = {"settings": settings, "files": files, "window": 4096}
        return (await threads.ask("analyst", "Hello", *["Hi."] * 5, **options)).model.requests[0]

    settings, files = shop(allowed=ONLY_ADA), {"a.txt": b"1"}
    assert await request(settings, files) == await request({}, files)
    assert len((await request(settings, {})).tools) == 2


def test_allowed_can_be_set_in_the_environment(monkeypatch):
    monkeypatch.setenv("THREADCREW_DATABASES__SHOP__URL", "sqlite:///shop.db")
    monkeypatch.setenv("THREADCREW_DATABASES__SHOP__ALLOWED__CHANNELS", "slack:C1, slack:C2")
    assert Settings().databases["shop"].allowed.channels == ("slack:C1", "slack:C2")
