"""One container, from its creation to its removal, and the stream to the runner in it."""

import asyncio
import logging
import os
import socket
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import docker
from docker.errors import APIError, DockerException, NotFound
from docker.utils.socket import STDOUT, frames_iter

from threadcrew.sandbox import shipped
from threadcrew.sandbox.backend import MAX_COMPLAINT_BYTES, NOBODY, Resources
from threadcrew.sandbox.docker.engine import failures_named
from threadcrew.sandbox.output import last_words

LABEL = "threadcrew.sandbox"
NEVER_STARTED_SECONDS = 90

_CPU_PERIOD_MICROSECONDS = 100_000
_RUNTIME_BYTES = 256 * 2**20
_RUNTIME_THREADS = 256
# Unasked, Podman hands these on from its own environment, and makes these writable.
_PODMANS_PROXIES = [
    case(f"{name}_proxy") for name in ("http", "https", "ftp", "no") for case in (str, str.upper)
]
_PODMANS_FOLDERS = {"/run": "size=1m,mode=0755", "/var/tmp": "size=1m,ro,notmpcopyup"}

log = logging.getLogger("threadcrew")
T = TypeVar("T")


class Container:
    def __init__(self, api: docker.APIClient, runtime: str | None, *, podman: bool) -> None:
        self._api = api
        self._runtime = runtime
        self._podman = podman
        # Named by us, so that it can be removed even if the answer to `create` is lost.
        self._name = f"threadcrew-{uuid.uuid4().hex[:16]}"
        # The SDK blocks for as long as the job runs. That must not use up the shared threads.
        self._sender = ThreadPoolExecutor(1, self._name)
        self._receiver = ThreadPoolExecutor(1, self._name)
        self._socket: Any = None  # Plain, TLS or an SSH channel, by the kind of host.
        self._to_close = ExitStack()
        self._frames: Iterator[tuple[int, bytes]] = iter(())
        self._stderr = b""

    async def start(self, image: str, resources: Resources) -> None:
        with failures_named("start a container"):
            await _in(self._sender, lambda: self._start(image, resources))

    async def send(self, data: bytes) -> None:
        await _in(self._sender, lambda: self._socket.sendall(data))

    async def receive(self) -> bytes:
        return await _in(self._receiver, self._next_stdout)

    async def complaint(self) -> str:
        return last_words(self._stderr)

    async def destroy(self) -> None:
        await asyncio.to_thread(self._destroy)

    def _start(self, image: str, resources: Resources) -> None:
        self._api.create_container(
            image,
            name=self._name,
            labels={LABEL: f"{socket.gethostname()}:{os.getpid()}"},
            entrypoint=shipped.runner_command(
                "watch" if self._runtime else "cgroup", resources.cpus
            ),
            working_dir=shipped.GUEST_PARENT,
            user=f"{NOBODY}:{NOBODY}",
            hostname="sandbox",
            healthcheck={"test": ["NONE"]},
            # Attached like this, stdin closes if we die. The runner then exits, and the engine
            # removes the container.
            stdin_open=True,
            detach=False,
            use_config_proxy=False,  # The host's proxy address may hold a password.
            environment=dict.fromkeys(_PODMANS_PROXIES, "") if self._podman else None,
            host_config=self._api.create_host_config(
                **_confinement(resources, self._podman) | _room_for(self._runtime, resources)
            ),
        )
        streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        attached = self._api.attach_socket(self._name, params=streams)
        self._socket = getattr(attached, "_sock", attached)  # Its wrapper can only read.
        self._to_close.callback(self._socket.close)
        self._to_close.callback(attached.close)
        self._frames = frames_iter(attached, tty=False)  # type: ignore[no-untyped-call]
        self._api.start(self._name)

    def _next_stdout(self) -> bytes:
        with suppress(OSError):
            for stream, data in self._frames:
                if stream == STDOUT:
                    return data
                self._stderr = (self._stderr + data)[-MAX_COMPLAINT_BYTES:]
        return b""

    def _destroy(self) -> None:
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)  # Wakes the thread if it is reading.
        try:
            _remove(self._api, self._name)
        except (DockerException, OSError) as error:
            log.warning("The container %s could not be removed: %s", self._name, error)
        self._sender.shutdown()
        self._receiver.shutdown()
        self._to_close.close()


async def _in(thread: ThreadPoolExecutor, work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(thread, work)


def remove_never_started(api: docker.APIClient) -> None:
    """A host that is killed between creating and starting a container leaves it behind."""
    for container in api.containers(all=True, filters={"label": LABEL, "status": "created"}):
        if time.time() - container["Created"] > NEVER_STARTED_SECONDS:
            _remove(api, container["Id"])


def _remove(api: docker.APIClient, container: str) -> None:
    with suppress(NotFound):
        try:
            api.remove_container(container, force=True, v=True)
        except APIError as error:
            # The second is how Podman says that the container ended as it was being killed.
            if error.status_code != 409 and "state improper" not in str(error.explanation):
                raise
            api.wait(container, condition="removed", timeout=30)  # The engine is already at it.


def _room_for(runtime: str | None, resources: Resources) -> dict[str, Any]:
    """Under gVisor the cgroup also holds its kernel, which dies whole at a limit.

    So the cgroup is only a backstop, and the runner watches the limits from inside.
    """
    if runtime is None:
        return {}
    memory = resources.total_memory_bytes + resources.memory_bytes + _RUNTIME_BYTES
    return {
        "runtime": runtime,
        "mem_limit": memory,
        "memswap_limit": memory,
        "pids_limit": 16 * resources.processes + _RUNTIME_THREADS,
    }


def _confinement(resources: Resources, podman: bool) -> dict[str, Any]:
    # Podman refuses to give a tmpfs an owner.
    access = "mode=1777" if podman else f"uid={NOBODY},gid={NOBODY},mode=0755"
    memory = resources.total_memory_bytes
    return {
        "network_mode": "none",
        "ipc_mode": "none",
        "read_only": True,
        "tmpfs": {
            folder: f"size={size},{access},exec" for folder, size in resources.folder_sizes.items()
        }
        | (_PODMANS_FOLDERS if podman else {}),
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges"],
        "mem_limit": memory,
        "memswap_limit": memory,
        "cpu_period": _CPU_PERIOD_MICROSECONDS,
        "cpu_quota": round(resources.cpus * _CPU_PERIOD_MICROSECONDS),
        "pids_limit": resources.processes + 1,  # The runner counts too.
        "init": False,
        "auto_remove": True,
        "log_config": {"type": "none"},  # The engine would write all output to the host's disk.
    }
