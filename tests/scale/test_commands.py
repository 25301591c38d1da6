"""`threadcrew worker` and `threadcrew serve`, as processes."""

import asyncio
import signal

import pytest

from tests.scale.faults.cluster import bubblewrap, cluster
from tests.scale.gates import Gate
from tests.support.providers import Reply
from threadcrew.cli import serving
from threadcrew.errors import SetupError
from threadcrew.settings import Settings


async def test_working_apart_from_the_web_server_needs_redis():
    alone = serving.serve(Settings(), "127.0.0.1", 0, worker=False)
    for command in (serving.work(Settings()), alone):
        with pytest.raises(SetupError, match="Set THREADCREW_REDIS_URL"):
            await command


@pytest.mark.parametrize("command", ["serve", "worker"])
async def test_sigterm_lets_the_step_in_flight_finish(command, threads, tmp_path, bubblewrap_cache):
    gate = Gate(Reply("Finished."))
    shape = {"webs": 0, "workers": 1} if command == "worker" else {"webs": 1, "workers": 0}
    async with cluster(tmp_path, gate, environment=bubblewrap(bubblewrap_cache), **shape) as up:
        store = {"redis_url": up.redis.url} if up.redis else {"data_dir": tmp_path / "data"}
        thread = await threads.begin("coder", "Hi", role="no_worker", settings=store)
        await gate.reached.wait()
        [node] = up.nodes
        node.process.send_signal(signal.SIGTERM)
        await node.says("Finishing the steps in flight")
        gate.open()
        assert await asyncio.to_thread(node.process.wait, 60) == 0
        assert (await thread.crew.events(thread.id))[-1].text == "Finished."
        assert "Traceback" not in node.output
        await thread.crew.__aexit__()
