"""Runs commands of whichever release is first on the path, each in a process of its own."""

import os
import sys

from tests.compatibility.forking import serve
from threadcrew.cli import main


def run(arguments, environment, folder, output):
    os.environ.update(environment)
    os.chdir(folder)
    file = os.open(output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(file, stream.fileno())
    sys.argv = ["threadcrew", *arguments]
    main()


if __name__ == "__main__":
    serve(run)
