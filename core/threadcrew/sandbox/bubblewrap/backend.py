"""Starts runners with bubblewrap."""

import asyncio
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from threadcrew.progress import Progress
from threadcrew.sandbox import shipped
from threadcrew.sandbox.backend import MAX_COMPLAINT_BYTES, Channel, Resources
from threadcrew.sandbox.bubblewrap import interpreter, probe
from threadcrew.sandbox.bubblewrap.command import bwrap_command, writable_only
from threadcrew.sandbox.bubblewrap.toolchain import Toolchain
from threadcrew.sandbox.guest.protocol import CHUNK_BYTES
from threadcrew.sandbox.interface import SandboxError
from threadcrew.sandbox.output import last_words
from threadcrew.settings import Settings
from threadcrew.waiting import uninterrupted

_SECONDS_TO_LEAVE = 2


class Bubblewrap:
    name = "bubblewrap"
    is_up_to_date = False

    def __init__(self, settings: Settings, progress: Progress) -> None:
        self._cache = settings.cache_dir.expanduser().absolute() / "sandbox"
        self._settings = settings
        self._progress = progress
        self._bwrap = "bwrap"
        self._mounts: dict[str, str] = {}

    def prepare(self) -> str:
        if self._settings.sandbox_runtime:
            raise SandboxError("THREADCREW_SANDBOX_RUNTIME is for Docker. Unset it, or use Docker.")
        self._bwrap, version = probe.find_bwrap()
        self._cache.mkdir(parents=True, exist_ok=True)
        self._cache.chmod(0o755)
        probe.check_namespaces(self._bwrap, self._cache)
        toolchain = Toolchain(self._cache, self._settings)
        self._mounts, self.is_up_to_date = toolchain.prepare(self._progress)
        return f"bubblewrap {version}"

    def upgrade(self, progress: Progress, *, in_background: bool) -> None:
        Toolchain(self._cache, self._settings).upgrade(progress, in_background=in_background)

    @asynccontextmanager
    async def start(self, resources: Resources) -> AsyncIterator[Channel]:
        async with AsyncExitStack() as cleanup:

            async def spawn() -> _Runner:
                runner = _Runner(await _start_process(self._command(resources)))
                cleanup.push_async_callback(lambda: uninterrupted(runner.destroy()))
                return runner

            # Killed halfway through its own start, bwrap can leave its child waiting for ever.
            yield await uninterrupted(spawn())

    def close(self) -> None:
        """It holds nothing but its runners."""

    def _command(self, resources: Resources) -> list[str]:
        arguments = writable_only(resources.folder_sizes)
        for name, value in interpreter.ENVIRONMENT.items():
            arguments += ["--setenv", name, value]
        arguments += ["--chdir", shipped.GUEST_PARENT]
        arguments += shipped.runner_command("watch", resources.cpus)
        return bwrap_command(self._bwrap, self._cache, self._mounts, arguments)


async def _start_process(command: list[str]) -> Process:
    try:
        return await asyncio.create_subprocess_exec(
            *command,
            env=probe.HELPER_ENVIRONMENT,
            cwd="/",
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,  # Ctrl-C is for the host, which then cancels in order.
        )
    except OSError as error:
        raise SandboxError(
            f"bubblewrap could not be started ({error}). Run `threadcrew doctor` to check it."
        ) from error


class _Runner:
    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._stdin, self._stdout, self._stderr = process.stdin, process.stdout, process.stderr

    async def send(self, data: bytes) -> None:
        self._stdin.write(data)
        await self._stdin.drain()

    async def receive(self) -> bytes:
        return await self._stdout.read(CHUNK_BYTES)

    async def complaint(self) -> str:
        await self._process.wait()
        return last_words(await self._stderr.read(MAX_COMPLAINT_BYTES))

    async def destroy(self) -> None:
        # Ask first: when bwrap exits by itself, every process in it is known to be gone.
        self._stdin.close()
        try:
            await asyncio.wait_for(self._ended(), _SECONDS_TO_LEAVE)
        except TimeoutError:
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._ended()

    async def _ended(self) -> None:
        for stream in (self._stdout, self._stderr):
            while await stream.read(CHUNK_BYTES):
                pass
        await self._process.wait()
