"""What Linux knows of a process, together with all its descendants."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")


def family(pid):
    children = []
    for thread in Path(f"/proc/{pid}/task").glob("*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            children += (thread / "children").read_text().split()
    return [pid, *(each for child in children for each in family(int(child)))]


def cpu_seconds(pid):
    """User and system time of every thread, and of children whether or not they have ended."""
    seconds = 0
    for member in family(pid):
        own_clock = ~member << 3 | 2  # What clock_getcpuclockid gives. /proc counts only in ticks.
        with suppress(OSError if member != pid else ()):  # A child may end at any moment.
            fields = Path(f"/proc/{member}/stat").read_text().rpartition(")")[2].split()
            ended_children = (int(fields[13]) + int(fields[14])) / _TICKS_A_SECOND
            seconds += time.clock_gettime(own_clock) + ended_children
    return seconds


def seconds_without_a_core(pid):
    """How long its main thread has been ready to run while something else ran."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9


def resident_megabytes(pid):
    statuses = (Path(f"/proc/{member}/status").read_text() for member in family(pid))
    return sum(int(kb) for each in statuses for kb in re.findall(r"VmRSS:\s*(\d+)", each)) / 1024


def is_in_memory(folder):
    mounts = [line.split()[1:3] for line in Path("/proc/mounts").read_text().splitlines()]
    above = [(len(at), kind) for at, kind in mounts if folder.resolve().is_relative_to(at)]
    return max(above)[1] in ("tmpfs", "ramfs")
