"""The two ways to get a process for a command. Either then waits to be told what to become."""

import gc
import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from . import launch
from .protocol import WORKSPACE, Request

_MAX_DESCRIPTORS = 1024  # The runner uses `select`, so it has none above this.
_MAX_SCANNED_BYTES = 2**20
_PRELOADED = re.compile(r"numpy|pandas|matplotlib")
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import) +(\w+)")

Streams = tuple[int, int, int]


class Child(NamedTuple):
    pid: int
    orders: int
    stdout: int
    stderr: int

    @classmethod
    def forked(cls) -> "Child":
        """It has the runner's libraries, which make it slower to start and to end."""
        return cls._started_by(_fork)

    @classmethod
    def spawned(cls) -> "Child":
        """A new interpreter. It is quick only if it is started before it is needed."""
        return cls._started_by(_spawn)

    @classmethod
    def _started_by(cls, start: Callable[[Streams], int]) -> "Child":
        (from_us, orders), (stdout, into_stdout), (stderr, into_stderr) = (
            os.pipe(),
            os.pipe(),
            os.pipe(),
        )
        theirs = from_us, into_stdout, into_stderr
        pid = start(theirs)
        for descriptor in theirs:
            os.close(descriptor)
        return cls(pid, orders, stdout, stderr)

    def tell(self, order: launch.Order) -> None:
        with os.fdopen(self.orders, "wb", closefd=False) as pipe:
            pipe.write(json.dumps(order).encode() + b"\n")

    def close(self) -> None:
        for descriptor in (self.orders, self.stdout, self.stderr):
            os.close(descriptor)


def is_plain_python(request: Request) -> bool:
    """Whether it looks like a script that needs only the standard library. A guess is harmless."""
    program, *arguments = request["command"]
    if program != "python" or not arguments or not launch.is_script(Path(WORKSPACE, arguments[0])):
        return False
    with Path(WORKSPACE, arguments[0]).open(errors="replace") as script:
        code = script.read(_MAX_SCANNED_BYTES)
    return not _PRELOADED.search(code) and sys.stdlib_module_names >= set(_IMPORT.findall(code))


def _fork(streams: Streams) -> int:
    if pid := os.fork():
        return pid
    try:
        gc.freeze()  # Its objects must not close descriptors whose numbers have since been reused.
        os.setsid()
        for number, descriptor in enumerate(streams):
            os.dup2(descriptor, number)
        os.closerange(len(streams), _MAX_DESCRIPTORS)
        launch.become_command()
    finally:
        os._exit(126)  # Whatever happens, it never returns into the runner's own code.


def _spawn(streams: Streams) -> int:
    actions = [(os.POSIX_SPAWN_DUP2, descriptor, n) for n, descriptor in enumerate(streams)]
    command = [sys.executable, "-m", launch.__name__]
    return os.posix_spawn(sys.executable, command, os.environ, file_actions=actions, setsid=True)
