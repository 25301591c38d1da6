"""Transports, tokens, the manifest and the doctor."""

import asyncio
import json
import subprocess
import sys
from types import SimpleNamespace

import aiohttp
import jsonschema
import pytest

from tests.support.services import SPECS_DIR
from tests.support.slack import reference
from tests.support.slack.delivery import NotAcknowledged, signed
from tests.support.slack.server import BOT_TOKEN, METHODS
from threadcrew import Settings, ThreadcrewError
from threadcrew.crew.crew import internals
from threadcrew.store.interface import StoreError
from threadcrew_bots.slack import transports, trial
from threadcrew_bots.slack.manifest import manifest

both_transports = pytest.mark.parametrize("platform", ["slack-socket", "slack-http"])


@both_transports
async def test_what_could_not_be_stored_is_not_acknowledged(office, chat, slack, monkeypatch):
    async def refuse(record):
        raise StoreError("The disk is full.")

    await office.open("At last.")
    room, slack.deadline = chat.room(), 0.5
    with monkeypatch.context() as patch:
        patch.setattr(internals(office.crew).records, "put", refuse)
        with pytest.raises(NotAcknowledged):
            await office.ada.ask("Hello")
        slack.deadline = 20
        await office.ada.command("Hello")
        assert office.ada.told == ["The disk is full."]
    await slack.announce(room, room.messages[0], retry=1)
    await office.sees(await office.thread(), "At last")


@both_transports
async def test_an_acknowledgement_waits_for_neither_downloads_nor_posts(office, slack):
    await office.open()
    slack.fault("users.info", "hold", times=9)
    await office.ada.ask("Hello", files={"a.txt": b"a"})
    await office.ada.command("Hello")
    assert len(await internals(office.crew).records.of_kind("slack.inbox")) == 2


@pytest.mark.parametrize("platform", ["slack-http"])
async def test_only_a_fresh_signed_request_is_heard(office):
    async def post(body, headers):
        headers = {"Content-Type": "application/json", **headers}
        url = f"{office.url}/slack/events"
        async with aiohttp.request("POST", url, data=body, headers=headers) as answer:
            return answer.status, await answer.text()

    await office.open()
    body = json.dumps({"type": "url_verification", "challenge": "prove-it"})
    status, text = await post(body, signed(body))
    assert status == 200 and "prove-it" in text
    for headers in ({}, signed(body, secret="wrong"), signed(body, age=301)):
        assert (await post(body, headers))[0] == 401
    for nonsense in (b"\xff", "[1]", '{"event": 1', '{"event": {"type": []}, "user": 3}'):
        assert (await post(nonsense, {"X-Slack-Request-Timestamp": "x"}))[0] == 401
    assert (await post("x" * (2**20 + 1), {}))[0] == 413


@pytest.mark.parametrize("platform", ["slack-http"])
async def test_a_command_is_taken_from_the_moment_that_the_server_answers(
    office, slack, monkeypatch
):
    async def slow_import(*_):
        await asyncio.Event().wait()

    with monkeypatch.context() as patch:
        patch.setattr("threadcrew_bots.slack.asyncio", SimpleNamespace(to_thread=slow_import))
        await office.open("Here.", wait=False)
    slack.delivery.request_urls = [f"{office.url}/slack/events"]
    await office.ada.command("Hello")
    await office.sees(await office.thread(), "Here.")


async def test_there_is_no_route_in_socket_mode(office, chat):
    chat.needs_web = True
    await office.open()
    async with aiohttp.request("POST", f"{office.url}/slack/events", data="{}") as answer:
        assert answer.status == 404


async def test_a_socket_that_is_recycled_or_dropped_is_opened_again(
    office, chat, slack, monkeypatch
):
    monkeypatch.setattr(transports, "STALL_SECONDS", 0.6)
    await office.open("One.", "Two.")
    delivery = slack.delivery
    await delivery.sockets[0].send_json({"type": "disconnect", "reason": "refresh_requested"})
    await office.until(lambda: delivery.opened > 1 and len(delivery.sockets) == 1)
    await office.ending(await office.ada.ask("First"))

    slack.is_down = True
    await delivery.sockets[0].close()
    await office.until(lambda: office.options.states["slack"]() == "connecting")
    slack.is_down = False
    await office.until(lambda: office.options.states["slack"]() == "connected")
    await office.ending(await office.ada.ask("Second"))


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"slack_bot_token": "xoxb-wrong-token"}, "Slack refused SLACK_BOT_TOKEN"),
        ({"slack_app_token": "xapp-wrong-token"}, "Slack refused SLACK_APP_TOKEN"),
        ({"slack_app_token": ""}, "Set SLACK_APP_TOKEN"),
    ],
)
async def test_a_bad_token_names_its_fix_and_leaves_the_server_up(
    office, chat, slack, caplog, settings, remedy
):
    chat.needs_web = True
    await office.open(wait=False, **settings)
    await office.until(lambda: remedy in caplog.text)
    assert await chat.state(office.url) == "misconfigured" and slack.calls.total() <= 2
    with pytest.raises(ThreadcrewError, match=remedy):
        await trial(Settings(**chat.settings | settings))
    assert "wrong-token" not in caplog.text and BOT_TOKEN not in caplog.text


async def test_the_bot_waits_for_a_slack_that_is_down_at_the_start(office, chat, slack):
    slack.is_down = True
    await office.open("Here.", wait=False)
    await office.until(lambda: slack.calls["auth.test"])
    slack.is_down = False
    await chat.connected([office.options])
    await office.ending(await office.ada.ask("Hello"))


async def test_doctor_checks_scopes_and_agents_keep_their_names_without_one(office, chat, slack):
    settings = Settings(**chat.settings)
    assert await trial(Settings()) is None
    assert "signed in to Acme, in Socket Mode. It has every scope" in await trial(settings)
    slack.scopes.remove("chat:write.customize")
    assert "lacks chat:write.customize (for showing" in (await trial(settings)).finding
    await office.open("Hello.")
    await office.sees(await office.ada.ask("Hi"), "CodeGenAgent\nHello")
    slack.scopes.remove("chat:write")
    with pytest.raises(ThreadcrewError, match=r"lacks chat:write .* reinstall"):
        await trial(settings)


async def test_the_commands_print_a_manifest_and_import_no_sdk():
    program = (
        "import sys\nfrom threadcrew.cli import main\ntry: main()\n"
        "finally: assert not {'slack_sdk', 'discord', 'aiohttp'} & sys.modules.keys()"
    )
    command = [sys.executable, "-c", program, "slack", "manifest", "--url", "https://a.example/x/"]
    printed = json.loads(await asyncio.to_thread(subprocess.check_output, command))
    route = "https://a.example/x/slack/events"
    assert printed["settings"]["interactivity"]["request_url"] == route
    assert printed["features"]["slash_commands"][0]["url"] == route
    assert printed["settings"]["socket_mode_enabled"] is False


@pytest.mark.parametrize("url", [None, "https://crew.example.com"])
def test_the_manifest_is_valid_and_asks_for_no_scope_without_a_use(url):
    made = manifest(Settings(slack_user_groups=True, slack_command="/agents"), "Our Crew", url)
    for path in SPECS_DIR.glob("slack-manifest/*.json"):
        jsonschema.validate(made, json.loads(path.read_text()))
    for_methods = {scope for scope, _ in METHODS.values()} | {"chat:write.customize", "commands"}
    for_events = {
        f"{event.removeprefix('message.')}:history" if "." in event else "app_mentions:read"
        for event in made["settings"]["event_subscriptions"]["bot_events"]
        if event != "app_home_opened"
    }
    assert set(made["oauth_config"]["scopes"]["bot"]) == (for_methods | for_events) - {None}
    assert made["features"]["slash_commands"][0]["command"] == "/agents"
    with pytest.raises(ThreadcrewError, match="only https"):
        manifest(Settings(), "Crew", "http://crew.example.com")


async def test_the_local_slack_refuses_what_slack_refuses(chat, slack):
    async def error(method, **args):
        headers = {"Authorization": f"Bearer {BOT_TOKEN}"}
        url = f"{slack.url}/api/{method}"
        async with aiohttp.request("POST", url, json=args, headers=headers) as answer:
            return (await answer.json()).get("error")

    here, elsewhere = chat.room().id, slack.workspace.add_channel(has_bot=False).id
    long = [{"type": "context", "elements": [{"type": "mrkdwn", "text": "x" * 3001}]}]
    assert await error("chat.postMessage", channel=here, blocks=long) == "invalid_blocks"
    assert await error("chat.postMessage", channel=elsewhere, text="x") == "not_in_channel"
    assert await error("usergroups.list") == "missing_scope"
    assert await error("chat.postMessage", channel=here, text="<!here> https://a.example") is None
    assert {"<!here>", "https://a.example"} <= set(chat.mischief)
    slack.minute = 60
    answers = [await error("chat.delete", channel=here, ts="1") for _ in range(51)]
    assert answers[-2:] == ["message_not_found", "ratelimited"]
    for method, (scope, per_minute) in METHODS.items():
        if scope and (spec := reference.method(method)):
            assert scope in spec["scope"]["bot"]
            assert {"t2": 20, "t3": 50, "t4": 100}.get(
                spec["rate_limits"], per_minute
            ) == per_minute
