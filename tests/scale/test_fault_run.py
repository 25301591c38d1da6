"""A short fault run on each store, and proof that each of its checks can fail."""

import asyncio
import copy

import pytest

from tests.scale.faults import checks
from tests.scale.faults.chats import chats
from tests.scale.faults.cluster import MARK, Node, bubblewrap, bubblewraps, cluster
from tests.scale.faults.model import Provider
from tests.scale.faults.run import Faults, Plan, fault_run
from threadcrew import Settings
from threadcrew.progress import Progress
from threadcrew.sandbox.bubblewrap import probe
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.sandbox.interface import Job

LEASE_SECONDS = 3


async def short_run(folder, cache, kinds, *, webs, workers, chats=None):
    times = {"pause_seconds": 1.5 * LEASE_SECONDS, "patience_seconds": 60}
    plan = Plan(2 * len(kinds), len(kinds), kinds, seed=4, **times)
    shape = {"webs": webs, "workers": workers, "lease": LEASE_SECONDS}
    before, environment = bubblewraps(), bubblewrap(cache) | (chats.environment if chats else {})
    async with cluster(folder, Provider(), environment=environment, **shape) as running:
        return await fault_run(running, plan, lambda: sorted(bubblewraps() - before), chats)


@pytest.fixture(scope="module")
def on_sqlite(tmp_path_factory, bubblewrap_cache):
    async def with_bots():
        folder, kinds = tmp_path_factory.mktemp("faults"), ("kill_web", "rate_limit", "kill_web")
        async with chats() as local:
            return await short_run(folder, bubblewrap_cache, kinds, webs=1, workers=0, chats=local)

    return asyncio.run(with_bots())


@pytest.mark.timeout(300)
async def test_kills_a_pause_and_a_restart_of_redis_lose_nothing(tmp_path, bubblewrap_cache):
    kinds = ("kill_worker", "pause_worker", "restart_redis", "kill_web", "fill_store")
    evidence = await short_run(tmp_path, bubblewrap_cache, kinds, webs=2, workers=2)
    assert set(evidence.faults) == set(kinds)
    assert checks.interruptions(evidence).total() > 0
    assert checks.problems(evidence) == {}


def test_kills_lose_nothing_on_sqlite(on_sqlite):
    assert checks.problems(on_sqlite) == {}
    assert checks.interruptions(on_sqlite).total() > 0


def lose_a_message(evidence, story):
    story.events.remove(story.all("message")[0])


def repeat_a_message(evidence, story):
    story.events.append(story.all("message")[0])


def keep_a_stale_reply(evidence, story):
    reply = story.all("turn_finished")[0]
    story.events.insert(story.events.index(reply), reply)


def charge_again(evidence, story):
    evidence.charges += [story.order, story.order]


def edit_twice(evidence, story):
    story.events.append(story.all("action_finished")[-1])


def lose_the_edit(evidence, story):
    story.all("execution_finished")[-1]["stdout"] = "unpaid\n"


def run_other_code(evidence, story):
    story.all("execution_started")[-1]["digest"] = "another"


def post_again(evidence, story):
    story.threads[0].append(story.threads[0][0])


def leave_out_the_answer(evidence, story):
    story.threads[0].pop()


def ping(evidence, story):
    evidence.mischief.append("@channel")


def never_end(evidence, story):
    story.events.pop()


def fail_a_run(evidence, story):
    story.events[-1]["outcome"] = "failed"


def skip_a_streamed_event(evidence, story):
    del story.streamed[5]


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        (lose_a_message, "messages_lost"),
        (repeat_a_message, "steps_recorded_twice"),
        (keep_a_stale_reply, "steps_recorded_twice"),
        (charge_again, "tools_run_twice"),
        (edit_twice, "steps_recorded_twice"),
        (lose_the_edit, "work_gone_wrong"),
        (run_other_code, "ran_unapproved"),
        (post_again, "posted_twice"),
        (leave_out_the_answer, "threads_unfinished"),
        (ping, "bots_misbehaved"),
        (never_end, "runs_stuck"),
        (fail_a_run, "runs_failed"),
        (skip_a_streamed_event, "streams_with_gaps"),
    ],
)
def test_each_check_notices_its_kind_of_damage(on_sqlite, damage, check):
    evidence = copy.deepcopy(on_sqlite)
    damage(evidence, evidence.stories[0])
    assert check in checks.problems(evidence)


async def test_a_sandbox_that_is_left_behind_is_noticed(on_sqlite, sandbox_settings, monkeypatch):
    monkeypatch.setitem(probe.HELPER_ENVIRONMENT, "MARK", MARK)
    sandbox = open_sandbox(Settings(**sandbox_settings), Progress())
    before, evidence = bubblewraps(), copy.copy(on_sqlite)
    left = asyncio.create_task(sandbox.run(Job(("sleep", "2"))))
    while not left.done() and not evidence.sandboxes_left:
        await asyncio.sleep(0.1)
        evidence.sandboxes_left = sorted(bubblewraps() - before)
    await left
    await sandbox.close()
    assert list(checks.problems(evidence)) == ["sandboxes_left"]


def test_a_node_that_dies_by_itself_is_noticed(on_sqlite, tmp_path):
    node = Node("worker", ["worker"], tmp_path, environment={})
    with pytest.raises(AssertionError, match="worker ended"):
        asyncio.run(node.start())
    faults = Faults(cluster=None, plan=None, random=None)
    faults.note_if_dead(node)
    evidence = copy.copy(on_sqlite)
    evidence.died_unasked = faults.died_unasked
    assert list(checks.problems(evidence)) == ["processes_died"]
