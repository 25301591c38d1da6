"""Proves a recipe by running its code once on the files that its run had, with no network."""

import asyncio
import re
import secrets
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Literal

from threadcrew.conversation.events import File, Proposal
from threadcrew.effects.context import Services
from threadcrew.engine.slots import Lease, pools
from threadcrew.engine.sweep import POLL_SECONDS, Sweep
from threadcrew.errors import NotFound
from threadcrew.sandbox.interface import Job, JobResult, SandboxError, SandboxPolicy
from threadcrew.store.codec import decode, encode
from threadcrew.store.records import Conflict, Record
from threadcrew.values import Value

KIND = "recipe.replay"
WORKER_SECONDS = 10.0
"""How long a replay waits for a worker to take it up."""
SLOT_SECONDS = 30.0
_SET_UP_SECONDS = 60.0


class Verdict(Value):
    outcome: Literal["passed", "failed", "untried"]
    why: str = ""


class Replay(Value):
    """This is the stored format, for as long as one process waits for another's verdict."""

    conversation: str
    proposal: Proposal
    files: tuple[File, ...]
    policy: SandboxPolicy
    timezone: str
    must_make: tuple[str, ...]
    verdict: Verdict | None = None


class Replays:
    def __init__(self, services: Services, *, runs_code: bool) -> None:
        self._services, self._records = services, services.store.records
        self._runs_code = runs_code
        self._slots = pools(services.store, services.settings.limits)["sandbox"]

    async def verdict_on(self, replay: Replay) -> Verdict:
        return await (self._run(replay) if self._runs_code else self._leave_to_a_worker(replay))

    async def serve(self) -> None:
        """Runs the replays of processes that have no sandbox, until it is cancelled."""
        await Sweep(self._records, KIND, self._take_up).run()

    async def _leave_to_a_worker(self, replay: Replay) -> Verdict:
        patience = WORKER_SECONDS + SLOT_SECONDS + _SET_UP_SECONDS + replay.policy.timeout
        now, name = datetime.now(UTC), secrets.token_hex(10)
        request = Record(
            kind=KIND,
            name=name,
            value=encode(replay),
            conversation=replay.conversation,
            due_at=now,
            expires_at=now + timedelta(seconds=patience),
        )
        await self._records.put(request)
        try:
            while record := await self._records.get(KIND, name):
                if verdict := decode(Replay, record.value).verdict:
                    return verdict
                if record.due_at and datetime.now(UTC) > now + timedelta(seconds=WORKER_SECONDS):
                    break
                await asyncio.sleep(POLL_SECONDS)
        finally:
            await self._records.delete(KIND, name)
        return Verdict(outcome="untried", why="no worker answered")

    async def _take_up(self, record: Record) -> None:
        with suppress(Conflict, NotFound):  # Another worker has it, or nobody waits any longer.
            record = await self._records.put(record.model_copy(update={"due_at": None}))
            replay = decode(Replay, record.value)
            judged = replay.model_copy(update={"verdict": await self._run(replay)})
            await self._records.put(record.model_copy(update={"value": encode(judged)}))

    async def _run(self, replay: Replay) -> Verdict:
        slot = Lease(self._slots, f"replay:{secrets.token_hex(10)}")
        try:
            await self._services.sandbox.prepare()
            if not await slot.ask():
                await asyncio.wait_for(slot.granted.wait(), SLOT_SECONDS)
            return _judged(await self._services.sandbox.run(await self._job(replay)), replay)
        except TimeoutError:
            return Verdict(outcome="untried", why="every sandbox was busy")
        except SandboxError:
            return Verdict(outcome="untried", why="no sandbox could run it")
        finally:
            await slot.release()

    async def _job(self, replay: Replay) -> Job:
        store, proposal = self._services.store, replay.proposal
        files = {f.path: await store.get_file(replay.conversation, f.sha256) for f in replay.files}
        return Job(
            proposal.command,
            files | {file.path: file.code.encode() for file in proposal.files},
            replay.policy.model_copy(update={"hosts": ()}),
            capacity=self._services.settings.workspace,
            timezone=replay.timezone,
        )


def _judged(result: JobResult, replay: Replay) -> Verdict:
    if result.limit:
        return Verdict(outcome="failed", why=f"it met its limit on {result.limit}")
    if result.exit_code:
        error = result.stderr.strip().rpartition("\n")[2][-200:]
        return Verdict(outcome="failed", why=f"it failed ({error or 'with no message'})")
    lacking = _undated(replay.must_make) - _undated(result.changed)
    unmade = [path for path in replay.must_make if path not in result.changed]
    if path := next((path for path in unmade if _undated([path]) & lacking), None):
        return Verdict(outcome="failed", why=f"it did not make {path}")
    return Verdict(outcome="passed")


def _undated(paths: Iterable[str]) -> Counter[str]:
    """A file may be named after the time at which it is made."""
    return Counter(re.sub(r"\d+", "0", path) for path in paths)
