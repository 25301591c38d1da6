"""What Docker and bubblewrap each provide: an isolated runner, and a stream to it."""

from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from threadcrew.progress import Progress
from threadcrew.sandbox.interface import Job, SandboxPolicy

NOBODY = 65534
MAX_COMPLAINT_BYTES = 4096

_PAGE_BYTES = 2**16  # The largest in use. A file on a tmpfs takes whole pages.
_PRELOADED_BYTES = 96 * 2**20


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
        return cls.of(job.policy, map(len, job.files.values()))

    @classmethod
    def of(cls, policy: SandboxPolicy, file_sizes: Iterable[int]) -> "Resources":
        # The room for given files comes in steps, so that most jobs fit one size of sandbox.
        step = min(policy.memory_mb, policy.disk_mb) * 2**20 // 8
        given = sum(size + _PAGE_BYTES for size in file_sizes)
        return cls(
            cpus=policy.cpus,
            processes=policy.processes,
            memory_bytes=policy.memory_mb * 2**20,
            disk_bytes=policy.disk_mb * 2**20,
            given_bytes=(given // step + 1) * step,
        )

    @property
    def preloads(self) -> bool:
        """Whether it is large enough for the runner to keep pandas and matplotlib imported."""
        return self.memory_bytes >= 256 * 2**20

    @property
    def total_memory_bytes(self) -> int:
        """With the runner's libraries, and the given files, since a tmpfs counts as memory."""
        return self.memory_bytes + self.given_bytes + _PRELOADED_BYTES * self.preloads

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
        """Raises OSError if the runner is gone. It may be called while `receive` waits."""

    async def receive(self) -> bytes:
        """The next bytes, or none at the end."""

    async def complaint(self) -> str:
        """After the end: what the runner, or whatever was to start it, wrote to stderr."""


class Backend(Protocol):
    name: str
    is_up_to_date: bool
    """Whether `prepare` found all that `upgrade` would install."""

    def prepare(self) -> str:
        """Block until runners can be started, and return a description. Raises SandboxError.

        It installs packages only if there are none, not even an earlier release's.
        """

    def upgrade(self, progress: Progress, *, in_background: bool) -> None:
        """Block until this release's packages are installed, for the next `prepare` to find."""

    def start(self, resources: Resources) -> AbstractAsyncContextManager[Channel]:
        """Start a runner. On leaving, however that happens, nothing of it remains."""

    def close(self) -> None: ...
