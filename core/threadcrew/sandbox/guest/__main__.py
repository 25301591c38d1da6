"""The runner: process 1 of a sandbox. When it exits, the kernel kills everything else in there."""

import json
import os
import signal
import sys
from contextlib import suppress

from . import host
from .execution import Execution
from .limits import CgroupLimits, WatchedLimits
from .processes import set_dumpable
from .protocol import Kind, Request
from .workspace import Workspace


def main(enforcement: str) -> None:
    if os.getpid() != 1 or os.getuid() == 0:
        sys.exit("The runner must be process 1 of a sandbox, and must not be root.")
    # The code runs as the same user. It must not reach our descriptors through /proc, nor
    # signal us: process 1 gets only the signals that it has a handler for.
    set_dumpable(False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    workspace = Workspace()
    request: Request = json.loads(workspace.receive())
    limits = {"cgroup": CgroupLimits, "watch": WatchedLimits}[enforcement](request)
    exit_code, limit = Execution(request, limits).run()
    left_behind = workspace.send_changes(request)
    ending = {"exit_code": exit_code, "limit": limit, "left_behind": left_behind}
    host.send(Kind.EXIT, json.dumps(ending).encode())


if __name__ == "__main__":
    with suppress(host.HostGone):
        main(sys.argv[1])
