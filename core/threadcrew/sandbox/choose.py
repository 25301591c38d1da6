"""Picks the sandbox that the settings ask for and that works on this machine."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace

from threadcrew.errors import InvalidInput, TooLarge
from threadcrew.progress import Progress
from threadcrew.sandbox.backend import Backend, Resources
from threadcrew.sandbox.bubblewrap.backend import Bubblewrap
from threadcrew.sandbox.docker.backend import Docker
from threadcrew.sandbox.exchange import Exchange
from threadcrew.sandbox.interface import Job, JobResult, Sandbox, SandboxError
from threadcrew.sandbox.paths import check_no_file_is_a_folder, check_workspace_path
from threadcrew.settings import Settings
from threadcrew.threads import in_daemon_thread

MAX_COMMAND_BYTES = 100_000

log = logging.getLogger("threadcrew")


def open_sandbox(settings: Settings, progress: Progress) -> Sandbox:
    """Costs nothing: the machine is not looked at until `prepare` or `run`."""
    backends: dict[str, Backend] = {
        "docker": Docker(settings, progress),
        "bubblewrap": Bubblewrap(settings, progress),
    }
    wanted = [backend for name, backend in backends.items() if settings.sandbox in (name, "auto")]
    return FirstThatWorks(wanted)


class FirstThatWorks:
    """Runs each job in a new sandbox, from the first backend that passes a trial."""

    def __init__(self, backends: Sequence[Backend]) -> None:
        self._backends = backends
        self._choosing = asyncio.Lock()
        self._chosen: tuple[Backend, str] | None = None

    async def prepare(self) -> str:
        _, description = await self._choice()
        return description

    async def run(self, job: Job) -> JobResult:
        job = _checked(job)
        backend, _ = await self._choice()
        try:
            return await _run_on(backend, job)
        except SandboxError:
            self._chosen = None  # The engine may have stopped, or its image been pruned.
            raise

    async def close(self) -> None:
        self._chosen = None
        for backend in self._backends:
            backend.close()

    async def _choice(self) -> tuple[Backend, str]:
        async with self._choosing:
            self._chosen = self._chosen or await self._choose()
            return self._chosen

    async def _choose(self) -> tuple[Backend, str]:
        problems = []
        for backend in self._backends:
            try:
                description = await in_daemon_thread(backend.prepare)
                await _try_out(backend)
            except (SandboxError, OSError) as problem:
                log.debug("%s cannot be the sandbox: %s", backend.name, problem)
                problems.append(f"- {backend.name}: {problem}")
            else:
                return backend, description
        raise SandboxError("\n".join(["No sandbox is available, so no code can run.", *problems]))


async def _run_on(backend: Backend, job: Job) -> JobResult:
    async with backend.start(Resources.for_job(job)) as channel:
        return await Exchange(channel, job).run()


async def _try_out(backend: Backend) -> None:
    result = await _run_on(backend, Job(("bash", "-c", "python -c pass")))
    if result.exit_code != 0:
        raise SandboxError(
            f"It starts, but cannot run Bash and Python ({result.stderr.strip()[-300:]}). "
            "A sandbox needs `bash`, and `python3` 3.11 or newer."
        )


def _checked(job: Job) -> Job:
    if not job.command or any("\0" in argument for argument in job.command):
        raise InvalidInput("A command cannot be empty or hold a NUL character. Correct it.")
    if len("".join(job.command).encode(errors="replace")) > MAX_COMMAND_BYTES:
        raise TooLarge(f"A command may have {MAX_COMMAND_BYTES:,} bytes. Put it in a script file.")
    files = {check_workspace_path(path): content for path, content in job.files.items()}
    check_no_file_is_a_folder(files)
    return replace(job, files=files)
