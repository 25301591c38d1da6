"""What Docker and bubblewrap each provide: an isolated runner, and a stream to it."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from threadcrew.sandbox.interface import Job

NOBODY = 65534
MAX_COMPLAINT_BYTES = 4096

_PAGE_BYTES = 2**16  # The largest in use. A file on a tmpfs takes whole pages.


@dataclass(frozen=True)
class Resources:
    """What is fixed when a sandbox starts. The files that a job is given come on top."""

    cpus: float
    processes: int
    memory_bytes: int
    disk_bytes: int
    given_bytes: int

    @classmethod
    def for_job(cls, job: Job) -> "Resources":
        return cls(
            cpus=job.policy.cpus,
            processes=job.policy.processes,
            memory_bytes=job.policy.memory_mb * 2**20,
            disk_bytes=job.policy.disk_mb * 2**20,
            given_bytes=sum(len(content) + _PAGE_BYTES for content in job.files.values()),
        )

    @property
    def folder_sizes(self) -> dict[str, int]:
        """The only places where a job can write."""
        return {
            "/workspace": self.disk_bytes + self.given_bytes,
            "/tmp": self.disk_bytes,
            "/dev/shm": min(self.disk_bytes, 64 * 2**20),
        }


class Channel(Protocol):
    async def send(self, data: bytes) -> None:
        """Raises OSError if the runner is gone."""

    async def receive(self) -> bytes:
        """The next bytes, or none at the end."""

    async def complaint(self) -> str:
        """After the end: what the runner, or whatever was to start it, wrote to stderr."""


class Backend(Protocol):
    name: str

    def prepare(self) -> str:
        """Block until runners can be started, and return a description. Raises SandboxError."""

    def start(self, resources: Resources) -> AbstractAsyncContextManager[Channel]:
        """Start a runner. On leaving, however that happens, nothing of it remains."""

    def close(self) -> None: ...
