"""The processes of one installation."""

import asyncio
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tests.scale.faults.model import model_server
from tests.support.redis_server import RedisServer
from threadcrew import Settings
from threadcrew.access.keys import Keys
from threadcrew.crew.crew import YOU
from threadcrew.engine import slots
from threadcrew.store.choose import opened_store
from threadcrew.teams.library import TeamLibrary

ADMIN_TOKEN = "the-admin-token-of-the-fault-run"
TEAM = """
name: clerk
participants: [{name: Clerk, type: CodeGenAgent, tools: [charge]}]
"""
MARK = str(os.getpid())
"""Tells our sandboxes from those of tests that run beside these."""
_REPOSITORY = Path(__file__).parents[3]
_START_SECONDS = 90


class Node:
    """One `threadcrew` process, and those that replace it. They share a log."""

    def __init__(self, name, arguments, folder, environment):
        self.name = name
        self.address = None
        self.process = None
        self._arguments, self._folder, self._environment = arguments, folder, environment
        self._log = folder / f"{name}.log"

    @property
    def output(self):
        return self._log.read_text()

    async def start(self):
        with self._log.open("a") as log:
            known = len(self.output)
            self.process = subprocess.Popen(  # noqa: ASYNC220
                [sys.executable, "-m", "tests.scale.faults.node", *self._arguments],
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        if "serve" in self._arguments:
            self.address = (await self.says(r"is at (http\S+) ", after=known))[1]
        if "--no-worker" not in self._arguments:
            await self.says("The worker is ready", after=known)

    async def says(self, pattern, after=0):
        async with asyncio.timeout(_START_SECONDS):
            while not (found := re.search(pattern, self.output[after:])):
                assert self.process.poll() is None, f"{self.name} ended:\n{self.output[after:]}"
                await asyncio.sleep(0.05)
        return found

    def kill(self):
        self.address = None
        if self.process:
            self.process.kill()
            self.process.wait()

    async def stop(self):
        """As an orchestrator would. Returns its exit status."""
        self.address = None
        self.process.terminate()
        return await asyncio.to_thread(self.process.wait, _START_SECONDS)

    async def pause(self, seconds):
        self.process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(seconds)
        self.process.send_signal(signal.SIGCONT)


@dataclass
class Cluster:
    folder: Path
    redis: RedisServer | None
    webs: list[Node]
    workers: list[Node]
    model: object

    @property
    def nodes(self):
        return self.webs + self.workers

    async def new_key(self, name, post_to):
        settings = Settings(
            _env_file=None, data_dir=self.folder / "data", redis_url=self.redis and self.redis.url
        )
        async with opened_store(settings) as store:
            keys = Keys(store.records, TeamLibrary(None))
            _, token = await keys.create(name, by=YOU, scopes=["ask", "approve"], post_to=post_to)
        return token

    def worker_at(self, conversation):
        """The worker that has the conversation's job, if one has."""
        name = self.redis.command("HGET", f"threadcrew:jobs:runs:{conversation}", "worker") or b""
        return next((each for each in self.workers if b":%d:" % each.process.pid in name), None)


def bubblewraps():
    """The ids of the bubblewraps that carry this process's mark, whoever their parent now is."""
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_one = b"\0--hostname\0sandbox\0--as-pid-1\0" in (process / "cmdline").read_bytes()
            if is_one and f"MARK={MARK}\0".encode() in (process / "environ").read_bytes():
                found.add(process.name)
    return found


@asynccontextmanager
async def cluster(folder, model, *, webs, workers, environment, lease=slots.LEASE_SECONDS):
    """With workers it has a Redis. With none it is one `serve` on SQLite."""
    (folder / "teams").mkdir(parents=True)
    (folder / "teams" / "clerk.yaml").write_text(TEAM)
    async with model_server(model) as model_variables:
        with ExitStack() as stack:
            redis = stack.enter_context(RedisServer(folder / "redis")) if workers else None
            environment = {
                "PATH": os.environ["PATH"],
                "PYTHONPATH": os.pathsep.join([str(_REPOSITORY), *sys.path]),
                "MARK": MARK,
                # Sandboxes are kept warm, but not for long, so that any left at the end is a leak.
                "THREADCREW_SANDBOX_SPARES": "0",
                "THREADCREW_SANDBOX_IDLE_SECONDS": "1",
                "THREADCREW_SANDBOX_OFFICE": "false",
                **model_variables,
                "LEASE_SECONDS": str(lease),
                "THREADCREW_DATA_DIR": str(folder / "data"),
                "THREADCREW_TEAMS_DIR": str(folder / "teams"),
                "THREADCREW_TOOLS": '["tests.scale.faults.ledger:charge"]',
                "THREADCREW_ADMIN_TOKEN": ADMIN_TOKEN,
                **(redis.environment if redis else {}),
                **environment,
            }
            serve = ["serve", "--port", "0", *(["--no-worker"] if workers else [])]
            running = Cluster(
                folder.resolve(),
                redis,
                [Node(f"web-{n}", serve, folder, environment) for n in range(webs)],
                [Node(f"worker-{n}", ["worker"], folder, environment) for n in range(workers)],
                model,
            )
            for node in running.nodes:
                stack.callback(node.kill)
            await asyncio.gather(*(node.start() for node in running.nodes))
            yield running


def bubblewrap(cache_dir):
    return {"THREADCREW_SANDBOX": "bubblewrap", "THREADCREW_CACHE_DIR": str(cache_dir)}
