"""The other processes of the sandbox, as process 1 sees them."""

import ctypes
import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_PR_SET_DUMPABLE = 4
_libc = ctypes.CDLL(None, use_errno=True)


class Process(NamedTuple):
    pid: int
    threads: int
    cpu_seconds: float
    """Its own, and that of the children that it has waited for."""
    resident_bytes: int

    def proportional_bytes(self) -> int:
        """Memory, with each shared page split among its users. Exact, but slow to read."""
        try:
            words = Path(f"/proc/{self.pid}/smaps_rollup").read_bytes().split()
        except PermissionError:
            return self.resident_bytes
        except (FileNotFoundError, ProcessLookupError):
            return 0 if Path("/proc/self/smaps_rollup").exists() else self.resident_bytes  # gVisor
        return int(words[words.index(b"Pss:") + 1]) * 1024 if words else 0


def running() -> list[Process]:
    found = []
    for entry in Path("/proc").iterdir():
        if entry.name.isdigit() and entry.name != "1":
            with suppress(FileNotFoundError, ProcessLookupError):
                found.append(_parse_stat(int(entry.name), (entry / "stat").read_bytes()))
    return found


def signal_all(number: signal.Signals) -> None:
    with suppress(ProcessLookupError):
        os.kill(-1, number)


def reap() -> dict[int, int]:
    """Collect the children that have ended, adopted ones too. Returns a shell's exit codes."""
    ended = {}
    with suppress(ChildProcessError):
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            code = os.waitstatus_to_exitcode(child[1])
            ended[child[0]] = code if code >= 0 else 128 - code
    return ended


def kill_all() -> None:
    with suppress(ChildProcessError):
        while True:
            signal_all(signal.SIGKILL)
            os.wait()


def set_dumpable(dumpable: bool) -> None:
    if _libc.prctl(_PR_SET_DUMPABLE, ctypes.c_ulong(dumpable), 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "PR_SET_DUMPABLE was refused")


def _parse_stat(pid: int, stat: bytes) -> Process:
    # proc_pid_stat(5), from the third field on: the second is a name that may hold anything.
    fields = stat.rpartition(b")")[2].split()
    return Process(
        pid=pid,
        threads=int(fields[17]),
        cpu_seconds=sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK"),
        resident_bytes=int(fields[21]) * os.sysconf("SC_PAGE_SIZE"),
    )
