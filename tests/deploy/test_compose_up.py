"""The compose file on a real engine. Run with `pytest tests/deploy --compose`."""

import asyncio
import json
import re
import threading

import httpx
import pytest

from tests.deploy.stack import ROOT, WORKERS, Stack
from tests.support.providers import OpenAIServer
from tests.web.harness import Caller, bearer, python

pytestmark = pytest.mark.timeout(600)

WHOAMI = python("import os\nprint(6 * 7, os.getuid(), os.path.exists('/var/run/docker.sock'))")


@pytest.fixture(scope="module")
def model():
    with OpenAIServer() as server:
        yield server


@pytest.fixture(scope="module")
def built(docker_engine, model, tmp_path_factory):
    stack = Stack(docker_engine, tmp_path_factory.mktemp("checkout"), model.environment)
    stack.build()
    yield stack
    print(stack.compose("logs", "--tail=50"))
    stack.compose("down", "--volumes")


@pytest.fixture
def stack(built, model):
    model.unused.clear()
    built.compose("up", "--detach", "--wait")
    built.wait_until_warm()
    return built


@pytest.fixture
async def admin(stack):
    async with httpx.AsyncClient(
        base_url=f"{stack.url('web')}/v1",
        headers=bearer(stack.variables["THREADCREW_ADMIN_TOKEN"]),
        timeout=60,
        trust_env=False,
    ) as http:
        yield Caller(http)


def get(url, **options):
    return httpx.get(url, timeout=30, trust_env=False, **options)


async def until_status(url, status):
    async with asyncio.timeout(60):
        while (answer := await asyncio.to_thread(get, url)).status_code != status:
            await asyncio.sleep(0.2)
    return answer


def documented(heading):
    """The first commands under that heading of the deployment page."""
    page = (ROOT / "docs/deployment.md").read_text()
    return re.search(rf"(?s)# {heading}\n.*?```sh\n(.*?)```", page)[1]


async def waiting_approval(admin, model):
    model.script(WHOAMI, "It is 42.")
    conversation = await admin.start("Multiply six by seven")
    await admin.until(conversation, "approval_requested")
    return conversation


async def approve_and_finish(admin, conversation):
    assert (await admin.approve(conversation)).status_code == 200
    assert (await admin.until(conversation, "execution_finished"))["stdout"] == "42 65534 False\n"
    assert (await admin.until(conversation, "run_finished"))["outcome"] == "completed"


async def test_an_approved_run_finishes_and_shows_in_logs_and_metrics(stack, admin, model):
    conversation = await waiting_approval(admin, model)
    await approve_and_finish(admin, conversation)
    assert get(f"{stack.url('web')}/widget.js").status_code == 200

    metrics = "".join(get(f"{stack.url(name)}/metrics").text for name in WORKERS)
    assert re.search(r'threadcrew_runs_finished_total{outcome="completed"} [1-9]', metrics)

    logs = stack.compose("logs", "--no-log-prefix", "web", *WORKERS)
    records = [json.loads(it) for it in logs.splitlines()]
    events = {
        each.get("event") for each in records if each.get("conversation") == conversation[-24:]
    }
    assert events >= {"run_started", "approval_requested", "approval_settled", "run_finished"}
    assert "six by seven" not in logs


@pytest.mark.parametrize(
    ("service", "lacks"),
    [("web", "THREADCREW_MODEL_API_KEY"), ("worker", "THREADCREW_ADMIN_TOKEN")],
)
def test_a_service_is_unprivileged_and_lacks_the_others_secret(stack, service, lacks):
    assert stack.variables[lacks] not in json.dumps(stack.inspect(service))
    assert stack.compose("exec", "-T", service, "id", "-u") == "10001\n"
    sockets = stack.compose("exec", "-T", service, "find", "/run", "-name", "docker.sock")
    assert bool(sockets) == (service == "worker")


async def test_killing_redis_loses_nothing_and_everything_resumes(stack, admin, model):
    conversation = await waiting_approval(admin, model)
    stack.compose("kill", "redis")
    unready = await until_status(f"{stack.url('web')}/readyz", 503)
    assert "Redis" in unready.text and stack.variables["REDIS_PASSWORD"] not in unready.text
    assert (await admin.post("/conversations", json={"text": "Hi"})).status_code == 503

    stack.compose("start", "redis")
    await until_status(f"{stack.url('web')}/readyz", 200)
    await approve_and_finish(admin, conversation)
    assert stack.variables["REDIS_PASSWORD"] not in stack.compose("logs")


async def test_a_stopped_worker_finishes_its_step_and_exits_cleanly(stack, admin, model):
    asked, may_answer = threading.Event(), threading.Event()

    def slowly(request):
        asked.set()
        may_answer.wait(60)
        return "Hello."

    stack.compose("stop", "second-worker")
    model.script(slowly)
    conversation = await admin.start("Hi")
    assert await asyncio.to_thread(asked.wait, 60)
    stopping = asyncio.create_task(asyncio.to_thread(stack.compose, "stop", "worker"))
    await until_status(f"{stack.url('worker')}/readyz", 503)
    may_answer.set()
    await stopping

    assert stack.inspect("worker")["State"]["ExitCode"] == 0
    assert stack.docker("ps", "--all", "--quiet", "--filter=label=threadcrew.sandbox") == ""
    assert "Hello." in [each.get("text") for each in await admin.events(conversation)]


async def test_the_documented_backup_restores_a_waiting_approval(stack, admin, model):
    conversation = await waiting_approval(admin, model)
    stack.shell(documented("Backup"))
    stack.compose("down", "--volumes")
    stack.shell(documented("Restore"))
    stack.wait_until_warm()
    await approve_and_finish(admin, conversation)


async def test_the_documented_archive_moves_a_waiting_approval(stack, admin, model):
    conversation = await waiting_approval(admin, model)
    exporting, importing = documented("Moving between stores").splitlines()
    stack.shell(exporting)
    stack.compose("down", "--volumes")
    stack.shell(importing)
    stack.compose("up", "--detach", "--wait")
    stack.wait_until_warm()
    await approve_and_finish(admin, conversation)
