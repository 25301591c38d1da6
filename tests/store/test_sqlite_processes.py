"""Real processes share one data folder."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import httpx

from tests.store.samples import eventually
from tests.support.providers import OpenAIServer

THREADCREW = str(Path(sys.executable).with_name("threadcrew"))
TOKEN = "an admin token that is long enough for anyone"


async def test_run_beside_serve_drives_each_conversation_once(opened, tmp_path):
    (tmp_path / "talk.yaml").write_text("name: talk\nparticipants: [{name: Talker}]\n")
    log = tmp_path / "serve.log"
    with OpenAIServer() as provider, log.open("w") as output:
        provider.script(*["Hello."] * 200)
        environment = os.environ | provider.environment
        environment |= {"THREADCREW_ADMIN_TOKEN": TOKEN, "THREADCREW_TEAMS_DIR": str(tmp_path)}

        def start(*arguments, **streams):
            return subprocess.Popen([THREADCREW, *arguments], env=environment, **streams)

        serve = start("serve", "--port", "0", stdout=output, stderr=output)
        run = start("run", "talk", "Greet me.", "--json", stdout=subprocess.PIPE)
        try:
            await eventually(lambda: address_in(log))
            store = await opened()
            served = await keep_asking(address_in(log), store, while_running=run)
            printed = [json.loads(line)["type"] for line in run.communicate()[0].splitlines()]
        finally:
            for process in (run, serve):
                process.kill()
                process.wait()

    assert (run.returncode, printed[-1]) == (0, "run_finished")
    ids = await store.ids("", 1000)
    assert len(ids) == len(provider.requests) == served + 1
    for id in ids:
        events = await store.read(id)
        assert [event.seq for event in events] == list(range(1, len(events) + 1))
        assert [event.type for event in events].count("turn_started") == 1
        assert events[-1].outcome == "completed"
    with closing(sqlite3.connect(Path(environment["THREADCREW_DATA_DIR"], "threadcrew.db"))) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def address_in(log):
    return next(iter(re.findall(r"http://127\.0\.0\.1:\d+", log.read_text())), None)


async def keep_asking(address, store, *, while_running):
    """Has the server finish one run after another, and returns how many."""
    headers, served = {"Authorization": f"Bearer {TOKEN}"}, 0
    async with httpx.AsyncClient(base_url=address, headers=headers, trust_env=False) as client:
        while not served or (while_running.poll() is None and served < 100):
            reply = await client.post("/v1/conversations", json={"team": "talk", "text": "Hi"})
            await eventually(partial(has_finished, store, reply.raise_for_status().json()["id"]))
            served += 1
    return served


async def has_finished(store, id):
    return (await store.read(id))[-1].type == "run_finished"
