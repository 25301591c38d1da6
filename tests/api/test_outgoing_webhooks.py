"""Reports to a receiver on loopback, which verifies each with the standardwebhooks library."""

import asyncio
import secrets
from collections import deque
from datetime import timedelta

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from standardwebhooks import Webhook

from tests.api.asking import SECRET, ask, until
from tests.support.threads import team
from tests.web.harness import PATIENCE_SECONDS, python
from threadcrew import Crew, Person, Settings
from threadcrew.automation import outgoing_webhooks
from threadcrew.crew.crew import internals
from threadcrew.engine import sweep
from threadcrew.errors import SetupError
from threadcrew.settings.webhooks import OutgoingWebhook
from threadcrew.testing import ScriptedModel

SILENCE = "silence"


class Receiver:
    def __init__(self):
        self.answers, self.otherwise = deque(), 204
        self.attempts, self.taken = [], []

    async def handle(self, request):
        payload = Webhook(SECRET).verify(await request.read(), dict(request.headers))
        self.attempts.append((request.path, request.headers["webhook-id"]))
        status = self.answers.popleft() if self.answers else self.otherwise
        if status == SILENCE:
            outgoing_webhooks.TIMEOUT_SECONDS = PATIENCE_SECONDS  # For the attempts after this.
            await asyncio.Event().wait()
        if status == 204:
            self.taken.append(payload)
        return web.Response(status=status, headers={"Location": "/elsewhere"})

    def settings(self, **options):
        return {"outgoing_webhooks": {"ops": {"url": self.url, "secret": SECRET, **options}}}

    async def has(self, count):
        await until(lambda: len(self.taken) >= count)
        return [payload["type"] for payload in self.taken]


@pytest.fixture
async def receiver(monkeypatch):
    monkeypatch.setattr(sweep, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(outgoing_webhooks, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(outgoing_webhooks, "LONGEST_PAUSE_SECONDS", 0.05)
    receiver = Receiver()
    async with RawTestServer(receiver.handle) as server:
        receiver.url = str(server.make_url("/token-in-the-path"))
        yield receiver


async def test_a_card_and_a_result_are_reported_and_signed(launch, receiver):
    server = await launch(python("print(1)"), "Voilà 🙂", **receiver.settings())
    status, path = await ask(await server.key())
    await receiver.has(1)
    await server.admin.approve(path)

    assert await receiver.has(2) == ["approval_requested", "run_finished"]
    card, end = (payload["data"] for payload in receiver.taken)
    assert card == {
        "conversation": status["id"],
        "team": "coder",
        "requester": "key:ci",
        "event": status["awaiting"],
    }
    assert end["event"]["answer"] == "Voilà 🙂"


@pytest.mark.parametrize(
    "events", [["message", "run_finished"], ["handoff_requested", "handoff_ended"]]
)
async def test_a_hand_off_is_reported_only_to_those_who_list_it(threads, receiver, events):
    settings = {"sites": {"shop": {"handoff": True}}, **receiver.settings(events=events)}
    visitor = Person(id="web:shop:1", name="Visitor", site="shop")
    talker = team("ConversationAgent")
    thread = await threads.ask(
        talker, "Hi", "Hello.", "Bye.", by=visitor, settings=settings, role="serve"
    )
    handoffs = internals(thread.crew).handoffs
    await handoffs.request(thread.id, visitor)
    await thread.crew.say(thread.id, "For staff", by=visitor)
    await handoffs.leave_address(thread.id, "ann@example.com", visitor)
    await handoffs.cancel(thread.id, visitor)
    await thread.say("Bye", by=visitor)
    expected = ["message", "message", "run_finished"] * 2 if "message" in events else events
    assert await receiver.has(len(expected)) == expected
    assert {each["data"]["team"] for each in receiver.taken} == {"test"}


async def test_other_teams_and_cards_that_wait_for_nobody_are_left_out(launch, receiver):
    teams = {"quick": {"approval": "never"}}
    replies = ("Hello.", python("print(1)"), "Done.")
    server = await launch(*replies, teams=teams, **receiver.settings(teams=["Quick"]))
    await ask(server.admin, team="talker")
    await ask(server.admin, team="quick")
    assert await receiver.has(1) == ["run_finished"]
    assert receiver.taken[0]["data"]["team"] == "quick"


async def test_a_failure_is_retried_in_order_and_no_redirect_is_followed(
    launch, receiver, monkeypatch, caplog
):
    monkeypatch.setattr(outgoing_webhooks, "TIMEOUT_SECONDS", 0.2)
    receiver.answers += [SILENCE, 500, 307]
    server = await launch("Hello.", **receiver.settings(events="message, run_finished"))
    await ask(server.admin)

    assert await receiver.has(3) == ["message", "message", "run_finished"]
    assert len(set(receiver.attempts[:4])) == 1 and len(set(receiver.attempts)) == 3
    assert {path for path, _ in receiver.attempts} == {"/token-in-the-path"}
    assert "answered 307" in caplog.text and "token-in-the-path" not in caplog.text


@pytest.mark.parametrize(("status", "patience"), [(410, timedelta(days=3)), (500, timedelta())])
async def test_an_event_that_is_given_up_holds_no_other_back(
    launch, receiver, monkeypatch, caplog, status, patience
):
    monkeypatch.setattr(outgoing_webhooks, "GIVE_UP_AFTER", patience)
    receiver.answers.append(status)
    await ask((await launch("Hello.", **receiver.settings(events=["message"]))).admin)

    await receiver.has(1)
    assert receiver.taken[0]["data"]["event"]["text"] == "Hello."
    assert "gives up on event 2" in caplog.text


async def test_a_restart_loses_nothing_and_repeats_nothing_that_was_taken(launch, receiver):
    receiver.otherwise = 503
    server = await launch("One.", "Two.", **receiver.settings())
    _, path = await ask(server.admin)
    await until(lambda: receiver.attempts)
    await server.stop()

    receiver.otherwise = 204
    await server.start()
    await server.admin.post(f"{path}/messages", json={"text": "More"})
    await receiver.has(2)
    assert [payload["data"]["event"]["answer"] for payload in receiver.taken] == ["One.", "Two."]
    assert len(set(receiver.attempts)) == 2


async def test_a_setup_that_can_send_nothing_is_logged(launch, receiver, monkeypatch, caplog):
    monkeypatch.setattr(OutgoingWebhook, "is_on_loopback", False)
    monkeypatch.setenv("HTTPS_PROXY", "nonsense://127.0.0.1")
    monkeypatch.setenv("https_proxy", "nonsense://127.0.0.1")
    await launch(**receiver.settings(allow_http=True))
    await until(lambda: "The webhook ops sends nothing" in caplog.text)


async def test_workers_on_redis_send_each_event_once(receiver, redis_server, sandbox_settings):
    store = {"redis_url": redis_server.url, "redis_prefix": secrets.token_hex(4)}
    settings = Settings(**store, **sandbox_settings, **receiver.settings())
    model = ScriptedModel(*["Hello."] * 10)
    async with (
        Crew(settings, model=model, role="serve") as one,
        Crew(settings, model=model, role="serve") as other,
    ):
        ids = [await crew.start("coder", "Hi") for crew in [one, other] * 5]
        await receiver.has(10)
    assert sorted(payload["data"]["conversation"] for payload in receiver.taken) == sorted(ids)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"url": "http://hooks.example/hunter2"}, "unencrypted"),
        ({"url": "hooks.example/hunter2"}, "in full"),
        ({"url": "https://hooks.example:hunter2"}, "in full"),
        ({"secret": "hunter2"}, "openssl rand"),
        ({"events": ["run_finishd"]}, "run_finished"),
    ],
)
def test_a_bad_setting_is_explained_without_its_secrets(change, words):
    webhook = {"url": "https://hooks.example/hunter2", "secret": SECRET}
    with pytest.raises(SetupError, match=words) as refused:
        Settings(outgoing_webhooks={"ops": webhook | change})
    assert "hunter2" not in str(refused.value)
