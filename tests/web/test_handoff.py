"""A visitor asks for a person. The bots' side is in tests/bots/contract/test_handoff.py."""

import asyncio
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.threads import for_ever
from tests.web.harness import bearer, python
from threadcrew import Person, Settings
from threadcrew.access import quotas
from threadcrew.crew.crew import YOU, internals
from threadcrew.errors import AlreadySettled, NotAllowed, SetupError
from threadcrew.settings.hours import next_opening, read_hours
from threadcrew.testing import tool_call

in_the_servers_loop = pytest.mark.asyncio(loop_scope="module")

TALKER = {"participants": ["ConversationAgent"]}
SHOP = {"teams": ["custom"], "staff_channel": "slack:C1", "handoff": True}
DANA = Person(id="slack:U1", name="Dana", channel="slack:C1")
NAMELESS = Person(id="console:eve@shop.example", name="eve@shop.example", is_approver=True)


def be_down(request):
    raise SetupError("The model cannot be reached.")


async def types(visitor, conversation):
    return [event["type"] for event in await visitor.events(conversation)]


@in_the_servers_loop
async def test_a_staff_channel_alone_offers_no_hand_off(launch):
    site = await launch("Hello.", team=TALKER, shop=SHOP | {"handoff": False}, actions=True)
    visitor = await site.shopper()
    conversation = await visitor.start()
    await visitor.until(conversation, "run_finished")
    assert "call_staff" not in [tool.name for tool in site.model.requests[0].tools]
    assert "handoff" not in (await visitor.post("/session")).json()
    assert (await visitor.post("/handoffs", json={"text": "Help"})).status_code == 403
    assert "no staff to call" in (await visitor.post(f"{conversation}/handoff")).text


@in_the_servers_loop
@pytest.mark.parametrize(
    ("reply", "state"),
    [
        (for_ever, "turn_started"),
        (python("print(1)"), "approval_requested"),
        ("Hi", "run_finished"),
        (be_down, "run_finished"),
    ],
)
async def test_the_button_works_whatever_the_run_is_doing_and_with_no_budget(launch, reply, state):
    shop = SHOP | {"run_code": "everyone", "limits": {"visitor": {"tokens_per_day": 1}}}
    site = await launch(reply, team=TALKER if reply == "Hi" else {"max_rounds": 5}, shop=shop)
    visitor = await site.shopper()
    conversation = await visitor.start()
    await visitor.until(conversation, state)
    clicks = await asyncio.gather(*(visitor.post(f"{conversation}/handoff") for _ in range(3)))
    assert [it.status_code for it in clicks] == [200] * 3
    await visitor.post(f"{conversation}/messages", json={"text": "Hello?"})
    expected = ["run_finished", "handoff_requested", "handoff_message"]
    assert (await types(visitor, conversation))[-3:] == expected
    store, id = internals(site.crew).store, conversation.rpartition("/")[2]
    assert (await store.inventory(id)).due_at == (await store.read(id))[-2].expires_at
    assert (await site.admin.get(conversation)).json()["status"] in (
        "stopped",
        "completed",
        "failed",
    )
    assert (await (await site.shopper()).post(f"{conversation}/handoff")).status_code == 404


@in_the_servers_loop
async def test_outside_the_hours_an_address_is_left_for_staff_alone(launch):
    later = datetime.now(UTC) + timedelta(days=2)
    hours = {"hours": f"{later:%A} 9am-5pm", "timezone": "UTC"}
    site = await launch(team=TALKER, shop=SHOP | {"handoff": hours})
    visitor, parts = await site.shopper(), internals(site.crew)
    id = (await visitor.post("/handoffs", json={"text": "Help"})).json()["id"]
    conversation = f"/conversations/{id}"
    *_, request, missed = await visitor.events(conversation)
    assert missed["opens_at"] == f"{later:%Y-%m-%d}T09:00:00Z"

    async def leave(address):
        return (
            await visitor.post(f"{conversation}/handoff/address", json={"address": address})
        ).status_code

    for wrong in ("", "ann", "ann@example", "a b@x.org", "<!here>@x.org", "a@x.org\nb", "a@x..org"):
        assert await leave(wrong) == 422, wrong
    left = [" o'neil+a@x.co.uk ", "jörg@müller.de", "ann@x.org", "ann@x.org", "more@x.org"]
    assert [await leave(each) for each in left] == [200, 200, 200, 200, 413]
    _, key = await parts.keys.create("reader", by=YOU, scopes=["read", "approve"])
    assert "ann@x.org" in (await site.admin.get(f"{conversation}/events")).text
    read = await site.http.get(f"/v1{conversation}/events", headers=bearer(key))
    assert "handoff_address" in read.text and "@x." not in read.text

    with pytest.raises(NotAllowed, match="Staff have this conversation"):
        await site.crew.say(id, "Agent, answer", by=YOU)
    with pytest.raises(NotAllowed, match="site's staff"):
        await parts.handoffs.take(
            id, request["seq"], DANA.model_copy(update={"channel": "slack:C2"})
        )
    await parts.handoffs.reply(id, request["seq"], "Good morning", {}, NAMELESS)
    assert [it.id for it in (await parts.catalogue.with_staff(None, 9)).conversations] == [id]
    ends = [parts.handoffs.end(id, request["seq"], how, DANA) for how in ("closed", "handed_back")]
    outcomes = await asyncio.gather(*ends, return_exceptions=True)
    assert {type(each) for each in outcomes} == {type(None), AlreadySettled}
    assert (await parts.catalogue.with_staff(None, 9)).conversations == ()
    shown = (await visitor.get(f"{conversation}/events")).text
    assert '"author":"Staff"' in shown and "@" not in shown
    assert site.model.requests == []


@in_the_servers_loop
async def test_a_visitor_gets_away_from_staff_who_went_quiet_and_only_work_is_usage(launch):
    site = await launch("Hello.", team=TALKER, shop=SHOP)
    visitor, handoffs = await site.shopper(), internals(site.crew).handoffs
    id = (await visitor.post("/handoffs", json={"text": "Help"})).json()["id"]
    conversation = f"/conversations/{id}"
    number = (await visitor.events(conversation))[-1]["seq"]
    await handoffs.take(id, number, DANA)
    assert (await visitor.post(f"{conversation}/handoff/cancel")).status_code == 200
    with pytest.raises(AlreadySettled, match="cancelled by the visitor, so nothing was sent"):
        await handoffs.reply(id, number, "I am back", {}, DANA)
    await visitor.post(f"{conversation}/messages", json={"text": "You, then"})
    await visitor.until(conversation, "run_finished", after=number)
    runs = internals(site.crew).catalogue.finished_runs(datetime.now(UTC) - timedelta(days=1))
    assert [run.outcome async for run in runs] == ["completed"]


@in_the_servers_loop
async def test_calls_for_staff_are_limited_whoever_makes_them(launch, monkeypatch):
    monkeypatch.setattr(quotas, "HANDOFF_PERIOD", timedelta(days=365))
    shop = SHOP | {"limits": {"visitor": {"handoffs_per_hour": 1}}}
    replies = tool_call("call_staff", reason="A refund"), "Try later."
    site = await launch(*replies, team=TALKER, shop=shop, actions=True)
    visitor = await site.shopper()
    id = (await visitor.post("/handoffs", json={"text": "Help"})).json()["id"]
    conversation = f"/conversations/{id}"
    await visitor.post(f"{conversation}/handoff/cancel")
    assert (await visitor.post(f"{conversation}/handoff")).status_code == 429
    assert (await visitor.post("/handoffs", json={"text": "Again"})).status_code == 429
    await visitor.post(f"{conversation}/messages", json={"text": "Call them for me"})
    assert (await visitor.until(conversation, "run_finished", after=5))["answer"] == "Try later."
    assert (await types(visitor, conversation)).count("handoff_requested") == 1


@in_the_servers_loop
async def test_staff_who_go_by_their_address_do_not_show_it_in_a_run_either(launch):
    site = await launch(
        python("print(1)"), team={"max_rounds": 5}, shop=SHOP | {"run_code": "everyone"}
    )
    visitor = await site.shopper()
    conversation = await visitor.start()
    id, card = (
        conversation.rpartition("/")[2],
        await visitor.until(conversation, "approval_requested"),
    )
    await site.crew.say(id, "Let me look", by=NAMELESS)
    await site.crew.decide(id, card["approval_id"], "deny", by=NAMELESS)
    shown = (await visitor.get(f"{conversation}/events")).text
    assert "Staff denied it." in shown and "eve@" not in shown


@in_the_servers_loop
async def test_the_channels_platform_must_be_registered(launch):
    with pytest.raises(SetupError, match=r"no platform 'slak'.*slack"):
        await launch(team=TALKER, shop=SHOP | {"staff_channel": "slak:C1"})


@pytest.mark.parametrize(
    ("hours", "now", "opens"),
    [
        ("Mon-Fri 9:00-17:00", "Fri 27 16:59", None),
        ("Mon-Fri 9:00-17:00", "Fri 27 17:00", "Mon 30 09:00"),  # The clocks change in between.
        ("Monday to Friday, 9am to 5:30 p.m.", "Fri 27 17:15", None),
        ("Mo\u2013Fr: 8.30\u201312, 13\u201317; Sat 10-noon", "Fri 27 12:30", "Fri 27 13:00"),
        ("Tues & Thurs 9-17 and weekends from 10am until 2pm", "Fri 27 10:00", "Sat 28 10:00"),
        ("Fri 22:00-02:00", "Sat 28 01:00", None),
        ("Sat-Mon 6pm-midnight", "Sun 29 23:59", None),
        ("every day 0-24", "Fri 27 03:00", None),
        ("Fri 9-5pm", "Fri 27 18:00", "Fri 03 09:00"),
    ],
)
def test_hours_are_read_as_people_write_them(hours, now, opens):
    berlin = ZoneInfo("Europe/Berlin")
    at = datetime.strptime(f"2026-03 {now}", "%Y-%m %a %d %H:%M").replace(tzinfo=berlin)
    found = next_opening(read_hours(hours), berlin.key, at)
    assert (found and f"{found.astimezone(berlin):%a %d %H:%M}") == opens


@pytest.mark.parametrize(
    ("terms", "advice"),
    [
        ({"hours": "Mon-Fri 9-5"}, "morning or evening"),
        ({"hours": "Mon-Fri 1:00-5:00"}, "morning or evening"),
        ({"hours": "Mon 7-9pm"}, "morning or evening"),
        ({"hours": "9:00-17:00"}, "no days before it"),
        ({"hours": ["Mon 9-17", "Sat"]}, "ends without times"),
        ({"hours": "Mon 9-17, Sun closed"}, "'closed' is no day"),
        ({"hours": "Mon 9-17 CET"}, "'cet' is no day"),
        ({"hours": "Mon 9:00-25:00"}, "no time of day"),
        ({"hours": "Mon 900-1700"}, "cannot be read"),
        ({"hours": "Mon 9-17", "timezone": None}, "need a timezone"),
        ({"timezone": "Berlin"}, "Europe/Berlin"),
    ],
)
def test_unclear_hours_are_refused(terms, advice):
    with pytest.raises(SetupError, match=advice):
        Settings(_env_file=None, sites={"shop": {"handoff": {"timezone": "UTC"} | terms}})
