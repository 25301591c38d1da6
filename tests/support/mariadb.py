"""A real MariaDB server, on loopback and with a folder of its own."""

import getpass
import os
import shutil
import subprocess
import tempfile
import time

import pymysql
import pytest

from tests.support.redis_server import free_port
from tests.support.services import require, unavailable


@pytest.fixture(scope="module")
def mariadb():
    """A connection as `root`, who has no password."""
    require("MariaDB")
    if not (program := shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")):
        unavailable("MariaDB's mariadbd is not installed.")
    with tempfile.TemporaryDirectory(prefix="maria-", dir="/tmp") as folder:  # For a short socket.
        options = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=4M"]
        options += ["--debug-no-sync", "--innodb-flush-method=nosync"]
        setup = ["mariadb-install-db", *options, "--skip-test-db"]
        setup += ["--auth-root-authentication-method=normal"]
        subprocess.run(setup, check=True, stdout=subprocess.DEVNULL)
        port = free_port()
        options += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
        options += [f"--user={getpass.getuser()}", "--skip-name-resolve"]
        with subprocess.Popen([program, *options], stderr=subprocess.DEVNULL) as server:
            try:
                with _connect(server, port) as root:
                    yield root
            finally:
                server.kill()


def _connect(server, port):
    while True:
        try:
            return pymysql.connect(
                host="127.0.0.1", port=port, user="root", autocommit=True, ssl_disabled=True
            )
        except pymysql.OperationalError:
            assert server.poll() is None, "MariaDB did not start."
            time.sleep(0.05)
