"""Picks the sandbox that the settings ask for and that works on this machine."""

import asyncio
import contextvars
import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from threadcrew.errors import InvalidInput, TooLarge
from threadcrew.progress import Progress
from threadcrew.sandbox import shipped
from threadcrew.sandbox.backend import Backend, Resources
from threadcrew.sandbox.bubblewrap.backend import Bubblewrap
from threadcrew.sandbox.docker.backend import Docker
from threadcrew.sandbox.interface import (
    INSTALLED_PACKAGES,
    OFFICE_PACKAGES,
    Contents,
    Job,
    JobResult,
    Sandbox,
    SandboxError,
    SandboxPolicy,
)
from threadcrew.sandbox.paths import check_no_file_is_a_folder, check_workspace_path
from threadcrew.sandbox.pool import Pool
from threadcrew.sandbox.upgrades import Upgrade, When
from threadcrew.settings import Settings
from threadcrew.threads import in_daemon_thread
from threadcrew.waiting import cancel_all

MAX_COMMAND_BYTES = 100_000
LOOK_AGAIN_SECONDS = 60.0

_MODULES = {name: name for name in INSTALLED_PACKAGES} | OFFICE_PACKAGES
_TRIAL = f"""
python -c 'import importlib.util as u, sys; print(*filter(u.find_spec, sys.argv[1:]))' \\
  {" ".join(_MODULES.values())} || exit
[ ! -d {shipped.OFFICE}/fonts ] || echo {shipped.OFFICE}
for name; do ! command -v "$name" >/dev/null || echo "$name"; done
"""

log = logging.getLogger("threadcrew")


def open_sandbox(settings: Settings, progress: Progress, upgrade: When = "first") -> Sandbox:
    """Costs nothing: the machine is not looked at until `prepare` or `run`."""
    backends: dict[str, Backend] = {
        "docker": Docker(settings, progress),
        "bubblewrap": Bubblewrap(settings, progress),
    }
    wanted = [backend for name, backend in backends.items() if settings.sandbox in (name, "auto")]
    if settings.sandbox == "auto" and settings.sandbox_runtime:
        wanted = [backends["docker"]]  # A stronger runtime is never swapped for a weaker sandbox.
    return FirstThatWorks(wanted, settings, progress, upgrade)


class _Choice(NamedTuple):
    pool: Pool
    description: str
    programs: frozenset[str]
    contents: Contents


class FirstThatWorks:
    """Runs jobs on the first backend that passes a trial."""

    def __init__(
        self, backends: Sequence[Backend], settings: Settings, progress: Progress, upgrade: When
    ) -> None:
        self._pools = [Pool(backend, settings) for backend in backends]
        self._upgrades = {pool: Upgrade(pool.backend, settings, progress) for pool in self._pools}
        self._when = upgrade
        # Otherwise a prompt need not wait for a sandbox to say what it has.
        self._may_vary = shipped.wants_office(settings) or bool(settings.sandbox_image)
        programs = {language.needs for language in settings.language_table.all if language.needs}
        self._trial = Job(("bash", "-c", _TRIAL, "-", "git", *sorted(programs)))
        self._choosing = asyncio.Lock()
        self._chosen: _Choice | None = None
        self._upgrading: asyncio.Task[None] | None = None

    async def prepare(self) -> str:
        return (await self._choice()).description

    async def programs(self) -> frozenset[str]:
        return (await self._choice()).programs

    async def contents(self) -> Contents:
        return (await self._choice()).contents if self._may_vary else Contents()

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
        if self._upgrading:
            await cancel_all([self._upgrading])
        self._chosen = None
        for pool in self._pools:
            await pool.close()
            pool.backend.close()

    async def _choice(self) -> _Choice:
        async with self._choosing:
            self._chosen = self._chosen or await self._choose()
            if not self._chosen.pool.backend.is_up_to_date and self._when in ("first", "meanwhile"):
                self._keep_upgrading()
            return self._chosen

    async def _choose(self) -> _Choice:
        problems = []
        for pool in self._pools:
            try:
                choice = await self._try_out(pool)
                break
            except (SandboxError, OSError) as problem:
                pool.drop_idle()
                log.debug("%s cannot be the sandbox: %s", pool.backend.name, problem)
                problems.append(f"- {pool.backend.name}: {problem}")
        else:
            raise SandboxError(
                "\n".join(["No sandbox is available, so no code can run.", *problems])
            )
        upgrade = self._upgrades[pool]
        if pool.backend.is_up_to_date:
            return choice
        if self._when == "or_fail":
            await upgrade.insist()
        elif not (self._when == "first" and await upgrade.attempt(in_background=False)):
            return choice
        pool.renew()
        return await self._try_out(pool)

    def _keep_upgrading(self) -> None:
        if self._upgrading is None or self._upgrading.done():
            self._upgrading = asyncio.create_task(self._upgrade(), context=contextvars.Context())

    async def _upgrade(self) -> None:
        while (chosen := self._chosen) and not chosen.pool.backend.is_up_to_date:
            if await self._upgrades[chosen.pool].attempt(in_background=True):
                async with self._choosing:
                    self._chosen = None
                    chosen.pool.renew()
                with suppress(SandboxError):  # The next job will be told.
                    await self._choice()
            await asyncio.sleep(LOOK_AGAIN_SECONDS)

    async def _try_out(self, pool: Pool) -> _Choice:
        description = await in_daemon_thread(pool.backend.prepare)
        result = await pool.try_out(self._trial)
        if result.exit_code != 0:
            raise SandboxError(
                f"It starts, but cannot run Bash and Python ({result.stderr.strip()[-300:]}). "
                "A sandbox needs `bash`, and `python3` 3.11 or newer."
            )
        modules, *found = result.stdout.splitlines() or [""]
        packages = tuple(name for name, module in _MODULES.items() if module in modules.split())
        contents = Contents(packages, has_fonts=shipped.OFFICE in found, has_git="git" in found)
        return _Choice(pool, description, frozenset(found), contents)


def _checked(job: Job) -> Job:
    if not job.command or any("\0" in argument for argument in job.command):
        raise InvalidInput("A command cannot be empty or hold a NUL character. Correct it.")
    if len("".join(job.command).encode(errors="replace")) > MAX_COMMAND_BYTES:
        raise TooLarge(f"A command may have {MAX_COMMAND_BYTES:,} bytes. Put it in a script file.")
    files = {check_workspace_path(path): content for path, content in job.files.items()}
    check_no_file_is_a_folder(files)
    return replace(job, files=files)
