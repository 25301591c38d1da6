"""Picks the sandbox that the settings ask for and that works on this machine."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from threadcrew.errors import InvalidInput, TooLarge
from threadcrew.progress import Progress
from threadcrew.sandbox.backend import Backend, Resources
from threadcrew.sandbox.bubblewrap.backend import Bubblewrap
from threadcrew.sandbox.docker.backend import Docker
from threadcrew.sandbox.interface import Job, JobResult, Sandbox, SandboxError, SandboxPolicy
from threadcrew.sandbox.paths import check_no_file_is_a_folder, check_workspace_path
from threadcrew.sandbox.pool import Pool
from threadcrew.settings import Settings
from threadcrew.threads import in_daemon_thread

MAX_COMMAND_BYTES = 100_000

_TRIAL = 'python -c pass && for name; do ! command -v "$name" >/dev/null || echo "$name"; done'

log = logging.getLogger("threadcrew")


def open_sandbox(settings: Settings, progress: Progress) -> Sandbox:
    """Costs nothing: the machine is not looked at until `prepare` or `run`."""
    backends: dict[str, Backend] = {
        "docker": Docker(settings, progress),
        "bubblewrap": Bubblewrap(settings, progress),
    }
    wanted = [backend for name, backend in backends.items() if settings.sandbox in (name, "auto")]
    if settings.sandbox == "auto" and settings.sandbox_runtime:
        wanted = [backends["docker"]]  # A stronger runtime is never swapped for a weaker sandbox.
    programs = {language.needs for language in settings.language_table.all if language.needs}
    return FirstThatWorks([Pool(backend, settings) for backend in wanted], sorted(programs))


class _Choice(NamedTuple):
    pool: Pool
    description: str
    programs: frozenset[str]


class FirstThatWorks:
    """Runs jobs on the first backend that passes a trial."""

    def __init__(self, pools: Sequence[Pool], programs: Sequence[str]) -> None:
        self._pools = pools
        self._trial = Job(("bash", "-c", _TRIAL, "-", *programs))
        self._choosing = asyncio.Lock()
        self._chosen: _Choice | None = None

    async def prepare(self) -> str:
        return (await self._choice()).description

    async def programs(self) -> frozenset[str]:
        return (await self._choice()).programs

    def expect(self, conversation: str, policy: SandboxPolicy, file_sizes: Iterable[int]) -> None:
        if self._chosen:
            self._chosen.pool.expect(conversation, Resources.of(policy, file_sizes))

    async def run(self, job: Job) -> JobResult:
        job = _checked(job)
        pool = (await self._choice()).pool
        try:
            return await pool.run(job)
        except SandboxError:
            self._chosen = None  # The engine may have stopped, or its image been pruned.
            pool.drop_idle()
            raise

    async def close(self) -> None:
        self._chosen = None
        for pool in self._pools:
            await pool.close()
            pool.backend.close()

    async def _choice(self) -> _Choice:
        async with self._choosing:
            self._chosen = self._chosen or await self._choose()
            return self._chosen

    async def _choose(self) -> _Choice:
        problems = []
        for pool in self._pools:
            try:
                description = await in_daemon_thread(pool.backend.prepare)
                return _Choice(pool, description, await self._try_out(pool))
            except (SandboxError, OSError) as problem:
                pool.drop_idle()
                log.debug("%s cannot be the sandbox: %s", pool.backend.name, problem)
                problems.append(f"- {pool.backend.name}: {problem}")
        raise SandboxError("\n".join(["No sandbox is available, so no code can run.", *problems]))

    async def _try_out(self, pool: Pool) -> frozenset[str]:
        result = await pool.try_out(self._trial)
        if result.exit_code != 0:
            raise SandboxError(
                f"It starts, but cannot run Bash and Python ({result.stderr.strip()[-300:]}). "
                "A sandbox needs `bash`, and `python3` 3.11 or newer."
            )
        return frozenset(result.stdout.splitlines())


def _checked(job: Job) -> Job:
    if not job.command or any("\0" in argument for argument in job.command):
        raise InvalidInput("A command cannot be empty or hold a NUL character. Correct it.")
    if len("".join(job.command).encode(errors="replace")) > MAX_COMMAND_BYTES:
        raise TooLarge(f"A command may have {MAX_COMMAND_BYTES:,} bytes. Put it in a script file.")
    files = {check_workspace_path(path): content for path, content in job.files.items()}
    check_no_file_is_a_folder(files)
    return replace(job, files=files)
