"""Starts the runner as a command's Python would be started, so that a fork of it can be one."""

import os
import sys

from .environment import runner_environment

if __name__ == "__main__":
    if os.getpid() != 1 or os.getuid() == 0:
        sys.exit("The runner must be process 1 of a sandbox, and must not be root.")
    enforcement, cpus = sys.argv[1:]
    command = ["python3", "-m", "guest.runner", enforcement]
    os.execvpe(command[0], command, runner_environment(float(cpus)))
