"""The runner: process 1 of a sandbox. When it exits, the kernel kills everything else in there."""

import gc
import importlib
import json
import os
import signal
import sys
from collections import deque
from contextlib import suppress

from . import host, traces
from .environment import furnish_home
from .execution import Execution
from .limits import CgroupLimits, Limits, WatchedLimits
from .processes import set_dumpable
from .protocol import ORPHANED_SECONDS, Kind, Request
from .workspace import Workspace

PRELOADED = (
    "numpy",
    "pandas",
    "pandas.io.formats.string",
    "matplotlib",
    "matplotlib.pyplot",
    "matplotlib.backends.backend_agg",
    "pandas.plotting._matplotlib",
)


def main(enforcement: type[Limits]) -> None:
    # The code runs as the same user. It must not reach our descriptors through /proc, nor
    # signal us: process 1 gets only the signals that it has a handler for.
    set_dumpable(False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    del sys.path[0]
    furnish_home()
    untouched = traces.observe()
    to_import: deque[str] = deque()
    while True:
        # One module at a time, so that a job waits for one at most.
        while to_import and not host.has_spoken(within=0):
            _preload(to_import.popleft())
        if not host.has_spoken(within=ORPHANED_SECONDS):
            return
        kind, payload = host.receive()
        if kind is Kind.WARM_UP and payload:
            to_import = deque(name for name in PRELOADED if name not in sys.modules)
        elif kind in (Kind.FILE, Kind.RUN):
            ending = _do_job(kind, payload, enforcement)
            reusable = not ending["limit"] and traces.wipe() and traces.observe() == untouched
            host.send(Kind.EXIT, json.dumps({**ending, "reusable": reusable}).encode())
            if not reusable:
                return


def _do_job(kind: Kind, payload: bytes, enforcement: type[Limits]) -> dict[str, object]:
    workspace = Workspace()
    request: Request = json.loads(workspace.receive(kind, payload))
    exit_code, limit = Execution(request, enforcement(request)).run()
    return {"exit_code": exit_code, "limit": limit, "left_behind": workspace.send_changes(request)}


def _preload(module: str) -> None:
    with suppress(Exception):  # An operator's image may lack it. The code will then be told.
        importlib.import_module(module)
    gc.freeze()  # A collection in a fork would copy every page that these objects are on.


if __name__ == "__main__":
    with suppress(host.HostGone, BrokenPipeError):
        main({"cgroup": CgroupLimits, "watch": WatchedLimits}[sys.argv[1]])
    os._exit(0)  # Unloading pandas in good order would only keep the host waiting.
