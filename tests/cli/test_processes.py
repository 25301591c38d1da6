"""The real command in a process of its own: killed, interrupted, and installed elsewhere."""

import asyncio
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.cli.conftest import THREADCREW
from tests.support.providers import Reply
from tests.support.threads import python

ROOT = Path(__file__).parents[2]
TOKEN = "an-admin-token-for-tests"


@contextmanager
def serving(command=(THREADCREW,)):
    with subprocess.Popen(
        [*command, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0].rstrip("/")
        finally:
            server.kill()


def client(address):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    return httpx.AsyncClient(base_url=f"{address}/v1/conversations", headers=headers, timeout=60)


async def events_until(http, id, type):
    while True:
        events = (await http.get(f"/{id}/events")).json()["events"]
        if events[-1]["type"] == type:
            return events
        assert events[-1]["type"] != "run_finished", events[-1]
        await asyncio.sleep(0.05)


async def test_a_card_survives_kill_9_and_twenty_clicks_start_one_execution(provider, monkeypatch):
    monkeypatch.setenv("THREADCREW_ADMIN_TOKEN", TOKEN)
    provider.script(python("print(6 * 7)"), python("print('never')"), "It is 42.")
    with serving() as address:
        async with client(address) as http:
            cards = {}
            for _ in range(2):
                created = await http.post(f"{address}/v1/conversations", json={"text": "Go"})
                id = created.json()["id"]
                cards[id] = (await events_until(http, id, "approval_requested"))[-1]["approval_id"]

    wanted, stopped = cards
    with serving() as address:
        async with client(address) as http:

            def click(id):
                return http.post(f"/{id}/approvals/{cards[id]}", json={"decision": "approve"})

            await http.post(f"/{stopped}/stop")
            assert (await click(stopped)).status_code == 409
            clicks = await asyncio.gather(*(click(wanted) for _ in range(20)))
            assert sorted(each.status_code for each in clicks)[1:] == [409] * 19
            ran = await events_until(http, wanted, "run_finished")
            did_not = await events_until(http, stopped, "run_finished")
    assert [event["type"] for event in ran + did_not].count("execution_started") == 1
    assert [event["stdout"] for event in ran if "stdout" in event] == ["42\n"]


def test_ctrl_c_stops_the_run_and_hangs_up_on_the_model(provider):
    provider.script(Reply("Thinking", end="stall"))
    with subprocess.Popen(
        [THREADCREW, "run", "coder", "Go"], stdout=subprocess.PIPE, text=True
    ) as run:
        assert provider.stalled.wait(100)
        run.send_signal(signal.SIGINT)
        assert "Stopped." in run.stdout.read()
    assert run.returncode == 1 and provider.hung_up.wait(10)


def test_a_built_wheel_runs_a_task_and_serves_the_widget_outside_the_checkout(provider, tmp_path):
    source, environment = tmp_path / "source", tmp_path / "env"
    ignored = shutil.ignore_patterns(".*", "node_modules", "static", "tests", "__pycache__")
    shutil.copytree(ROOT, source, ignore=ignored)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    interpreter = environment / "bin/python"
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, source], check=True)
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run([*pip, "--python", interpreter, "install", "--no-deps", wheel], check=True)
    shutil.rmtree(source)
    # Borrows the dependencies. A folder added like this does not bring its editable installs.
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = [interpreter, "-c", "import threadcrew; print(threadcrew.__file__)"]
    assert str(environment) in subprocess.check_output(where, text=True)

    command = [environment / "bin/threadcrew"]
    provider.script(python("print(1000 + 60)"), "Done.")
    assert "1060" in subprocess.check_output([*command, "run", "coder", "Go", "--yes"], text=True)
    with serving(command) as address:
        assert "widget.js" in httpx.get(address).text
        assert "attachShadow" in httpx.get(f"{address}/widget.js").text
