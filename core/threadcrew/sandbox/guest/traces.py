"""What a job can leave in a sandbox once its processes are dead. It is wiped, or else noticed."""

import os
import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .environment import furnish_home
from .protocol import WRITABLE_FOLDERS

# A process may lower the limits and priority of any other that has the same user, so ours too.
_KERNEL_RECORDS = {
    "/proc/self/limits": r".+",
    "/proc/self/autogroup": r".+",
    "/proc/sysvipc/shm": r".+",
    "/proc/sysvipc/sem": r".+",
    "/proc/sysvipc/msg": r".+",
    "/proc/keys": r"(?m)^\w+",
    "/proc/net/sockstat": r"TCP: inuse (\d+) .* tw (\d+)",  # A closed port stays taken a while.
}


def wipe() -> bool:
    """Empty the writable folders. False if they resist, as with permissions taken away."""
    try:
        for folder in WRITABLE_FOLDERS:
            for entry in os.scandir(folder):
                (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
        furnish_home()
    except (OSError, RecursionError):
        return False
    return True


def observe() -> list[object]:
    """The state that cannot be put back. A sandbox in which it has changed is not used again."""
    looks: list[Callable[[], object]] = [
        *(partial(_matches, path, pattern) for path, pattern in _KERNEL_RECORDS.items()),
        *(partial(_attributes, folder) for folder in WRITABLE_FOLDERS),
        partial(os.listdir, "/dev/mqueue"),
        partial(os.getpriority, os.PRIO_PROCESS, 0),
        partial(os.sched_getscheduler, 0),
        partial(os.sched_getaffinity, 0),
    ]
    return [_seen(look) for look in looks]


def _seen(look: Callable[[], object]) -> object:
    try:
        return look()
    except OSError as error:  # Not every kernel has all of them.
        return error.errno


def _matches(path: str, pattern: str) -> object:
    return re.findall(pattern, Path(path).read_text(errors="replace"))


def _attributes(folder: str) -> object:
    return Path(folder).stat().st_mode, _seen(partial(os.listxattr, folder))
