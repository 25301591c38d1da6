"""Runs one command, relays its output, and leaves no process behind."""

import os
import select
import subprocess
import sys
import time

from . import host, processes
from .environment import prepare_environment
from .limits import Limits
from .protocol import CHUNK_BYTES, KILLED, WORKSPACE, Kind, Request

TICK_SECONDS = 0.02


class Execution:
    def __init__(self, request: Request, limits: Limits) -> None:
        self._request = request
        self._limits = limits
        self._pipes: dict[int, Kind] = {}
        self._output_left = request["output_bytes"]

    def run(self) -> tuple[int, str | None]:
        """Returns the exit code, and the limit that ended the command if one did."""
        try:
            child = self._start()
        except OSError as error:
            message = f"{self._request['command'][0]}: {error.strerror}\n"
            host.send(Kind.STDERR, message.encode(errors="replace"))
            return (127 if isinstance(error, FileNotFoundError) else 126), None
        try:
            exit_code, limit = self._supervise(child.pid)
        finally:
            processes.kill_all()
        while self._output_left >= 0 and self._relay(wait=0):
            pass
        return (KILLED, "output") if self._output_left < 0 else (exit_code, limit)

    def _start(self) -> subprocess.Popen[bytes]:
        child = subprocess.Popen(
            self._request["command"],
            cwd=WORKSPACE,
            env=prepare_environment(self._request["cpus"]),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            close_fds=True,
            start_new_session=True,
            preexec_fn=self._limits.restrict_child,
        )
        assert child.stdout
        assert child.stderr
        self._pipes = {child.stdout.fileno(): Kind.STDOUT, child.stderr.fileno(): Kind.STDERR}
        return child

    def _supervise(self, pid: int) -> tuple[int, str | None]:
        deadline = time.monotonic() + self._request["timeout"]
        while True:
            self._relay_for_a_tick()
            exit_code = processes.reap().get(pid)
            if limit := self._limits.enforce():
                return KILLED, limit
            if exit_code is not None:
                return exit_code, self._limits.explain_failure() if exit_code else None
            if self._output_left < 0:
                return KILLED, "output"
            if time.monotonic() >= deadline:
                return KILLED, "time"

    def _relay_for_a_tick(self) -> None:
        end = time.monotonic() + TICK_SECONDS
        while self._output_left >= 0 and (wait := end - time.monotonic()) > 0:
            self._relay(wait)

    def _relay(self, wait: float) -> bool:
        """Pass on what has been printed. Returns whether any pipe was ready."""
        ready, _, _ = select.select([sys.stdin.fileno(), *self._pipes], [], [], wait)
        if sys.stdin.fileno() in ready:
            raise host.HostGone
        for pipe in ready:
            if data := os.read(pipe, CHUNK_BYTES):
                host.send(self._pipes[pipe], data[: max(0, self._output_left)])
                self._output_left -= len(data)
            else:
                del self._pipes[pipe]
        return bool(ready)
