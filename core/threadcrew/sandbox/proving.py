"""Runs into each of a sandbox's limits on purpose, to report what really holds on this machine."""

import asyncio
import os
import secrets
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from textwrap import dedent

from threadcrew.sandbox.interface import Job, JobResult, Sandbox, SandboxError, SandboxPolicy

POLICY = SandboxPolicy(timeout=30, memory_mb=128, cpus=0.5, processes=32, disk_mb=8, output_mb=1)

# Each of these stops by itself a little past the limit, in case that does not hold.
_SPIN = """
    import time
    began, used = time.monotonic(), time.process_time()
    while time.process_time() - used < 0.9:
        pass
    print((time.process_time() - used) / (time.monotonic() - began))
"""
_FORK = """
    import os, time
    for started in range(64):
        try:
            if os.fork() == 0:
                time.sleep(30)
        except OSError:
            break
    time.sleep(0.1)
    print(started)
"""
_REACH = """
    import socket, urllib.request
    for reach in (
        lambda: socket.create_connection(("127.0.0.1", {port}), timeout=3),
        lambda: urllib.request.urlopen("http://127.0.0.1:{port}", timeout=3),
    ):
        try:
            reach()
        except OSError:
            print("refused")
"""


async def try_each_limit(sandbox: Sandbox) -> dict[str, bool]:
    """By name, whether each held."""
    trial = _Trial(sandbox)
    tries: dict[str, Callable[[], Awaitable[bool]]] = {
        "no privileges": trial.privileges,
        "no host files": trial.files,
        "no host variables": trial.variables,
        "network": trial.network,
        "CPU": trial.cpu,
        "processes": trial.processes,
        "time": trial.time,
        "memory": trial.memory,
        "disk": trial.disk,
        "output": trial.output,
    }
    return {name: await _holds(attempt) for name, attempt in tries.items()}


async def _holds(attempt: Callable[[], Awaitable[bool]]) -> bool:
    try:
        return await attempt()
    except SandboxError:  # A limit is to end the code, not the sandbox.
        return False


class _Trial:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._conversation = f"doctor-{secrets.token_hex(8)}"

    async def privileges(self) -> bool:
        result = await self._python("""
            import os, re
            status = open("/proc/self/status").read()
            print(os.getuid() != 0, int(re.search(r"CapEff:\\s*(\\w+)", status)[1], 16))
        """)
        return result.stdout == "True 0\n"

    async def files(self) -> bool:
        with tempfile.NamedTemporaryFile() as canary:
            result = await self._python(f"import os; print(os.path.exists({canary.name!r}))")
        return result.stdout == "False\n"

    async def variables(self) -> bool:
        name = f"CANARY_{secrets.token_hex(8)}"
        os.environ[name] = "1"
        try:
            # Of a size of its own, so that the sandbox is started while the variable is set.
            result = await self._python("import os; print(*os.environ)", disk_mb=1)
        finally:
            del os.environ[name]
        return "HOME" in result.stdout and name not in result.stdout

    async def network(self) -> bool:
        visitors = []

        def note(_: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            visitors.append(writer)
            writer.close()

        async with await asyncio.start_server(note, "127.0.0.1", 0) as server:
            port = server.sockets[0].getsockname()[1]
            # With another port of that host listed, the second try goes to the proxy.
            result = await self._python(_REACH.format(port=port), hosts=("127.0.0.1:1",))
        return result.stdout == "refused\n" * 2 and bool(result.blocked) and not visitors

    async def cpu(self) -> bool:
        with suppress(ValueError):
            return float((await self._python(_SPIN)).stdout) < 0.8
        return False

    async def processes(self) -> bool:
        result = await self._python(_FORK, memory_mb=2048)
        return result.limit == "processes" or int(result.stdout or 64) <= POLICY.processes

    async def time(self) -> bool:
        return (await self._python("import time; time.sleep(10)", timeout=0.2)).limit == "time"

    async def memory(self) -> bool:
        result = await self._python("import time; kept = b'x' * 300 * 2**20; time.sleep(2)")
        return result.limit == "memory"

    async def disk(self) -> bool:
        return (await self._python("open('big', 'wb').write(bytes(16 * 2**20))")).limit == "disk"

    async def output(self) -> bool:
        return (await self._python("print('x' * 2 * 2**20)")).limit == "output"

    async def _python(self, code: str, **changes: object) -> JobResult:
        files, policy = {"trial.py": dedent(code).encode()}, POLICY.model_copy(update=changes)
        return await self._sandbox.run(
            Job(("python", "trial.py"), files, policy, self._conversation)
        )
