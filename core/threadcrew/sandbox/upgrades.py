"""Brings a sandbox that works, but lacks some packages, up to date, or lets it go on without."""

import time
from contextlib import suppress
from typing import Literal

from threadcrew.progress import Progress
from threadcrew.sandbox.backend import Backend
from threadcrew.sandbox.interface import SandboxError
from threadcrew.settings import Settings
from threadcrew.threads import in_daemon_thread

RETRY_SECONDS = 3600

When = Literal["first", "meanwhile", "not_now", "or_fail"]
"""Before the first job, beside the jobs, not in this process, or first and with no going on."""


class Upgrade:
    """A failure is noted on disk, so that a series of commands does not each wait and complain."""

    def __init__(self, backend: Backend, settings: Settings, progress: Progress) -> None:
        self._backend = backend
        self._failure = settings.cache_dir.expanduser() / "sandbox" / f"{backend.name}.failed"
        self._progress = progress

    async def attempt(self, *, in_background: bool) -> bool:
        """Whether it worked. Soon after a failure, it is not tried."""
        with suppress(OSError):
            if abs(time.time() - self._failure.stat().st_mtime) < RETRY_SECONDS:
                return False
        is_news = not self._failure.exists()
        try:
            # A spinner would run through a server's log.
            await self._install(Progress() if in_background else self._progress, in_background)
        except (SandboxError, OSError) as error:
            with suppress(OSError):
                self._failure.write_text(f"{error}\n")
            if is_news:
                self._progress.warn(
                    f"The sandbox goes on with the packages that it has. {error} This is tried "
                    "again every hour, or at once by `threadcrew sandbox build`."
                )
            return False
        return True

    async def insist(self) -> None:
        await self._install(self._progress, in_background=False)

    async def _install(self, progress: Progress, in_background: bool) -> None:
        await in_daemon_thread(lambda: self._backend.upgrade(progress, in_background=in_background))
        self._failure.unlink(missing_ok=True)
