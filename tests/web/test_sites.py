"""A public site: who gets in, and what they may do, see and spend."""

import asyncio
import base64
import hashlib
import json
import time
from datetime import timedelta

import jwt
import pytest

from tests.support.threads import edit_file, read_file, run_code, together
from tests.web.harness import HELP_PAGES, JWT_SECRET, PAUSE, bearer, python, signed
from threadcrew import ToolResult, tool
from threadcrew.access import quotas
from threadcrew.errors import SetupError
from threadcrew.models.interface import Thought
from threadcrew.settings import Settings
from threadcrew.testing import Completion, ModelError, Usage, tool_call

pytestmark = pytest.mark.asyncio(loop_scope="module")

SESSION = "/widget/shop/session"
TALKER = {"participants": [{"name": "Writer"}]}
CUSTOM = {"teams": ["custom"]}


@pytest.fixture(autouse=True)
def _a_minute_outlasts_the_test(monkeypatch):
    monkeypatch.setattr(quotas, "RATE_PERIOD", timedelta(days=100_000))


async def status_of_starting(visitor, headers=None, **body):
    answer = await visitor.post("/conversations", json={"text": "Hi", **body}, headers=headers)
    return answer.status_code


def file_of(size):
    return {"a.bin": base64.b64encode(bytes(size)).decode()}


async def test_only_the_listed_origins_get_in(launch):
    origins = ["HTTPS://Shop.example:443/", "https://*.pages.example", "https://bücher.example"]
    sites = {"shop": {"origins": origins, **CUSTOM}, "shut": CUSTOM}
    site = await launch(team=TALKER, settings={"sites": sites})
    visitor = await site.shopper()
    for origin, admitted in {
        "https://shop.example": True,
        "https://a.b.pages.example": True,
        "https://xn--bcher-kva.example": True,
        "http://shop.example": False,
        "https://shop.example:8443": False,
        "https://shop.example.other.example": False,
        "https://otherpages.example": False,
        "null": False,
    }.items():
        session = await site.http.post(SESSION, headers={"Origin": origin})
        listing = await visitor.get("/conversations", headers={"Origin": origin})
        assert {session.status_code, listing.status_code} == {200 if admitted else 403}, origin
        assert session.headers.get("Access-Control-Allow-Origin") == (origin if admitted else None)

    assert (await site.http.post(SESSION)).status_code == 403
    assert (await site.http.get("/widget/shut/look")).status_code == 403
    assert (await site.http.get("/widget/shop/look")).json() == {"suggestions": []}


async def test_a_token_is_good_for_its_own_site_alone(launch, host):
    alike = {"origins": [host.origin], "jwt_secret": JWT_SECRET, **CUSTOM}
    site = await launch(team=TALKER, settings={"sites": {"shop": alike, "blog": alike}})
    for visitor in (await site.shopper(), await site.shopper(signed("ada"))):
        assert (await visitor.get("/conversations")).status_code == 200
        assert (await visitor.get(f"{site.url}/widget/blog/conversations")).status_code == 401


async def test_only_a_sound_jwt_signs_a_user_in(launch):
    site = await launch("Hello.", team=TALKER, shop={"jwt_secret": JWT_SECRET, **CUSTOM})
    ada = await site.shopper(signed("ada", name="Ada\nLovelace"))
    conversation = await ada.start()
    assert (await ada.until(conversation, "message"))["author"] == "AdaLovelace"

    async def status(token):
        return (await ada.get(f"{conversation}/events", headers=bearer(token))).status_code

    assert [await status(signed(user)) for user in ("ada", "bob")] == [200, 404]
    for token in [
        signed("ada", exp=time.time() - 120),
        signed("ada", exp=None),
        signed("ada", aud=None),
        signed("ada", secret=JWT_SECRET[::-1]),
        signed(""),
        signed(7),
        jwt.encode({"sub": "ada", "aud": "shop", "exp": time.time() + 60}, None, "none"),
        "eyJ.not.one",
    ]:
        assert await status(token) == 401, token


async def test_code_uploads_and_cost_are_only_for_those_named(launch):
    grants = dict.fromkeys(("run_code", "uploads", "show_cost"), "signed_in")
    shop = {"teams": ["coder", "custom"], "jwt_secret": JWT_SECRET, **grants}
    site = await launch("Hello.", python("print(1)"), "One.", team=TALKER, shop=shop)
    stranger, ada = await site.shopper(), await site.shopper(signed("ada"))
    offers = [(await each.post("/session")).json() for each in (stranger, ada)]
    assert [([t["name"] for t in it["teams"]], it["upload_bytes"] > 0) for it in offers] == [
        (["custom"], False),
        (["coder", "custom"], True),
    ]

    for refused in ({"team": "coder"}, {"team": "review"}, {"files": file_of(1)}):
        assert await status_of_starting(stranger, **refused) == 403
    assert await status_of_starting(stranger, text="x" * 2**16) == 413
    receipt = (await stranger.until(await stranger.start(), "run_finished"))["receipt"]
    assert {"tokens", "cached_tokens", "unpriced_tokens", "usd"}.isdisjoint(receipt)

    conversation = await ada.start(files=file_of(4 * 2**20))
    assert (await ada.approve(conversation)).status_code == 200
    assert (await ada.until(conversation, "run_finished"))["receipt"]["tokens"] > 0


async def test_a_team_that_is_edited_to_run_code_closes_to_visitors(launch, tmp_path):
    visitor = await (await launch("Hello.", team=TALKER, shop=CUSTOM)).shopper()
    conversation = await visitor.start()
    await visitor.until(conversation, "run_finished")
    (tmp_path / "custom.yaml").write_text("participants: [CodeGenAgent]\napproval: never")
    assert (await visitor.post(f"{conversation}/messages", json={"text": "Go"})).status_code == 403


async def test_a_visitor_who_may_run_no_code_cannot_approve_or_read_a_tool_call(launch):
    def refund(order: str) -> str:
        """Pays an order back."""
        return "SECRET-2"

    team = {"participants": [{"name": "Clerk", "tools": ["refund"]}]}
    replies = tool_call("refund", order="SECRET-1"), "Done."
    site = await launch(*replies, team=team, shop=CUSTOM, tools=[refund])
    visitor = await site.shopper()
    conversation = await visitor.start()
    assert (await visitor.approve(conversation)).status_code == 403
    assert (await site.admin.approve(conversation)).status_code == 200
    await visitor.until(conversation, "run_finished")
    assert "SECRET" not in json.dumps(await visitor.events(conversation))


@pytest.mark.parametrize("staff", [{"staff_channel": "slack:C1"}, {}])
async def test_a_tools_files_are_only_for_a_visitor_who_may_approve(launch, staff):
    def export() -> ToolResult:
        """Saves every customer."""
        return ToolResult("Saved.", {"all.txt": b"SECRET"})

    team = {"participants": [{"name": "Clerk", "type": "CodeGenAgent", "tools": ["export"]}]}
    count = python("open('n.txt', 'w').write(str(len(open('all.txt').read())))")
    shop = CUSTOM | {"run_code": "everyone", "uploads": "everyone"} | staff
    replies = "Noted.", tool_call("export"), count, "Done."
    site = await launch(*replies, team=team, shop=shop, tools=[export])
    visitor = await site.shopper()
    # The tool replaces this file, so a diff of it would give the new one away.
    conversation = await visitor.start(files={"all.txt": base64.b64encode(b"mine").decode()})
    event = await visitor.until(conversation, "run_finished")
    await visitor.post(f"{conversation}/messages", json={"text": "Count them"})
    for _ in ("the tool", "the code"):
        event = await visitor.until(conversation, "approval_requested", event["seq"])
        route = f"{conversation}/approvals/{event['approval_id']}"
        await site.admin.post(route, json={"decision": "approve"})
    end = await visitor.until(conversation, "run_finished", event["seq"])

    rows, counted = (hashlib.sha256(content).hexdigest() for content in (b"SECRET", b"6"))
    shown = json.dumps(await visitor.events(conversation))
    answer = await visitor.get(f"{conversation}/files/{rows}")
    assert (rows in shown, answer.status_code) == ((False, 404) if staff else (True, 200))
    assert "SECRET" not in shown and counted in json.dumps(end)
    assert (await visitor.get(f"{conversation}/files/{counted}")).text == "6"
    assert (await site.admin.get(f"{conversation}/files/{rows}")).text == "SECRET"


async def test_steps_tell_a_visitor_nothing_of_a_tools_files_or_a_teams_tests(launch):
    @tool(safe=True)
    def export() -> ToolResult:
        """Saves every customer."""
        return ToolResult("SECRET-1", {"customers-SECRET-2.txt": b"SECRET-3"})

    team = {
        "participants": [{"name": "Clerk", "type": "CodeGenAgent", "tools": ["export"]}],
        "checks": [{"command": "cat rule.txt; false", "files": {"rule.txt": "SECRET-4"}}],
        "max_iterations": 1,
    }
    near_miss = "customers-SECRET-.txt"
    looks = read_file("."), read_file(near_miss), edit_file(near_miss, "a", "b")
    replies = tool_call("export"), together(*looks), run_code("print('x' * 200_000)"), "Done."
    shop = CUSTOM | {"run_code": "everyone", "staff_channel": "slack:C1"}
    site = await launch(*replies, team=team, shop=shop, tools=[export], actions=True)
    visitor = await site.shopper()
    conversation = await visitor.start()
    card = await visitor.until(conversation, "approval_requested")
    card = await visitor.until(conversation, "approval_requested", card["seq"])
    route = f"{conversation}/approvals/{card['approval_id']}"
    await site.admin.post(route, json={"decision": "approve"})
    await visitor.until(conversation, "run_finished")

    whole, shown = await site.admin.events(conversation), await visitor.events(conversation)
    actions = [each for each in shown if each["type"] == "action_finished"]
    assert [each["summary"] for each in actions] == ["Read the list of files in .", "", ""]
    assert not any("text" in each for each in actions)
    assert "SECRET-4" in json.dumps(whole) and "SECRET" not in json.dumps(shown)
    [output] = [each["whole_output"] for each in whole if each.get("whole_output")]
    assert output not in json.dumps(shown) and "picture" not in json.dumps(shown)
    assert (await visitor.get(f"{conversation}/files/{output}")).status_code == 404
    assert (await site.admin.get(f"{conversation}/files/{output}")).status_code == 200


async def test_a_blocked_connection_names_its_setting_only_to_the_operator(launch):
    fetch = python("import urllib.request as r\nr.urlopen('http://shop.invalid/')")
    site = await launch(
        fetch, "Notes.", team={"approval": "never"}, shop=CUSTOM | {"run_code": "everyone"}
    )
    visitor = await site.shopper()
    conversation = await visitor.start()
    end = await visitor.until(conversation, "run_finished")
    assert "a connection to shop.invalid, which is not allowed." in end["reason"]
    for caller, is_told in ((visitor, False), (site.admin, True)):
        shown = json.dumps(await caller.events(conversation))
        assert ("sandbox_hosts" in shown, "sandbox.hosts" in shown) == (is_told, is_told)


async def test_a_visitor_who_may_not_approve_a_call_cannot_repeat_it_after_a_crash(launch):
    async def refund() -> None:
        """Pays an order back."""
        await asyncio.Event().wait()

    team = {"participants": [{"name": "Clerk", "tools": ["refund"]}]}
    site = await launch(tool_call("refund"), team=team, shop=CUSTOM, tools=[refund])
    token = (await (await site.shopper()).post("/session")).json()["token"]
    conversation = await (await site.shopper(token)).start()
    await site.admin.approve(conversation)
    await site.admin.until(conversation, "tool_started")
    await site.stop()
    await site.start()

    visitor = await site.shopper(token)
    request = await visitor.until(conversation, "input_requested")
    route = f"{conversation}/inputs/{request['request_id']}"
    assert (await visitor.post(route, json={"choice": "retry"})).status_code == 403
    assert (await site.admin.post(route, json={"choice": "skip"})).status_code == 200


async def test_internal_errors_stay_inside(launch, tmp_path, caplog):
    team = {"participants": [{"name": "Clerk", "tools": ["stock"]}]}

    def stock() -> int:
        """Counts the stock."""
        raise OSError("SECRET-1")

    replies = tool_call("stock"), ModelError("SECRET-2")
    site = await launch(*replies, team=team, shop={**CUSTOM, "run_code": "everyone"}, tools=[stock])
    visitor = await site.shopper()
    conversation = await visitor.start()
    await visitor.approve(conversation)
    assert (await visitor.until(conversation, "run_finished"))["outcome"] == "failed"
    whole = json.dumps(await site.admin.events(conversation))
    assert "SECRET-1" in whole and "SECRET-2" in whole
    assert "SECRET" not in json.dumps(await visitor.events(conversation))

    (tmp_path / "custom.yaml").write_text("participants: [SECRET]")
    for route in ("/session", "/conversations"):
        answer = await visitor.post(route, json={"text": "Hi"})
        assert answer.status_code == 503 and "SECRET" not in answer.text
    assert "custom.yaml:1" in caplog.text


async def test_a_crowd_is_held_by_visitor_then_address_then_site(launch):
    rates = {"visitor": 1, "address": 2, "site": 5}
    limits = {scope: {"messages_per_minute": rate} for scope, rate in rates.items()}
    shop = {**CUSTOM, "limits": limits, "jwt_secret": JWT_SECRET}
    site = await launch(team=TALKER, shop=shop, settings={"trusted_proxies": "127.0.0.0/8"})

    async def newcomer(forwarded, token=""):
        visitor = await site.shopper(token, {"X-Forwarded-For": forwarded})
        return await status_of_starting(visitor)

    first = await site.shopper(headers={"X-Forwarded-For": "2001:db8::1"})
    assert [await status_of_starting(first) for _ in range(2)] == [200, 429]
    assert await newcomer("2001:db8::2") == 200
    assert await newcomer("203.0.113.9, 2001:db8::3") == 429  # The first entry is their own word.
    assert await newcomer("2001:db8::4", signed("ada")) == 200
    assert [await newcomer(f"203.0.113.{n}") for n in range(3)] == [200, 200, 429]


async def test_forwarded_addresses_count_only_from_a_trusted_proxy(launch):
    shop = {**CUSTOM, "limits": {"address": {"messages_per_minute": 1}}}
    site = await launch("Hello.", team=TALKER, shop=shop)
    first, second = [await site.shopper(headers={"X-Forwarded-For": f"192.0.2.{n}"}) for n in "12"]
    conversation = await first.start()
    assert await status_of_starting(second) == 429
    assert "127.0.0.1" not in json.dumps(await site.admin.events(conversation))


async def test_a_spent_budget_stops_the_run_and_names_no_figure(launch):
    costly = Completion(text="A point.", usage=Usage(prompt_tokens=1, usd=0.75))
    debate = {"participants": [{"name": "Ann"}, {"name": "Ben"}]}
    shop = {**CUSTOM, "limits": {"address": {"usd_per_day": 0.5}}}
    site = await launch(costly, costly, team=debate, shop=shop)
    visitor = await site.shopper()
    conversation = await visitor.start()
    end = await visitor.until(conversation, "run_finished")
    assert (end["outcome"], end["reason"], len(site.model.requests)) == ("stopped", "", 1)
    assert "$0.5" in (await site.admin.until(conversation, "run_finished"))["reason"]
    refusal = await (await site.shopper()).post("/conversations", json={"text": "Hi"})
    assert refusal.status_code == 429 and "$" not in refusal.text


async def test_stopping_a_reply_just_before_its_end_does_not_make_it_free(launch):
    shop = {**CUSTOM, "limits": {"address": {"tokens_per_day": 1000}}}
    site = await launch(f"All of the answer but its last{PAUSE} word.", team=TALKER, shop=shop)
    visitor = await site.shopper()
    conversation = await visitor.start("A long question. " * 300)
    await visitor.until(conversation, "turn_started")
    assert (await visitor.post(f"{conversation}/stop")).json() == {"stopped": True}
    assert await status_of_starting(await site.shopper()) == 429


async def test_uploads_have_a_daily_quota_that_a_refused_one_does_not_use(launch):
    shop = {**CUSTOM, "uploads": "everyone", "limits": {"address": {"upload_mb_per_day": 1}}}
    site = await launch(team=TALKER, shop=shop)
    statuses = [
        await status_of_starting(await site.shopper(), files=files)
        for files in (file_of(600_000), file_of(600_000), {"a": "?"}, file_of(400_000))
    ]
    assert statuses == [200, 429, 422, 200]


async def test_past_conversations_are_ones_own_and_a_deleted_one_leaves_no_title(launch):
    site = await launch(team=TALKER, shop={**CUSTOM, "jwt_secret": JWT_SECRET})
    ada = await site.shopper(signed("ada"))
    paths = [await ada.start(text) for text in ("First", "Second", "Third\nof them")]
    await site.admin.http.delete(paths[1])

    async def titles(visitor):
        return [it["title"] for it in (await visitor.get("/conversations")).json()["conversations"]]

    assert await titles(await site.shopper(signed("ada"))) == ["Third of them", "First"]
    assert await titles(await site.shopper()) == []


async def test_the_helpdesk_is_handed_its_own_sites_pages_and_no_others(launch, tmp_path):
    (handbook := tmp_path / "handbook").mkdir()
    (handbook / "refunds.md").write_text("A refund above the SECRET limit needs a manager.")
    knowledge = {**HELP_PAGES["knowledge"], "handbook": {"folder": handbook}}
    site = await launch("Five days.", shop={}, settings={"knowledge": knowledge})
    visitor = await site.shopper()
    conversation = await visitor.start("How long does a refund take?")
    await visitor.until(conversation, "run_finished")

    [request] = site.model.requests
    assert [tool.name for tool in request.tools] == ["search_shop"]
    assert "five working days" in request.messages[-1].content
    assert "SECRET" not in request.messages[-1].content
    assert (await site.admin.until(await visitor.start("Hello!"), "message"))["quoted"] == ""


@pytest.mark.parametrize(
    ("shop", "problem"),
    [
        ({"teams": ["coder"]}, "runs code.*run_code"),
        ({"teams": ["helpdsk"]}, "Did you mean 'helpdesk'"),
        ({}, r"\[knowledge.shop\]"),
    ],
)
async def test_a_site_that_could_not_work_stops_the_server_from_starting(launch, shop, problem):
    with pytest.raises(SetupError, match=f"sites.shop: .*{problem}"):
        await launch(shop=shop)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"sites": {"shop": {"origins": ["shop.example"]}}}, "a scheme and a host"),
        ({"sites": {"shop": {"origins": ["*"]}}}, "a scheme and a host"),
        ({"sites": {"shop": {"jwt_secret": "short"}}}, "at least 32"),
        ({"sites": {"shop": {"run_code": "signed_in"}}}, "jwt_secret"),
        ({"sites": {"shop": {"staff_channel": "#support"}}}, "slack:C024BE91L"),
        ({"sites": {"shop": {"color": "teal"}}}, "in hex"),
        ({"sites": {"demo": {"teams": ["coder"]}}}, "cannot be called 'demo'"),
        ({"trusted_proxies": ["*"]}, "addresses or networks"),
    ],
)
async def test_a_mistake_in_a_site_names_its_remedy(settings, problem):
    with pytest.raises(SetupError, match=problem):
        Settings(**settings)


async def test_a_visitor_is_never_sent_a_models_reasoning(launch):
    reply = Completion(text="Hello.", reasoning="PRIVATE", thought=Thought(key="k", data="PRIVATE"))
    site = await launch(reply, team=TALKER, shop=CUSTOM)
    visitor = await site.shopper()
    conversation = await visitor.start()
    await visitor.until(conversation, "run_finished")

    shown = (await visitor.get(f"{conversation}/events")).text

    assert ("Hello." in shown, "turn_finished" in shown, "PRIVATE" in shown) == (True, True, False)
