"""A real PostgreSQL server, on a socket in a folder of its own."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import pytest

from tests.support.services import require, unavailable

PASSWORD = "the-database-password"
_NOBODY = 65534


@pytest.fixture(scope="module")
def postgres():
    """A function from a user's name to an address. `owner` is the superuser."""
    require("PostgreSQL")
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    if not (initdb := next(filter(None, found), None)):
        unavailable("PostgreSQL's initdb is not installed.")
    with tempfile.TemporaryDirectory(
        prefix="pg-", dir="/tmp"
    ) as folder:  # A socket's path is short.
        Path(folder, "password").write_text(PASSWORD)
        as_user = {}
        if os.geteuid() == 0:  # It refuses to run as root.
            os.chown(folder, _NOBODY, _NOBODY)
            as_user = {"user": _NOBODY, "group": _NOBODY}
        options = {"cwd": folder, "stdout": subprocess.DEVNULL, **as_user}
        setup = ["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=scram-sha-256"]
        setup += ["--username=owner", "--pwfile=password", "data"]
        subprocess.run([initdb, *setup], check=True, **options)
        program = Path(initdb).resolve().with_name("postgres")
        command = [program, "-D", "data", "-k", folder, "-F", "-c", "listen_addresses="]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as server:

            def address(user):
                return f"postgresql://{user}:{PASSWORD}@/postgres?host={folder}"

            try:
                _wait_for(server, address("owner"))
                yield address
            finally:
                server.send_signal(subprocess.signal.SIGINT)


def _wait_for(server, address):
    while True:
        try:
            return psycopg.connect(address).close()
        except psycopg.OperationalError:
            assert server.poll() is None, "PostgreSQL did not start."
            time.sleep(0.05)
