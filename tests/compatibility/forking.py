"""Runs a function in many processes, and pays for Python's start and the imports only once.

A program imports what it needs and calls `serve`. A test gets a way to call it from `forking`.
"""

import gc
import json
import os
import subprocess
import sys
import traceback
from contextlib import contextmanager


def serve(function):
    """For each line of arguments on standard input, forks a child and prints how that ended."""
    gc.freeze()  # Or a child's first collection would copy all of its parent's memory.
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            os._exit(_status_of(function, json.loads(line)))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


def _status_of(function, arguments):
    try:
        function(**arguments)
    except SystemExit as exit:
        return exit.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


@contextmanager
def forking(*arguments, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, *arguments], **pipes, **options) as parent:

        def call(**given):
            print(json.dumps(given, default=str), file=parent.stdin, flush=True)
            return int(parent.stdout.readline())

        yield call
